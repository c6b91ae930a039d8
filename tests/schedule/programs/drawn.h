/* Small programs drawn from a seed. drawn.c runs one on the library, and explore_model_test.c on a
 * model of the standards. Each PE folds what it sees into a digest. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MOST_PES = 4, MOST_INSTRUCTIONS = 12, WORDS_PER_PE = 2, ANY = -1 };

enum flavor {
    FLAVOR_ATOMICS,
    FLAVOR_WAITS,
    FLAVOR_MESSAGES,
    FLAVOR_TELLING, /* every schedule has an outcome of its own */
    FLAVOR_COUNT
};

enum code {
    /* On a word of the peer. */
    DO_SET,
    DO_ADD,
    DO_FETCH,
    DO_FETCH_ADD,
    DO_SWAP,
    DO_COMPARE_SWAP, /* with value - 1 */
    DO_FETCH_UNTIL,  /* it is at least the value */
    /* On the PE's own, for at least the value. */
    DO_TEST,
    DO_WAIT,
    DO_WAIT_EQUAL,
    DO_TEST_UNTIL,
    DO_WAIT_ANY,
    DO_TEST_ANY,
    DO_FENCE,
    DO_QUIET,
    DO_LOCK,
    DO_TRY_LOCK, /* if it fails, the next two are skipped */
    DO_UNLOCK,
    DO_SKIP_IF_ODD,
    DO_BARRIER,
    /* The value is the tag. A request has the index of its instruction. */
    DO_SEND,
    DO_SSEND,
    DO_ISEND,
    DO_RECEIVE,
    DO_IRECEIVE,
    DO_PROBE,  /* and receive what it finds */
    DO_IPROBE, /* the same, or after a miss whatever fits */
    DO_WAIT_FOR_ANY,
    DO_TEST_ANY_REQUEST,
    DO_POLL_ANY_REQUEST,
};

struct instruction {
    enum code code;
    int peer, word, value;
};

struct drawn {
    enum flavor flavor;
    int npes, lengths[MOST_PES];
    struct instruction instructions[MOST_PES][MOST_INSTRUCTIONS];
};

static inline uint32_t fold(uint32_t digest, long seen)
{
    return digest * 1000003 + (uint32_t)seen + 7;
}

static inline int draw(uint64_t *seed, int bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((*seed >> 33) % (uint64_t)bound);
}

static inline void add(struct drawn *drawn, int pe, struct instruction instruction)
{
    drawn->instructions[pe][drawn->lengths[pe]++] = instruction;
}

static inline void draw_access(struct drawn *drawn, uint64_t *seed, int pe)
{
    static const enum code atomics[] = {
        DO_SET,          DO_SET,  DO_ADD,   DO_ADD,   DO_FETCH, DO_FETCH_ADD, DO_SWAP,
        DO_COMPARE_SWAP, DO_TEST, DO_FENCE, DO_QUIET, DO_LOCK,  DO_TRY_LOCK,  DO_SKIP_IF_ODD};
    static const enum code waits[] = {DO_WAIT,     DO_WAIT,     DO_WAIT_EQUAL, DO_TEST_UNTIL,
                                      DO_WAIT_ANY, DO_WAIT_ANY, DO_TEST_ANY,   DO_FETCH_UNTIL};
    struct instruction next = {atomics[draw(seed, 14)], draw(seed, 3) ? 0 : 1, !draw(seed, 3),
                               1 + draw(seed, 2)};
    if (drawn->flavor == FLAVOR_WAITS && (pe == 0 || (pe == 1 && draw(seed, 2))) && draw(seed, 4))
        next.code = waits[draw(seed, 8)];
    else if (drawn->flavor == FLAVOR_WAITS && draw(seed, 3))
        next.code = draw(seed, 3) ? DO_ADD : DO_SET;
    if (drawn->lengths[pe] + 4 > MOST_INSTRUCTIONS)
        return;
    add(drawn, pe, next);
    if (next.code == DO_LOCK || next.code == DO_TRY_LOCK || next.code == DO_SKIP_IF_ODD)
        add(drawn, pe, (struct instruction){atomics[draw(seed, 8)], 0, next.word, next.value});
    if (next.code == DO_LOCK || next.code == DO_TRY_LOCK)
        add(drawn, pe, (struct instruction){.code = DO_UNLOCK});
}

static inline void draw_message(struct drawn *drawn, uint64_t *seed)
{
    static const enum code sends[] = {DO_SEND, DO_SEND, DO_ISEND, DO_ISEND, DO_ISEND, DO_SSEND};
    static const enum code receives[] = {DO_RECEIVE,  DO_RECEIVE, DO_IRECEIVE, DO_IRECEIVE,
                                         DO_IRECEIVE, DO_PROBE,   DO_IPROBE};
    int to = draw(seed, 3) ? 0 : draw(seed, drawn->npes);
    int from = (to + 1 + draw(seed, drawn->npes - 1)) % drawn->npes, tag = !draw(seed, 5);
    int waiter = draw(seed, 3) ? to : from;
    if (drawn->lengths[to] + 3 > MOST_INSTRUCTIONS || drawn->lengths[from] + 3 > MOST_INSTRUCTIONS)
        return;
    add(drawn, from, (struct instruction){sends[draw(seed, 6)], to, 0, tag});
    struct instruction receive = {receives[draw(seed, 7)], draw(seed, 6) ? ANY : from, 0, tag};
    receive.value = draw(seed, 3) ? tag : ANY;
    add(drawn, to, receive);
    if (!draw(seed, 3))
        add(drawn, waiter,
            (struct instruction){.code = DO_WAIT_FOR_ANY + (enum code)draw(seed, 3)});
}

static inline struct drawn draw_program(uint64_t seed)
{
    struct drawn drawn = {.flavor = seed % FLAVOR_COUNT};
    seed = (seed + 1) * 0x9e3779b97f4a7c15;
    drawn.npes = 3 + !draw(&seed, 4);
    int count = 4 + draw(&seed, drawn.flavor == FLAVOR_MESSAGES ? 2 : 4);
    int barrier = draw(&seed, 3 * count);
    for (int index = 0; index < count; index++) {
        int pe = index < drawn.npes ? index : draw(&seed, drawn.npes);
        if (drawn.flavor == FLAVOR_MESSAGES)
            draw_message(&drawn, &seed);
        else if (drawn.flavor == FLAVOR_TELLING)
            add(&drawn, pe,
                (struct instruction){draw(&seed, 3) ? DO_SWAP : DO_FETCH, 0, !draw(&seed, 3),
                                     index + 1});
        else
            draw_access(&drawn, &seed, pe);
        for (int each = 0; index == barrier && each < drawn.npes; each++)
            add(&drawn, each, (struct instruction){.code = DO_BARRIER});
    }
    return drawn;
}
