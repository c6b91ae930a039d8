/* Makes runs. There is a worker for each core, forked from the process that has loaded the program,
 * and it forks each run from itself. So all runs begin with the same memory, and none pays for
 * copying the search's. */
#pragma once

#include "core/status.h"
#include "schedule/execution.h"

#include <stdatomic.h>
#include <sys/types.h>

/* So many runs are under way at once, whatever the number of cores: it decides the search's order.
 */
enum { SLOTS = 64 };

/* In shared memory. */
struct slot {
    struct plan plan;
    struct record record;
    enum audience {
        AUDIENCE_NONE,
        AUDIENCE_USER,
        AUDIENCE_LATER, /* see workers_show_kept_output; one such run at a time */
    } audience;
    bool keeps_transcript;
    double timeout_seconds;

    int transcript; /* a handover file of the search's process */
    char transcript_path[sizeof "/proc/2147483647/fd/2147483647"];
    _Atomic pid_t process;
    _Atomic bool is_cancelled;
    bool is_under_way;
    int error;  /* if it could not be started */
    int status; /* as from waitpid */
};

/* Having said why, returns false if it cannot. It also returns in each run, with *run set. */
bool workers_start(int count, struct slot **run);
void workers_stop(void);

/* Fewer than SLOTS only under `ulimit -v`. */
size_t workers_slot_count(void);
struct slot *workers_slot(size_t index);

/* It keeps its plan, and gets a new record. */
void workers_submit(struct slot *slot);
/* Returns false if it is not over within about that time, or the search is interrupted. */
bool workers_await(struct slot *slot, int milliseconds);
void workers_finish(struct slot *slot);
/* It must still be finished. */
void workers_cancel(struct slot *slot);

/* The signal that asks the search to stop, or 0. */
int workers_interruption(void);

void workers_show_kept_output(void);

struct outcome outcome_of(const struct slot *slot);
