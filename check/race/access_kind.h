/* The ways in which memory is touched, as the specification tells them apart. */
#pragma once

#include "check/race/call_stack.h"
#include "core/job/op.h"

enum access_role {
    ROLE_LOAD, /* the program's own, its string functions included */
    ROLE_STORE,
    ROLE_ATOMIC_LOAD,
    ROLE_ATOMIC_STORE,
    ROLE_READ, /* of a blocking call's local buffer */
    ROLE_WRITE,
    ROLE_COLLECTIVE_READ,
    ROLE_COLLECTIVE_WRITE,
    ROLE_WATCH,        /* a wait, a test or a signal's fetch */
    ROLE_REQUEST_READ, /* of a buffer, until the call's request is complete */
    ROLE_REQUEST_WRITE,
    ROLE_FREED, /* it stays where a window may still lead */

    /* From here on they have a context and a target. */
    ROLE_NBI_SOURCE, /* a nonblocking call's local buffer */
    ROLE_NBI_RESULT,
    ROLE_NBI_RESULT_WORD,
    ROLE_PUT,
    ROLE_PUT_WORD,
    ROLE_GET,
    ROLE_GET_NBI,
    ROLE_FETCH,
    ROLE_FETCH_NBI,
    ROLE_FETCH_AND_UPDATE,
    ROLE_UPDATE, /* an atomic that does not wait for a value */
    ROLE_SIGNAL_SET,
    ROLE_SIGNAL_ADD,
};

enum manner {
    MANNER_PROGRAM,
    MANNER_PROGRAM_ATOMIC,
    MANNER_PLAIN,
    MANNER_COLLECTIVE,
    MANNER_FLAG, /* a write of one word, which a wait may take as a signal */
    MANNER_ATOMIC,
    MANNER_SIGNAL_SET,
    MANNER_SIGNAL_ADD,
    MANNER_WATCH,
};

enum { UNKNOWN_PHASE = UINT8_MAX };

/* While a blocking get has nothing fenced to complete, its target does not matter. One record then
 * serves for whichever PEs own the words. */
enum { ANY_TARGET = -2 };

/* A role, as one line of the program plays it on one context and target. */
struct access_kind {
    struct call call;               /* with no routine for a load or a store */
    const struct call_stack *stack; /* of the first such call that its record stands for */
    uint64_t context;
    int target; /* the operation's other PE, or -1 */
    uint16_t domain, element_size;
    uint8_t role, manner, scalar;
    bool writes : 1;
    bool is_remote : 1; /* it is the operation's access to the target, not to its local buffer */
    bool outlives_call : 1; /* it goes on until it is completed, or its delivery is seen */
    bool is_fenceable : 1;  /* a fence orders it before later operations */
    bool follows_fence : 1; /* a fence orders earlier operations before it */

    /* The rest is MPI's, where it can differ between calls from one line. */
    bool is_of_mpi : 1;
    bool ends_locally : 1; /* a local completion is enough */
    bool is_one_element : 1;
    uint8_t action; /* of an atomic */
    uint8_t phase;  /* of an atomic: its elements' addresses modulo their size */
};

static inline bool role_has_target(enum access_role role)
{
    return role >= ROLE_NBI_SOURCE;
}

struct access_kind kind_of_call(enum access_role role, struct call call);
struct access_kind kind_of_op(enum access_role role, const struct op *op, size_t element_size);

/* Whether they agree in what may differ between calls from one line. */
bool kinds_agree(const struct access_kind *one, const struct access_kind *other);

bool kind_is_programs(const struct access_kind *kind);
bool kind_is_signal(const struct access_kind *kind);
bool kind_is_atomic(const struct access_kind *kind);

/* Whether its value can carry order to one who sees it. */
bool kind_releases(const struct access_kind *kind);
