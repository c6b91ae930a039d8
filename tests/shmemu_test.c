#include "shmemu.h"
#include "tests/support/harness.h"

#include <pthread.h>
#include <shmem.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static int add_number(void *total)
{
    char name[16], expected[16];
    shmem_init();
    pthread_getname_np(pthread_self(), name, sizeof name);
    snprintf(expected, sizeof expected, "PE %d", shmem_my_pe());
    EXPECT(strcmp(name, expected) == 0);
    *(_Atomic int *)total += shmem_my_pe();
    shmem_finalize();
    return 0;
}

TEST(jobs_run_again_and_again_on_named_threads)
{
    for (int npes = 1; npes <= 40; npes++) {
        _Atomic int total = 0;
        assert_pes_succeed(npes, add_number, (void *)&total);
        assert_int_equal(total, npes * (npes - 1) / 2);
    }
}

enum ending { RETURN_LATE, RETURN_EARLY, GLOBAL_EXIT, FINDING };

/* PE 1 ends the job, while the others wait in a barrier or poll. */
static int end_in_some_way(void *argument)
{
    enum ending ending = *(enum ending *)argument;
    shmem_init();
    int me = shmem_my_pe(), *flag = shmem_calloc(1, sizeof *flag);
    if (me == 1 && ending == RETURN_EARLY)
        return 4;
    if (me == 1 && ending == GLOBAL_EXIT)
        shmem_global_exit(5);
    if (me == 1 && ending == FINDING)
        shmem_int_p(flag, 1, -1);
    while (me == 2 && ending != RETURN_LATE && !shmem_int_test(flag, SHMEM_CMP_EQ, 1))
        ;
    shmem_finalize();
    return me == 1 ? 3 : 0;
}

TEST(every_ending_returns_its_status_and_leaves_the_process_usable)
{
    static const int statuses[] = {
        [RETURN_LATE] = 3, [RETURN_EARLY] = 4, [GLOBAL_EXIT] = 5, [FINDING] = 70};
    for (enum ending ending = RETURN_LATE; ending <= FINDING; ending++) {
        assert_status(run_pes(4, end_in_some_way, &ending), statuses[ending]);
        _Atomic int total = 0;
        assert_pes_succeed(2, add_number, (void *)&total);
    }
}

static int use_a_global(void *unused)
{
    static int global;
    (void)unused;
    shmem_init();
    return shmem_int_g(&global, 0);
}

TEST(only_the_heap_is_symmetric)
{
    assert_finding(run_pes(2, use_a_global, NULL), "not-symmetric", "only the heap");
}

static int nest(void *unused)
{
    (void)unused;
    return shmemu_run(1, nest, NULL);
}

TEST(a_job_that_cannot_start_is_refused)
{
    assert_status(run_pes(0, nest, NULL), 2);
    assert_status(run_pes(1, NULL, NULL), 2);
    assert_contains(run_pes(1, nest, NULL).err, "while another one runs");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(jobs_run_again_and_again_on_named_threads),
        CASE(every_ending_returns_its_status_and_leaves_the_process_usable),
        CASE(only_the_heap_is_symmetric),
        CASE(a_job_that_cannot_start_is_refused),
    };
    return RUN_CASES(cases);
}
