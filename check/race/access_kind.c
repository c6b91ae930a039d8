#include "check/race/access_kind.h"

enum trait {
    WRITES = 1 << 0,
    REMOTE = 1 << 1,
    OUTLIVES = 1 << 2,
    FENCEABLE = 1 << 3,
    FOLLOWS_FENCE = 1 << 4,
    POSTED = WRITES | REMOTE | OUTLIVES | FENCEABLE | FOLLOWS_FENCE,
};

static const struct {
    uint8_t manner, traits;
} roles[] = {
    [ROLE_LOAD] = {MANNER_PROGRAM, 0},
    [ROLE_STORE] = {MANNER_PROGRAM, WRITES},
    [ROLE_ATOMIC_LOAD] = {MANNER_PROGRAM_ATOMIC, 0},
    [ROLE_ATOMIC_STORE] = {MANNER_PROGRAM_ATOMIC, WRITES},
    [ROLE_READ] = {MANNER_PLAIN, 0},
    [ROLE_WRITE] = {MANNER_PLAIN, WRITES},
    [ROLE_COLLECTIVE_READ] = {MANNER_COLLECTIVE, 0},
    [ROLE_COLLECTIVE_WRITE] = {MANNER_COLLECTIVE, WRITES},
    [ROLE_WATCH] = {MANNER_WATCH, 0},
    [ROLE_REQUEST_READ] = {MANNER_PLAIN, OUTLIVES},
    [ROLE_REQUEST_WRITE] = {MANNER_PLAIN, WRITES | OUTLIVES},
    [ROLE_FREED] = {MANNER_PLAIN, WRITES},
    [ROLE_NBI_SOURCE] = {MANNER_PLAIN, OUTLIVES | FENCEABLE},
    [ROLE_NBI_RESULT] = {MANNER_PLAIN, WRITES | OUTLIVES},
    [ROLE_NBI_RESULT_WORD] = {MANNER_FLAG, WRITES | OUTLIVES},
    [ROLE_PUT] = {MANNER_PLAIN, POSTED},
    [ROLE_PUT_WORD] = {MANNER_FLAG, POSTED},
    [ROLE_GET] = {MANNER_PLAIN, REMOTE | FOLLOWS_FENCE},
    [ROLE_GET_NBI] = {MANNER_PLAIN, REMOTE | OUTLIVES},
    [ROLE_FETCH] = {MANNER_ATOMIC, REMOTE | FOLLOWS_FENCE},
    [ROLE_FETCH_NBI] = {MANNER_ATOMIC, REMOTE | OUTLIVES},
    [ROLE_FETCH_AND_UPDATE] = {MANNER_ATOMIC, WRITES | REMOTE | FOLLOWS_FENCE},
    [ROLE_UPDATE] = {MANNER_ATOMIC, POSTED},
    [ROLE_SIGNAL_SET] = {MANNER_SIGNAL_SET, POSTED},
    [ROLE_SIGNAL_ADD] = {MANNER_SIGNAL_ADD, POSTED},
};

struct access_kind kind_of_call(enum access_role role, struct call call)
{
    unsigned traits = roles[role].traits;
    return (struct access_kind){.call = call,
                                .target = -1,
                                .role = (uint8_t)role,
                                .manner = roles[role].manner,
                                .writes = traits & WRITES,
                                .is_remote = traits & REMOTE,
                                .outlives_call = traits & OUTLIVES,
                                .is_fenceable = traits & FENCEABLE,
                                .follows_fence = traits & FOLLOWS_FENCE};
}

static enum scalar scalar_of(const struct op *op, const struct access_kind *kind)
{
    if (op->kind == OP_ATOMIC)
        return op->amo.atomic.scalar;
    if (op->kind == OP_WATCH)
        return op->watch.scalar;
    return kind_is_signal(kind) ? SCALAR_UINT64 : SCALAR_NONE;
}

struct access_kind kind_of_op(enum access_role role, const struct op *op, size_t element_size)
{
    struct access_kind kind = kind_of_call(role, op->call);
    kind.element_size = (uint16_t)element_size;
    kind.scalar = (uint8_t)scalar_of(op, &kind);
    kind.is_of_mpi = !op->is_symmetric;
    if (role_has_target(role)) {
        kind.context = op->queue->id;
        kind.domain = (uint16_t)op->queue->domain;
        kind.target = op->peer;
    }
    return kind;
}

bool kinds_agree(const struct access_kind *one, const struct access_kind *other)
{
    return !one->is_of_mpi ||
           (one->scalar == other->scalar && one->action == other->action &&
            one->phase == other->phase && one->is_one_element == other->is_one_element);
}

bool kind_is_programs(const struct access_kind *kind)
{
    return kind->manner == MANNER_PROGRAM || kind->manner == MANNER_PROGRAM_ATOMIC;
}

bool kind_is_signal(const struct access_kind *kind)
{
    return kind->manner == MANNER_SIGNAL_SET || kind->manner == MANNER_SIGNAL_ADD;
}

bool kind_is_atomic(const struct access_kind *kind)
{
    return kind->manner == MANNER_ATOMIC || kind_is_signal(kind);
}

bool kind_releases(const struct access_kind *kind)
{
    return kind->writes && (kind_is_atomic(kind) || kind->manner == MANNER_FLAG);
}
