/* The algorithms are MPICH's, and so are the sizes at which they change (its MPIR_CVAR_*_SIZE). */
#include "predict/algorithms.h"

#include "core/memory.h"
#include "predict/stages.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    SHORT_BROADCAST = 12288,
    SHORT_REDUCTION = 2048,
    SHORT_ALLGATHER = 81920,
    SHORT_ALLTOALL_BLOCK = 256,
    MEDIUM_ALLTOALL_BLOCK = 32768,
    LONG_MESSAGE = 524288,
    FEW_MEMBERS = 8, /* fewer keep to the simplest broadcast and alltoall */
};

static int power_of_two_within(int size)
{
    int power = 1;
    while (power <= size / 2)
        power *= 2;
    return power;
}

static size_t share(size_t bytes, int parts, int whole)
{
    return howmany(bytes * (size_t)parts, (size_t)whole);
}

static void shift(struct stages *stages, int distance, size_t bytes)
{
    for (int member = 0; member < stages->size; member++)
        stages_send(stages, member, (member + distance) % stages->size, bytes);
}

static void barrier(struct stages *stages)
{
    for (int distance = 1; distance < stages->size; distance *= 2) {
        shift(stages, distance, 0);
        stages_wait(stages);
    }
}

/* A binomial tree. An edge carries the whole, or else the parts of the members below it; `before`
 * then has the sum of the parts before each member, and after the last. */
static size_t edge_bytes(const struct stages *stages, int child, int span, size_t whole,
                         const size_t *before)
{
    return before ? before[MIN(child + span, stages->size)] - before[child] : whole;
}

static void tree_down(struct stages *stages, size_t whole, const size_t *before)
{
    for (int span = power_of_two_within(stages->size); span; span /= 2) {
        for (int child = span; child < stages->size; child += 2 * span)
            stages_send(stages, child - span, child,
                        edge_bytes(stages, child, span, whole, before));
        stages_wait(stages);
    }
}

static void tree_up(struct stages *stages, size_t whole, const size_t *before)
{
    for (int span = 1; span < stages->size; span *= 2) {
        for (int child = span; child < stages->size; child += 2 * span)
            (before ? stages_send : stages_send_operand)(
                stages, child, child - span, edge_bytes(stages, child, span, whole, before));
        stages_wait(stages);
    }
}

/* By recursive doubling, by Bruck's algorithm or around a ring. */
static void allgather(struct stages *stages, size_t total)
{
    int size = stages->size;
    bool is_doubling = powerof2(size) && total < LONG_MESSAGE;
    bool is_ring = !is_doubling && total >= SHORT_ALLGATHER;
    for (int held = 1; held < size; held += is_ring ? 1 : held) {
        size_t bytes = share(total, is_ring ? 1 : MIN(held, size - held), size);
        for (int member = 0; is_doubling && member < size; member++)
            stages_send(stages, member, member ^ held, bytes);
        if (!is_doubling)
            shift(stages, is_ring ? 1 : size - held, bytes);
        stages_wait(stages);
    }
}

static void broadcast(struct stages *stages, size_t bytes)
{
    if (bytes < SHORT_BROADCAST || stages->size < FEW_MEMBERS) {
        tree_down(stages, bytes, NULL);
        return;
    }
    size_t *before = allocate((size_t)stages->size + 1, sizeof *before);
    for (int member = 0; member <= stages->size; member++)
        before[member] = share(bytes, member, stages->size);
    tree_down(stages, 0, before);
    free(before);
    allgather(stages, bytes);
}

/* Reductions work on a power of two of the members. The first few pair up beforehand, and the odd
 * one of each pair takes part for both. */
static void fold_pairs(struct stages *stages, size_t bytes, bool is_inward)
{
    int pairs = stages->size - power_of_two_within(stages->size);
    for (int even = 0; even < 2 * pairs; even += 2)
        if (is_inward)
            stages_send_operand(stages, even, even + 1, bytes);
        else
            stages_send(stages, even + 1, even, bytes);
    stages_wait(stages);
}

static void butterfly(struct stages *stages, int span, size_t bytes, bool combines)
{
    int power = power_of_two_within(stages->size), pairs = stages->size - power;
    for (int own = 0; own < power; own++) {
        int other = own ^ span;
        (combines ? stages_send_operand
                  : stages_send)(stages, own < pairs ? 2 * own + 1 : own + pairs,
                                 other < pairs ? 2 * other + 1 : other + pairs, bytes);
    }
    stages_wait(stages);
}

static void recursive_halving(struct stages *stages, size_t bytes)
{
    for (int span = 1; 2 * span <= stages->size; span *= 2)
        butterfly(stages, span, share(bytes, 1, 2 * span), true);
}

/* By recursive doubling, or by Rabenseifner's algorithm. */
static void allreduce(struct stages *stages, size_t bytes)
{
    int power = power_of_two_within(stages->size);
    fold_pairs(stages, bytes, true);
    if (bytes <= SHORT_REDUCTION) {
        for (int span = 1; span < power; span *= 2)
            butterfly(stages, span, bytes, true);
    } else {
        recursive_halving(stages, bytes);
        for (int span = power / 2; span; span /= 2)
            butterfly(stages, span, share(bytes, 1, 2 * span), false);
    }
    fold_pairs(stages, bytes, false);
}

static void reduce(struct stages *stages, size_t bytes)
{
    if (bytes <= SHORT_REDUCTION) {
        tree_up(stages, bytes, NULL);
        return;
    }
    fold_pairs(stages, bytes, true);
    recursive_halving(stages, bytes);
    /* The pieces are gathered along the same pairs, with the root standing in for its own pair. */
    int power = power_of_two_within(stages->size), pairs = stages->size - power;
    for (int span = power / 2; span; span /= 2) {
        for (int to = 0, from = span; to < span; to++, from++)
            stages_send(stages, from < pairs ? 2 * from + 1 : from + pairs,
                        to < pairs ? 2 * to + (to > 0) : to + pairs, share(bytes, 1, 2 * span));
        stages_wait(stages);
    }
}

