#include "tests/support/ranks.h"

#include <pthread.h>

enum { PARTS = 4, EACH = 3, TOTAL = PARTS * EACH };

static _Thread_local int numbers[2][TOTAL];

/* From rank 0, in four partitions, to rank 1, in three. */
static MPI_Request make(int *buffer)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Psend_init(buffer, PARTS, EACH, MPI_INT, 1, 5, WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(buffer, EACH, PARTS, MPI_INT, 0, 5, WORLD, MPI_INFO_NULL, &request);
    return request;
}

static void fill(int *buffer, int partition, int base)
{
    for (int index = partition * EACH; index < (partition + 1) * EACH; index++)
        buffer[index] = base + index;
}

static bool is_filled(const int *buffer, int base)
{
    for (int index = 0; index < TOTAL; index++)
        if (buffer[index] != base + index)
            return false;
    return true;
}

PORTABLE_TEST(requests_pair_up_as_they_were_made, 2)
{
    MPI_Request requests[3] = {make(numbers[0]), NULL, NULL};
    MPI_Status statuses[3];
    uint64_t seed = 1 + (uint64_t)rank;
    requests[1] = make(numbers[1]);
    for (int round = 0, plain = 0; round < 8; round++) {
        if (rank == 0)
            MPI_Isend(&round, 1, MPI_INT, 1, 5, WORLD, &requests[2]);
        for (int turn = 0, which = random_between(&seed, 0, 1); turn < 2; turn++, which ^= 1) {
            MPI_Start(&requests[which]);
            for (int part = 0, first = random_between(&seed, 0, 3); !rank && part < PARTS; part++) {
                fill(numbers[which], (first + part) % PARTS, 100 * which + round);
                MPI_Pready((first + part) % PARTS, requests[which]);
            }
        }
        if (rank == 1)
            MPI_Irecv(&plain, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[2]);
        MPI_Waitall(3, requests, statuses);
        EXPECT(is_filled(numbers[0], round) && is_filled(numbers[1], 100 + round));
        EXPECT(!rank || (plain == round && count_in(statuses, MPI_INT) == TOTAL));
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

struct share {
    MPI_Request request;
    int *buffer, rank, partition;
};

static void *do_share(void *argument)
{
    const struct share *share = argument;
    if (share->rank == 0) {
        fill(share->buffer, share->partition, 7);
        MPI_Pready_list(1, &share->partition, share->request);
        return NULL;
    }
    for (int has_arrived = false; !has_arrived;)
        MPI_Parrived(share->request, share->partition % EACH, &has_arrived);
    EXPECT(share->buffer[share->partition % EACH * PARTS] == 7 + share->partition % EACH * PARTS);
    return NULL;
}

PORTABLE_TEST(threads_share_a_request, 2)
{
    pthread_t threads[PARTS];
    struct share shares[PARTS];
    MPI_Request request = make(numbers[0]);
    MPI_Start(&request);
    for (int part = 0; part < PARTS; part++) {
        shares[part] = (struct share){request, numbers[0], rank, part};
        pthread_create(&threads[part], NULL, do_share, &shares[part]);
    }
    for (int part = 0; part < PARTS; part++)
        pthread_join(threads[part], NULL);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

PORTABLE_TEST(mistakes_have_their_classes, 1)
{
    MPI_Request send, receive;
    int flag = false;
    return_errors();
    EXPECT(MPI_Precv_init(numbers, 1, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, MPI_INFO_NULL, &receive) ==
           MPI_ERR_TAG);
    MPI_Psend_init(numbers[0], PARTS, EACH, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &send);
    MPI_Precv_init(numbers[1], 1, TOTAL, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &receive);
    EXPECT(MPI_Pready(0, send) == MPI_ERR_REQUEST);
    EXPECT(MPI_Parrived(receive, 0, &flag) == MPI_SUCCESS && flag);
    MPI_Start(&send);
    MPI_Start(&receive);
    EXPECT(MPI_Pready(0, receive) == MPI_ERR_REQUEST && MPI_Cancel(&send) == MPI_ERR_REQUEST);
    EXPECT(MPI_Pready_range(0, PARTS, send) == MPI_ERR_ARG);
    EXPECT(MPI_Pready(0, send) == MPI_SUCCESS);
    EXPECT(MPI_Pready(0, send) == MPI_ERR_ARG);
    EXPECT(MPI_Parrived(receive, 0, &flag) == MPI_SUCCESS && !flag);
    MPI_Pready_range(1, PARTS - 1, send);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Request_free(&send);
    MPI_Request_free(&receive);
}

FINDING_TEST(a_forgotten_partition_is_named, 2, "deadlock", "for MPI_Pready of partitions 0, 3, to")
{
    MPI_Request request = make(numbers[0]);
    MPI_Start(&request);
    if (rank == 0)
        MPI_Pready_range(1, 2, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

FINDING_TEST(a_plain_send_does_not_match, 2, "deadlock", "a partitioned request matches no other")
{
    if (rank == 0) {
        MPI_Send(numbers, TOTAL, MPI_INT, 1, 5, WORLD);
        return;
    }
    MPI_Request request = make(numbers[0]);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static const char source[] = "tests/mpi/programs/pipeline.c";

TEST(only_a_write_to_a_ready_partition_is_a_race)
{
    const char *program = build("mpicc -g --check -fopenmp", source);
    assert_clean(run("mpiexec -n 2 --check %s threads", program));
    struct result late = run("mpiexec -n 2 --check %s late", program);
    assert_status(late, 70);
    assert_contains(late.err, "MPI_Pready");
}

TEST(a_search_says_that_partitions_arrive_together)
{
    struct result result = run("mpiexec -n 2 --explore %s plain", build("mpicc -g", source));
    assert_status(result, 0);
    assert_contains(result.err, "not all: MPI_Parrived asks for one partition");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(requests_pair_up_as_they_were_made),
        CASE(threads_share_a_request),
        CASE(mistakes_have_their_classes),
        CASE(a_forgotten_partition_is_named),
        CASE(a_plain_send_does_not_match),
        CASE(only_a_write_to_a_ready_partition_is_a_race),
        CASE(a_search_says_that_partitions_arrive_together),
    };
    return RUN_CASES(cases);
}
