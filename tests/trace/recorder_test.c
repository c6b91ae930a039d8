/* Random jobs in this process, whose totals a model knows. */
#include "tests/trace/outputs.h"
#include "trace/event_log.h"
#include "trace/lane.h"

#include <mpi.h>
#include <shmem.h>

enum { MOST_PES = 6, LONGEST = 40, BLOCKS = 3 };

struct expected_totals {
    uint64_t seed;
    int steps;
    /* By the PE that makes the calls, so that no two threads write the same count. */
    struct traffic sent[MOST_PES][MOST_PES], fetched[MOST_PES][MOST_PES];
    uint64_t written[MOST_PES][BLOCKS];
};

static void count(struct traffic *traffic, size_t bytes)
{
    traffic->calls++;
    traffic->bytes += bytes;
}

static int make_random_calls(void *argument)
{
    struct expected_totals *model = argument;
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();
    uint64_t seed = model->seed + (uint64_t)me;
    long *blocks[BLOCKS], local[LONGEST] = {0};
    for (size_t block = 0; block < BLOCKS; block++) /* a test tells them apart by size */
        blocks[block] = shmem_calloc(MOST_PES * LONGEST + block, sizeof(long));

    for (int step = 0; step < model->steps; step++) {
        int peer = (int)random_below(&seed, (uint64_t)npes);
        size_t block = random_below(&seed, BLOCKS), length = random_below(&seed, LONGEST);
        long *remote = blocks[block] + me * LONGEST;
        if (random_below(&seed, 2)) {
            shmem_long_put(remote, local, length, peer);
            count(&model->sent[me][peer], length * sizeof(long));
            model->written[me][block] += length * sizeof(long);
        } else {
            shmem_long_get(local, remote, length, peer);
            count(&model->fetched[me][peer], length * sizeof(long));
        }
    }
    shmem_finalize();
    return 0;
}

static json_t *report_of(int npes, int (*body)(void *), void *argument)
{
    char *path = format_text("%s/report.html", scratch_folder());
    setenv("SHMEMU_REPORT", path, 1);
    struct result result = run_pes(npes, body, argument);
    unsetenv("SHMEMU_REPORT");
    free(path);
    assert_clean(result);
    return read_report_data();
}

static json_int_t cell_of(json_t *report, const char *measure, int from, int to)
{
    size_t cell = (size_t)(from * number_at(report, "matrix.rows") + to);
    return json_integer_value(json_array_get(member(report, measure), cell));
}

static void check_matrix(json_t *report, const struct expected_totals *model, int npes)
{
    for (int from = 0; from < npes; from++)
        for (int to = 0; to < npes; to++) {
            struct traffic put = model->sent[from][to], got = model->fetched[to][from];
            assert_int_equal(cell_of(report, "matrix.calls", from, to), put.calls + got.calls);
            assert_int_equal(cell_of(report, "matrix.bytes", from, to), put.bytes + got.bytes);
        }
}

static void check_objects(json_t *report, const struct expected_totals *model)
{
    json_t *objects = member(report, "objects");
    assert_int_equal(json_array_size(objects), 1 + BLOCKS);
    for (size_t number = 1; number <= BLOCKS; number++) {
        json_t *object = json_array_get(objects, number);
        size_t block = (size_t)number_at(object, "size") / sizeof(long) - MOST_PES * LONGEST;
        uint64_t written = 0;
        for (int pe = 0; pe < MOST_PES; pe++)
            written += model->written[pe][block];
        assert_int_equal(number_at(object, "written"), written);
    }
}

TEST(totals_are_exact_within_the_limit_and_past_it)
{
    for (int npes = 1; npes <= MOST_PES; npes++) {
        bool overflows = npes == 3;
        struct expected_totals model = {.seed = 100U * (unsigned)npes,
                                        .steps = overflows ? 100000 : 500};
        json_t *report = report_of(npes, make_random_calls, &model);
        json_int_t calls = number_at(report, "job.totals.calls");
        assert_int_equal(calls, npes * (model.steps + BLOCKS + 2));
        assert_int_equal(number_at(report, "job.calls_left_out"),
                         overflows ? calls - EVENT_LIMIT / npes * npes : 0);
        check_matrix(report, &model, npes);
        check_objects(report, &model);
        json_decref(report);
    }
}

static int reuse_the_heap(void *unused)
{
    (void)unused;
    shmem_init();
    for (size_t size = 1; size <= 1200; size++) {
        char *block = shmem_malloc(size);
        shmem_char_p(block, 1, 0);
        shmem_free(block);
    }
    shmem_finalize();
    return 0;
}

TEST(a_block_that_takes_anothers_place_is_another_object)
{
    json_t *report = report_of(1, reuse_the_heap, NULL), *objects = member(report, "objects");
    assert_int_equal(json_array_size(objects), 1 + 1000);
    assert_int_equal(number_at(json_array_get(objects, 0), "written"), 200);
    assert_int_equal(number_at(json_array_get(objects, 7), "size"), 7);
    assert_int_equal(number_at(json_array_get(objects, 7), "written"), 1);
    json_decref(report);
}

static int put_to_the_last(void *unused)
{
    (void)unused;
    shmem_init();
    int *slots = shmem_calloc((size_t)shmem_n_pes(), sizeof *slots);
    shmem_int_p(&slots[shmem_my_pe()], 1, shmem_n_pes() - 1);
    shmem_finalize();
    return 0;
}

TEST(neighbours_share_a_row_of_a_large_matrix)
{
    json_t *report = report_of(MATRIX_LIMIT + 1, put_to_the_last, NULL);
    assert_int_equal(number_at(report, "matrix.pesPerRow"), 2);
    assert_int_equal(cell_of(report, "matrix.calls", 0, MATRIX_LIMIT / 2), 2);
    assert_int_equal(cell_of(report, "matrix.calls", MATRIX_LIMIT / 2, MATRIX_LIMIT / 2), 1);
    json_decref(report);
}

static int pass_paths_around(void *unused)
{
    (void)unused;
    MPI_Init(NULL, NULL);
    shmem_init();
    int right = (shmem_my_pe() + 1) % shmem_n_pes(), sum = 1;
    long *flag = shmem_calloc(2, sizeof *flag), *lock = flag + 1;
    for (long step = 1; step <= 100; step++) {
        MPI_Request requests[3];
        long letter;
        MPI_Issend(&step, 1, MPI_LONG, right, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Irecv(&letter, 1, MPI_LONG, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &requests[2]);
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
        shmem_long_atomic_set(flag, step, right);
        shmem_long_wait_until(flag, SHMEM_CMP_GE, step);
        shmem_set_lock(lock);
        shmem_clear_lock(lock);
    }
    shmem_finalize();
    MPI_Finalize();
    return 0;
}

TEST(paths_that_pass_between_threads_still_add_up)
{
    json_t *report = report_of(4, pass_paths_around, NULL), *row;
    json_int_t sum = 0, duration = number_at(report, "job.duration_ns");
    size_t index;
    json_array_foreach(member(report, "path.rows"), index, row) sum += number_at(row, "time_ns");
    assert_in_range(sum, duration - duration / 100, duration + duration / 100);
    json_decref(report);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(totals_are_exact_within_the_limit_and_past_it),
        CASE(a_block_that_takes_anothers_place_is_another_object),
        CASE(paths_that_pass_between_threads_still_add_up),
        CASE(neighbours_share_a_row_of_a_large_matrix),
    };
    return RUN_CASES(cases);
}
