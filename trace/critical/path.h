/* The critical path to a moment of one thread, summed by call site.
 *
 * Each thread extends a path of its own. Whatever may let another thread go on carries the path so
 * far, and a thread that had to wait for it drops its own path and extends that one (Hollingsworth,
 * 1998). So no event is kept, and the path of the thread that ends last is the job's.
 *
 * A path is immutable, and lists only the steps since an earlier one. A chain that has grown to
 * twice the size of its sum is replaced by the sum, so its size follows the number of sites.
 *
 * Under a model a path also holds savings: for each cure, how much sooner that moment would come in
 * the cured program. A saving ends where another path would take over. */
#pragma once

#include "core/compiler.h"
#include "core/job/op.h"

#include <stdatomic.h>

/* Time on the path, and the PE that has most of it, by Boyer and Moore's majority vote. */
struct stretch {
    uint64_t time;
    uint64_t lead; /* that PE has at least so much of it */
    int pe;
};

void stretch_add(struct stretch *sum, struct stretch more);

struct path_step {
    uint32_t site; /* trace/critical/sites.h */
    uint64_t calls;
    struct stretch computing; /* that ended in a call there */
    struct stretch calling;
};

struct savings {
    uint64_t *by_cure;
    size_t count; /* later cures save nothing */
};

static inline uint64_t saving_of(struct savings savings, size_t cure)
{
    return cure < savings.count ? savings.by_cure[cure] : 0;
}

/* The place of one, which is added as 0 if need be. Free by_cure at the end. */
uint64_t *savings_at(struct savings *savings, size_t cure);

struct path {
    struct passenger passenger; /* so that a message can carry it */
    _Atomic int references;
    int lane;
    uint64_t time, computing; /* the second is the part of the first outside calls */
    uint32_t merging_cure;    /* that would merge the message into the one before it; 0: none */
    struct savings savings;
    struct path *earlier;
    size_t room; /* for more steps, before the chain is summed */
    size_t step_count;
    struct path_step steps[];
};

/* NULL if the op's message carries none. */
static inline struct path *path_carried_by(const struct op *op)
{
    struct passenger *passenger = op->message.piggyback->passenger;
    return passenger ? CONTAINER_OF(passenger, struct path, passenger) : NULL;
}

struct path *path_retain(struct path *path);
/* Takes NULL too. */
void path_release(struct path *path);

/* Its steps are all that the chain holds, one for each site. */
struct path *path_sum(const struct path *path);

enum { RECENT_STEPS = 6 };

/* A thread's own path. Zero but for its lane, its PE and its time at first. */
struct path_head {
    int lane, pe;
    uint64_t time, computing;
    struct path *earlier;
    struct savings savings;
    size_t step_count;
    struct path_step steps[RECENT_STEPS];
};

/* The path so far, with a reference. */
struct path *path_so_far(struct path_head *head);

struct path_step *path_new_step(struct path_head *head, uint32_t site);

static ALWAYS_INLINE struct path_step *path_step_at(struct path_head *head, uint32_t site)
{
    for (struct path_step *step = head->steps; step < head->steps + head->step_count; step++)
        if (step->site == site)
            return step;
    return path_new_step(head, site);
}

/* The stretch is of one of the head's steps. Does nothing for a time that the path has passed. */
static ALWAYS_INLINE void path_extend(struct path_head *head, struct stretch *stretch,
                                      uint64_t until)
{
    if (until <= head->time)
        return;
    stretch->time += until - head->time;
    stretch->lead = stretch->time;
    head->time = until;
}

static ALWAYS_INLINE void path_compute(struct path_head *head, struct path_step *step,
                                       uint64_t until)
{
    head->computing += until > head->time ? until - head->time : 0;
    path_extend(head, &step->computing, until);
}

/* The head goes on from the other path, with the savings that it had. */
void path_follow(struct path_head *head, struct path *other);

void path_head_destroy(struct path_head *head);
