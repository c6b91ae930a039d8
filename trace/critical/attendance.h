/* Collectives in progress: the path by which each member arrived. */
#pragma once

#include "trace/critical/path.h"

struct round_record;

/* A thread's time since a collective last brought it into step with others. */
struct phase {
    uint64_t computing, waiting;
    uint64_t earlier_computing; /* on its path, when the phase began */
};

/* A member's arrival. */
struct attendance {
    struct path *path;
    uint32_t cure; /* that would share out the phase's computing evenly; 0: none */
    struct phase phase;
};

/* Whether the member needs every other. */
bool attendance_needs_all(const struct op *op);

/* Takes the path's reference over. */
struct round_record *attendance_arrive(const struct op *op, struct attendance attendance);

/* Whom a member that leaves has had to wait for. */
struct latecomer {
    struct path *path;      /* with a reference; NULL for nobody */
    struct savings savings; /* how much sooner all that it needs would have come; free them */
};

struct latecomer attendance_leave(struct round_record *meeting, const struct op *op,
                                  bool has_waited);

void attendance_destroy(void);