static void reduce_scatter(struct stages *stages, size_t total)
{
    int size = stages->size;
    if (total < LONG_MESSAGE) {
        fold_pairs(stages, total, true);
        recursive_halving(stages, total);
        fold_pairs(stages, share(total, 1, size), false);
        return;
    }
    for (int distance = 1; distance < size; distance++) {
        for (int member = 0; member < size; member++)
            stages_send_operand(stages, member, (member + distance) % size, share(total, 1, size));
        stages_wait(stages);
    }
}

static void scan(struct stages *stages, size_t bytes)
{
    for (int span = 1; span < stages->size; span *= 2) {
        for (int member = 0; member < stages->size; member++)
            if ((member ^ span) < stages->size)
                stages_send_operand(stages, member, member ^ span, bytes);
        stages_wait(stages);
    }
}

/* In place, a member has a result and no source. */
static size_t bytes_sent(const struct contribution *member)
{
    return member->source_bytes ? member->source_bytes : member->result_bytes;
}

static void bruck_alltoall(struct stages *stages, const struct contribution *members)
{
    int size = stages->size;
    for (int span = 1; span < size; span *= 2) {
        int blocks = size / (2 * span) * span + MAX(0, size % (2 * span) - span);
        for (int member = 0; member < size; member++)
            stages_send(stages, member, (member + span) % size,
                        share(bytes_sent(&members[member]), blocks, size));
        stages_wait(stages);
    }
}

/* By Bruck's algorithm, with all messages posted at once, or pair by pair. */
static void alltoall(struct stages *stages, const struct contribution *members, size_t largest)
{
    int size = stages->size;
    size_t block = share(largest, 1, size);
    if (block <= SHORT_ALLTOALL_BLOCK && size >= FEW_MEMBERS) {
        bruck_alltoall(stages, members);
        return;
    }
    bool is_pairwise = block > MEDIUM_ALLTOALL_BLOCK;
    for (int distance = 1; distance < size; distance++) {
        for (int member = 0; member < size; member++)
            stages_send(stages, member,
                        is_pairwise && powerof2(size) ? member ^ distance
                                                      : (member + distance) % size,
                        share(bytes_sent(&members[member]), 1, size));
        (is_pairwise ? stages_wait : stages_post)(stages);
    }
}

static int count_real_sources(const struct contribution *member)
{
    int count = 0;
    for (int index = 0; index < member->source_count; index++)
        count += member->sources[index] >= 0;
    return count;
}

static void hear_neighbors(struct stages *stages, const struct contribution *members)
{
    int most = 0;
    size_t *blocks = allocate((size_t)stages->size, sizeof *blocks);
    for (int member = 0; member < stages->size; member++) {
        int count = count_real_sources(&members[member]);
        blocks[member] = count ? share(members[member].result_bytes, 1, count) : 0;
        most = MAX(most, members[member].source_count);
    }
    for (int index = 0; index < most; index++) {
        for (int member = 0; member < stages->size; member++)
            if (index < members[member].source_count && members[member].sources[index] >= 0)
                stages_send(stages, members[member].sources[index], member, blocks[member]);
        stages_post(stages);
    }
    free(blocks);
}

static void gather_or_scatter(struct stages *stages, const struct contribution *members,
                              bool gathers)
{
    size_t *before = allocate((size_t)stages->size + 1, sizeof *before);
    for (int member = 1; member < stages->size; member++) {
        const struct contribution *own = &members[(member + stages->root) % stages->size];
        before[member + 1] = before[member] + (gathers ? own->source_bytes : own->result_bytes);
    }
    (gathers ? tree_up : tree_down)(stages, 0, before);
    free(before);
}

void algorithms_play(enum collective_pattern pattern, const struct group *group, int root,
                     const struct contribution *contributions, double *times)
{
    size_t largest = 0, sources = 0, results = 0;
    for (const struct contribution *each = contributions; each < contributions + group->size;
         each++) {
        largest = MAX(largest, MAX(each->source_bytes, each->result_bytes));
        sources += each->source_bytes;
        results += each->result_bytes;
    }
    bool has_root = pattern == PATTERN_BROADCAST || pattern == PATTERN_GATHER ||
                    pattern == PATTERN_SCATTER || pattern == PATTERN_REDUCE;
    struct stages stages = stages_begin(group, has_root ? root : 0, times);
    switch (pattern) {
    case PATTERN_BARRIER:
        barrier(&stages);
        break;
    case PATTERN_BROADCAST:
        broadcast(&stages, largest);
        break;
    case PATTERN_GATHER:
    case PATTERN_SCATTER:
        gather_or_scatter(&stages, contributions, pattern == PATTERN_GATHER);
        break;
    case PATTERN_ALLGATHER:
        /* A collect does not know the size of its result beforehand. */
        allgather(&stages, results ? largest : sources);
        break;
    case PATTERN_ALLTOALL:
        alltoall(&stages, contributions, largest);
        break;
    case PATTERN_REDUCE:
        reduce(&stages, largest);
        break;
    case PATTERN_ALLREDUCE:
        allreduce(&stages, largest);
        break;
    case PATTERN_REDUCE_SCATTER:
        reduce_scatter(&stages, largest);
        break;
    case PATTERN_SCAN:
        scan(&stages, largest);
        break;
    case PATTERN_NEIGHBORS:
        hear_neighbors(&stages, contributions);
        break;
    }
    stages_end(&stages, times);
}
