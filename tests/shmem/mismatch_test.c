/* Collectives take different ways for a pair, a few PEs and many, and for few and many bytes.
 * Whichever two of them meet, the mismatch must be found. */
#include "tests/shmem/jobs.h"

#define WORLD SHMEM_TEAM_WORLD

enum { ELEMENTS = 100 };

enum routine {
    BARRIER,
    SUM_OF_ONE,
    SUM_OF_TWO,
    SUM_OF_MANY,
    MAXIMUM_OF_ONE,
    BROADCAST,
    MALLOC,
    REALLOC,
    FREE,
    FREE_ANOTHER,
    FINALIZE,
    ROUTINES
};

static struct {
    enum routine usual, odd;
    int odd_pe;
} meeting;

static void call(enum routine routine, long *data, void *another)
{
    static const size_t counts[] = {[SUM_OF_ONE] = 1, [SUM_OF_TWO] = 2, [SUM_OF_MANY] = ELEMENTS};
    switch (routine) {
    case BARRIER:
        shmem_barrier_all();
        break;
    case MAXIMUM_OF_ONE:
        shmem_long_max_reduce(WORLD, data, data, 1);
        break;
    case BROADCAST:
        shmem_long_broadcast(WORLD, data, data + 1, 1, 0);
        break;
    case MALLOC:
        shmem_malloc(sizeof *data);
        break;
    case REALLOC:
        shmem_realloc(data, sizeof *data);
        break;
    case FREE:
    case FREE_ANOTHER:
        shmem_free(routine == FREE ? data : another);
        break;
    case FINALIZE:
        shmem_finalize();
        break;
    default:
        shmem_long_sum_reduce(WORLD, data, data, counts[routine]);
    }
}

static void meet(int me, int npes)
{
    (void)npes;
    long *data = shmem_calloc(ELEMENTS, sizeof *data);
    enum routine routine = me == meeting.odd_pe ? meeting.odd : meeting.usual;
    call(routine, data, shmem_malloc(1));
    EXPECT(routine == BROADCAST && me == 0);
}

static void assert_all_mismatches_found(int npes, int odd_pe)
{
    meeting.odd_pe = odd_pe;
    for (meeting.usual = 0; meeting.usual < ROUTINES; meeting.usual++)
        for (meeting.odd = 0; meeting.odd < ROUTINES; meeting.odd++)
            if (meeting.odd != meeting.usual)
                assert_finding(run_shmem(npes, meet), "collective-mismatch", "PEs ");
}

TEST(any_two_different_calls_are_a_mismatch)
{
    assert_all_mismatches_found(2, 0);
    assert_all_mismatches_found(3, 0);
    assert_all_mismatches_found(9, 8);
}

/* Only some clear their block, so the PEs must compare their requests and ask again. */
PE_TEST(a_malloc_may_meet_a_calloc)
{
    for (int clearing = 0; clearing < 3; clearing++) {
        int *block =
            me % 3 == clearing ? shmem_calloc(1, sizeof *block) : shmem_malloc(sizeof *block);
        EXPECT(me % 3 != clearing || *block == 0);
        *block = me + 1;
        shmem_barrier_all();
        EXPECT(shmem_int_g(block, npes - 1) == npes);
        shmem_free(block);
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(any_two_different_calls_are_a_mismatch),
        CASE(a_malloc_may_meet_a_calloc),
    };
    return RUN_CASES(cases);
}
