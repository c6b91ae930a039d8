#include "bindings/mpich/constants.h"

#include <stdbool.h>

enum side { OURS, MPICHS };

struct constants {
    const int (*pairs)[2]; /* by side */
    size_t count;
};

#define PAIR(own, theirs) {own, theirs},
#define SET(name)                                                          \
    [CONSTANT_##name] = {(const int[][2]){MPICH_##name##_CONSTANTS(PAIR)}, \
                         COUNT_OF(((const int[][2]){MPICH_##name##_CONSTANTS(PAIR)}))}

static const struct constants sets[] = {
    SET(RANK),         SET(TAG),      SET(ERROR),      SET(KEYVAL),    SET(THREAD_LEVEL),
    SET(COMPARISON),   SET(TOPOLOGY), SET(SPLIT_TYPE), SET(LOCK_TYPE), SET(ASSERTION),
    SET(AMODE),        SET(WHENCE),   SET(COMBINER),   SET(TYPECLASS), SET(ORDER),
    SET(DISTRIBUTION), SET(FLAVOR),   SET(MODEL),
};

/* So many codes from MPI_ERR_LASTCODE on, which are those that programs add, change places. */
enum { ADDED_CODES = 1 << 29 };

static const int *find_pair(const struct constants *set, enum side side, int value)
{
    for (size_t index = 0; index < set->count; index++)
        if (set->pairs[index][side] == value)
            return set->pairs[index];
    return NULL;
}

/* A value that has a meaning only on the other side becomes one that has it only on this. */
static int translate_name(const struct constants *set, enum side from, int value)
{
    const int *pair = find_pair(set, from, value);
    if (pair)
        return pair[!from];
    while ((pair = find_pair(set, !from, value)))
        value = pair[from];
    return value;
}

/* Both sides use the same bits, in another order. */
static int translate_bits(const struct constants *set, enum side from, int value)
{
    int known = 0, translated = 0;
    for (size_t index = 0; index < set->count; index++) {
        known |= set->pairs[index][from];
        translated |= value & set->pairs[index][from] ? set->pairs[index][!from] : 0;
    }
    return translated | (value & ~known);
}

static bool is_added_after(int last_code, int code)
{
    return code >= last_code && code - last_code < ADDED_CODES;
}

static int translate(enum constant_set set, enum side from, int value)
{
    if (set == CONSTANT_AMODE || set == CONSTANT_ASSERTION)
        return translate_bits(&sets[set], from, value);
    if (set == CONSTANT_ERROR && is_added_after(MPI_ERR_LASTCODE, value))
        return value - MPI_ERR_LASTCODE + MPICH_ERR_LASTCODE;
    if (set == CONSTANT_ERROR && is_added_after(MPICH_ERR_LASTCODE, value))
        return value - MPICH_ERR_LASTCODE + MPI_ERR_LASTCODE;
    return translate_name(&sets[set], from, value);
}

int constant_from_mpich(enum constant_set set, int value)
{
    return translate(set, MPICHS, value);
}

int constant_to_mpich(enum constant_set set, int value)
{
    return translate(set, OURS, value);
}
