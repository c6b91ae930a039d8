/* Collectives in progress: the path by which each member arrived. */
#pragma once

#include "trace/critical/path.h"

struct round_record;

/* A member's arrival. */
struct attendance {
    struct path *path;
    /* With a cure, its computing since it last met others, which the cure would share out evenly.
     */
    uint32_t cure;
    uint64_t computing;
};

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
