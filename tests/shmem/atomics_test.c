#include "shmem/types.h"
#include "tests/shmem/jobs.h"

#include <pthread.h>

#define EXTENDED(T, NAME)                                                            \
    static void extended_##NAME(void *memory, int pe)                                \
    {                                                                                \
        T *word = memory, fetched;                                                   \
        shmem_##NAME##_atomic_set(word, (T)-3, pe);                                  \
        shmem_fence();                                                               \
        EXPECT(shmem_##NAME##_atomic_swap(word, 5, pe) == (T)-3);                    \
        shmem_atomic_swap_nbi(&fetched, word, 6, pe);                                \
        shmem_quiet();                                                               \
        EXPECT(fetched == 5 && shmem_atomic_fetch(word, pe) == 6);                   \
        EXPECT(shmem_##NAME##_swap(word, 7, pe) == 6 && shmem_fetch(word, pe) == 7); \
    }
EXTENDED_AMO_TYPES(EXTENDED)

#define STANDARD(T, NAME)                                                           \
    static void standard_##NAME(void *memory, int pe)                               \
    {                                                                               \
        T *word = memory, fetched;                                                  \
        shmem_atomic_swap(&word[1], 0, pe);                                         \
        shmem_atomic_swap(word, (T)-1, pe);                                         \
        EXPECT(shmem_##NAME##_atomic_fetch_inc(word, pe) == (T)-1);                 \
        EXPECT(shmem_##NAME##_atomic_fetch_add(word, 10, pe) == 0);                 \
        EXPECT(shmem_##NAME##_atomic_compare_swap(word, 9, 1, pe) == 10);           \
        shmem_atomic_compare_swap_nbi(&fetched, word, 10, 20, pe);                  \
        shmem_quiet();                                                              \
        EXPECT(fetched == 10 && shmem_##NAME##_fadd(word, (T)-5, pe) == 20);        \
        EXPECT(shmem_##NAME##_cswap(word, 15, 2, pe) == 15);                        \
        EXPECT(shmem_finc(word, pe) == 2 && shmem_atomic_fetch(&word[1], pe) == 0); \
    }
STANDARD_AMO_TYPES(STANDARD)

#define BITWISE(T, NAME)                                                       \
    static void bitwise_##NAME(void *memory, int pe)                           \
    {                                                                          \
        T *word = memory;                                                      \
        shmem_atomic_swap(word, 0xc, pe);                                      \
        EXPECT(shmem_##NAME##_atomic_fetch_and(word, 0xa, pe) == 0xc);         \
        EXPECT(shmem_##NAME##_atomic_fetch_or(word, 0x9, pe) == 0x8);          \
        shmem_##NAME##_atomic_xor(word, 0x3, pe);                              \
        shmem_quiet();                                                         \
        EXPECT(shmem_atomic_fetch_xor(SHMEM_CTX_DEFAULT, word, 0, pe) == 0xa); \
    }
BITWISE_AMO_TYPES(BITWISE)

PE_TEST(every_operation_works_on_every_type)
{
    void *memory = shmem_calloc(2, sizeof(long));
    int pe = (me + 1) % npes;
#define CALL_EXTENDED(T, NAME) extended_##NAME(memory, pe);
#define CALL_STANDARD(T, NAME) standard_##NAME(memory, pe);
#define CALL_BITWISE(T, NAME) bitwise_##NAME(memory, pe);
    EXTENDED_AMO_TYPES(CALL_EXTENDED)
    STANDARD_AMO_TYPES(CALL_STANDARD)
    BITWISE_AMO_TYPES(CALL_BITWISE)
}

enum { THREADS = 3, ADDITIONS = 2000 };

static void *add_on_own_context(void *counter)
{
    shmem_ctx_t context;
    EXPECT(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context) == 0);
    for (int turn = 0; turn < ADDITIONS; turn++)
        shmem_ctx_long_atomic_add(context, counter, shmem_my_pe() + 1, 0);
    shmem_ctx_destroy(context);
    return NULL;
}

PE_TEST(threads_belong_to_their_pe_and_lose_no_update)
{
    long *counter = shmem_calloc(1, sizeof *counter);
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++)
        EXPECT(pthread_create(&threads[index], NULL, add_on_own_context, counter) == 0);
    for (int index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
    shmem_barrier_all();
    EXPECT(shmem_long_g(counter, 0) == (long)THREADS * ADDITIONS * npes * (npes + 1) / 2);
}

PE_TEST(polling_with_a_fetch_lets_the_others_run)
{
    int *turn = shmem_calloc(1, sizeof *turn);
    for (int lap = 0; lap < 20; lap++) {
        while (shmem_int_atomic_fetch(turn, 0) != lap * npes + me)
            ;
        shmem_int_atomic_inc(turn, 0);
    }
    shmem_barrier_all();
    EXPECT(shmem_int_atomic_fetch(turn, 0) == 20 * npes);
}

PE_TEST(a_signal_follows_its_data)
{
    uint64_t *signal = shmem_calloc(1, sizeof *signal);
    int *inbox = shmem_calloc(100, sizeof *inbox), letter[100];
    for (int index = 0; index < 100; index++)
        letter[index] = me + index;
    shmem_put_signal(inbox, letter, 100, signal, 7, SHMEM_SIGNAL_SET, (me + 1) % npes);
    EXPECT(shmem_signal_wait_until(signal, SHMEM_CMP_GT, 0) == 7);
    EXPECT(inbox[99] == (me + npes - 1) % npes + 99);
    shmem_barrier_all();
    shmem_signal_add(SHMEM_CTX_DEFAULT, signal, 2, 0);
    shmem_barrier_all();
    EXPECT(shmem_signal_fetch(signal) == 7 + (me ? 0 : 2 * (uint64_t)npes));
}

MISTAKE(a_bad_signal_operator_is_refused, "bad-argument", "not a signal operator")
{
    uint64_t *memory = shmem_calloc(2, sizeof *memory);
    shmem_putmem_signal(memory, &me, sizeof me, &memory[1], 1, 99, 0);
}

MISTAKE(an_atomic_needs_a_symmetric_word, "not-symmetric", "shmem_int_atomic_inc")
{
    shmem_int_atomic_inc(&me, 0);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(every_operation_works_on_every_type),
        CASE(threads_belong_to_their_pe_and_lose_no_update),
        CASE(polling_with_a_fetch_lets_the_others_run),
        CASE(a_signal_follows_its_data),
        CASE(a_bad_signal_operator_is_refused),
        CASE(an_atomic_needs_a_symmetric_word),
    };
    return RUN_CASES(cases);
}
