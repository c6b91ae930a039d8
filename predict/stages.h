/* A collective in progress, as stages in which each member sends and receives about one message. */
#pragma once

#include "core/collectives/group.h"

#include <stdbool.h>
#include <stddef.h>

/* Members are numbered from the root. */
struct stages {
    int size, root;
    const int *pes; /* by rank */
    struct member_clock {
        double time;     /* at which it can send */
        double done;     /* with all that it has sent and received */
        double served;   /* the last message that it has received */
        double out_free; /* its last message has left */
    } * members;
    struct stage_message {
        int from, to;
        size_t bytes;
        bool is_combined;
    } * messages;
    int message_count;
};

void stages_open(void);
void stages_close(void);

/* The times are by rank. */
struct stages stages_begin(const struct group *group, int root, const double *times);
void stages_end(struct stages *stages, double *times);

/* At most as many in a stage as there are members. The receiver combines an operand with its own.
 */
void stages_send(struct stages *stages, int from, int to, size_t bytes);
void stages_send_operand(struct stages *stages, int from, int to, size_t bytes);

/* Ends the stage. After the first, members go on without waiting for its messages. */
void stages_post(struct stages *stages);
void stages_wait(struct stages *stages);
