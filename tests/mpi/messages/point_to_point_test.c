#include "tests/support/ranks.h"

#include <pthread.h>
#include <stdlib.h>

static unsigned char pattern(int message, int byte)
{
    return (unsigned char)(message * 31 + byte * 7 + (byte >> 8));
}

/* The sizes lie on both sides of each change of protocol. */
PORTABLE_TEST(every_mode_delivers_every_size_in_order, 2)
{
    static const int sizes[] = {0, 1, 8, 200, 201, 16383, 16384, 16385, 70001};
    __typeof__(&MPI_Send) sends[] = {MPI_Send, MPI_Ssend, MPI_Bsend};
    enum { ROOM = 200000 };
    unsigned char *bytes = malloc(ROOM), *attached = malloc(ROOM);
    MPI_Buffer_attach(attached, ROOM);
    for (int message = 0; message < (int)(COUNT_OF(sizes) * COUNT_OF(sends)); message++) {
        int length = sizes[message / 3];
        MPI_Status status;
        for (int byte = 0; byte < length; byte++)
            bytes[byte] = rank == 0 ? pattern(message, byte) : 0;
        if (rank == 0) {
            sends[message % 3](bytes, length, MPI_BYTE, 1, message, WORLD);
            continue;
        }
        MPI_Recv(bytes, ROOM, MPI_BYTE, 0, MPI_ANY_TAG, WORLD, &status);
        EXPECT(status.MPI_TAG == message && count_in(&status, MPI_BYTE) == length);
        for (int byte = 0; byte < length; byte++)
            EXPECT(bytes[byte] == pattern(message, byte));
    }
    void *detached;
    int room;
    MPI_Buffer_detach(&detached, &room);
    EXPECT(detached == attached && room == ROOM);
    free(attached);
    free(bytes);
}

RANKS_TEST(small_sends_are_buffered_and_synchronous_ones_are_not, 2)
{
    char out[4096] = {0}, in[4096];
    int flag;
    MPI_Request request;
    MPI_Send(out, sizeof out, MPI_CHAR, 1 - rank, 0, WORLD);
    MPI_Recv(in, sizeof in, MPI_CHAR, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Issend(out, 1, MPI_CHAR, 1 - rank, 0, WORLD, &request);
    MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    EXPECT(!flag);
    MPI_Barrier(WORLD);
    MPI_Recv(in, 1, MPI_CHAR, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static int received(int tag, MPI_Comm comm)
{
    int value;
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, tag, comm, MPI_STATUS_IGNORE);
    return value;
}

/* Each send to itself is in the ring when the receive looks. */
RANKS_TEST(a_tiny_receive_takes_only_what_is_its_own, 1)
{
    int values[3] = {1, 2, 3}, earlier, got[3] = {0};
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(&earlier, 1, MPI_INT, 0, 0, WORLD, &request);
    MPI_Send(&values[0], 1, MPI_INT, 0, 0, WORLD);
    MPI_Send(&values[1], 1, MPI_INT, 0, 0, WORLD);
    EXPECT(received(0, WORLD) == 2);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Send(&values[0], 1, MPI_INT, 0, 5, WORLD);
    MPI_Send(&values[1], 1, MPI_INT, 0, 6, WORLD);
    MPI_Send(&values[2], 1, MPI_INT, 0, 5, WORLD);
    EXPECT(received(6, WORLD) == 2 && received(5, WORLD) == 1 && received(5, WORLD) == 3);

    MPI_Send(&values[0], 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Send(&values[1], 1, MPI_INT, 0, 0, WORLD);
    EXPECT(received(0, WORLD) == 2 && received(0, MPI_COMM_SELF) == 1);

    MPI_Datatype ends;
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Send(values, 1, committed(ends), 0, 7, WORLD);
    MPI_Recv(got, 1, ends, 0, MPI_ANY_TAG, WORLD, &status);
    EXPECT(got[0] == 1 && got[1] == 0 && got[2] == 3);
    EXPECT(status.MPI_TAG == 7 && count_in(&status, MPI_INT) == 2);

    return_errors();
    MPI_Send(values, 2, MPI_INT, 0, 0, WORLD);
    EXPECT(MPI_Recv(got, 1, MPI_INT, 1, 0, WORLD, &status) == MPI_ERR_RANK);
    EXPECT(MPI_Recv(got, 1, MPI_INT, 0, 0, WORLD, &status) == MPI_ERR_TRUNCATE && got[1] == 0);
}

PORTABLE_TEST(a_posted_receive_needs_no_more_calls_from_its_rank, 2)
{
    static _Atomic bool is_sent;
    static char large[2][100000];
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 1) {
        is_sent = false;
        MPI_Irecv(large[1], sizeof *large, MPI_CHAR, 0, 0, WORLD, &request);
    }
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Rsend(large[0], sizeof *large, MPI_CHAR, 1, 0, WORLD);
        is_sent = true;
    }
    while (!is_sent && !getenv("SHMEMU_CHAOS"))
        sched_yield();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

PORTABLE_TEST(persistent_requests_start_again, 3)
{
    int out = 0, in;
    MPI_Request requests[2];
    MPI_Send_init(&out, 1, MPI_INT, (rank + 1) % size, 0, WORLD, &requests[0]);
    MPI_Recv_init(&in, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[1]);
    for (int lap = 0; lap < 50; lap++) {
        out = lap * size + rank;
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        EXPECT(in == lap * size + (rank + size - 1) % size);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

PORTABLE_TEST(replacing_shifts_a_ring_of_large_strided_buffers, 2)
{
    enum { COUNT = 20000 };
    int *values = malloc(2 * COUNT * sizeof *values);
    MPI_Datatype evens;
    MPI_Type_vector(COUNT, 1, 2, MPI_INT, &evens);
    for (int index = 0; index < 2 * COUNT; index++)
        values[index] = index + rank;
    MPI_Sendrecv_replace(values, 1, committed(evens), 1 - rank, 0, 1 - rank, 0, WORLD,
                         MPI_STATUS_IGNORE);
    for (int index = 0; index < 2 * COUNT; index++)
        EXPECT(values[index] == index + (index % 2 ? rank : 1 - rank));
    free(values);
}

PORTABLE_TEST(a_matched_probe_takes_its_message_away, 2)
{
    int values[2] = {10, 20};
    MPI_Request requests[2];
    MPI_Message message;
    if (rank == 1) {
        MPI_Isend(&values[0], 1, MPI_INT, 0, 0, WORLD, &requests[0]);
        MPI_Isend(&values[1], 1, MPI_INT, 0, 0, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        return;
    }
    MPI_Mprobe(MPI_ANY_SOURCE, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Recv(&values[0], 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Imrecv(&values[1], 1, MPI_INT, &message, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    EXPECT(values[0] == 20 && values[1] == 10);
}

PORTABLE_TEST(freed_requests_and_types_still_do_their_work, 2)
{
    int values[100];
    MPI_Datatype type;
    MPI_Type_dup(MPI_INT, &type);
    for (int index = 0; index < 100; index++) {
        MPI_Request request;
        values[index] = rank ? -1 : index;
        if (rank == 0)
            MPI_Isend(&values[index], 1, type, 1, 0, WORLD, &request);
        else
            MPI_Irecv(&values[index], 1, type, 0, 0, WORLD, &request);
        MPI_Request_free(&request);
    }
    MPI_Type_free(&type);
    /* A barrier would say nothing of them, but a message cannot overtake them. */
    MPI_Sendrecv(NULL, 0, MPI_INT, rank ? MPI_PROC_NULL : 1, 0, NULL, 0, MPI_INT,
                 rank ? 0 : MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    EXPECT(values[0] == 0 && values[99] == 99);
}

PORTABLE_TEST(waitany_hears_of_messages_and_collectives_alike, 3)
{
    MPI_Request requests[2];
    int value, index;
    MPI_Irecv(&value, 1, MPI_INT, rank, 0, WORLD, &requests[0]);
    MPI_Ibarrier(WORLD, &requests[1]);
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    EXPECT(index == 1);
    MPI_Send(&rank, 1, MPI_INT, rank, 0, WORLD);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

/* In the worst order for a list: a search would take ten billion steps. */
RANKS_TEST(a_hundred_thousand_may_be_pending, 1)
{
    enum { MANY = 100000 };
    int *values = malloc(MANY * sizeof *values);
    MPI_Request *requests = malloc(MANY * sizeof *requests);
    for (int tag = 0; tag < MANY; tag++)
        MPI_Send(&tag, 1, MPI_INT, 0, tag, WORLD);
    for (int tag = MANY - 1; tag >= 0; tag--) {
        MPI_Recv(values, 1, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, MPI_STATUS_IGNORE);
        EXPECT(*values == tag);
    }
    for (int tag = 0; tag < MANY; tag++)
        MPI_Irecv(&values[tag], 1, MPI_INT, tag % 2 ? 0 : MPI_ANY_SOURCE, tag, WORLD,
                  &requests[tag]);
    for (int tag = MANY - 1; tag >= 0; tag--)
        MPI_Send(&tag, 1, MPI_INT, 0, tag, WORLD);
    MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
    for (int tag = 0; tag < MANY; tag++)
        EXPECT(values[tag] == tag);
    free(requests);
    free(values);
}

enum { THREADS = 3, MESSAGES_PER_THREAD = 300 };

static void *converse(void *argument)
{
    int tag = *(int *)argument, own, values[100];
    MPI_Comm_rank(WORLD, &own);
    for (int message = 0; message < MESSAGES_PER_THREAD; message++) {
        values[0] = message;
        MPI_Sendrecv_replace(values, 1 + message % 100, MPI_INT, 1 - own, tag, 1 - own, tag, WORLD,
                             MPI_STATUS_IGNORE);
        EXPECT(values[0] == message);
    }
    return NULL;
}

RANKS_TEST(threads_converse_at_once, 2)
{
    pthread_t threads[THREADS];
    int tags[THREADS];
    for (int index = 0; index < THREADS; index++) {
        tags[index] = index;
        pthread_create(&threads[index], NULL, converse, &tags[index]);
    }
    for (int index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
}

PORTABLE_TEST(no_sender_among_many_is_overtaken, 6)
{
    int values[100] = {0}, next[6] = {0};
    for (int message = 0; rank > 0 && message < 200; message++) {
        values[0] = message;
        MPI_Send(values, message % 7 ? 1 : 100, MPI_INT, 0, message % 3, WORLD);
    }
    for (int message = 0; rank == 0 && message < 200 * (size - 1); message++) {
        MPI_Status status;
        MPI_Recv(values, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        EXPECT(values[0] == next[status.MPI_SOURCE]++);
    }
}

/* The others send without pause until the last rank's one message has been taken. */
PORTABLE_TEST(any_source_serves_a_rare_sender_among_busy_ones, 4)
{
    enum { WORK, STOP };
    int is_stopped = rank == size - 1;
    if (rank == 0) {
        MPI_Request stops[4];
        MPI_Status status;
        int last_messages = 0, is_last;
        while (last_messages < size - 1) {
            MPI_Recv(&is_last, 1, MPI_INT, MPI_ANY_SOURCE, WORK, WORLD, &status);
            last_messages += is_last;
            for (int busy = 1; status.MPI_SOURCE == size - 1 && busy < size - 1; busy++)
                MPI_Isend(NULL, 0, MPI_INT, busy, STOP, WORLD, &stops[busy]);
        }
        MPI_Waitall(size - 2, stops + 1, MPI_STATUSES_IGNORE);
        return;
    }
    while (!is_stopped) {
        MPI_Send(&is_stopped, 1, MPI_INT, 0, WORK, WORLD);
        MPI_Iprobe(0, STOP, WORLD, &is_stopped, MPI_STATUS_IGNORE);
    }
    if (rank < size - 1)
        MPI_Recv(NULL, 0, MPI_INT, 0, STOP, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&is_stopped, 1, MPI_INT, 0, WORK, WORLD);
}

PORTABLE_TEST(any_receive_makes_room_in_a_full_buffer, 1)
{
    enum { SENDS = 40, BYTES = 4 * MPI_BSEND_OVERHEAD * SENDS };
    static char room[SENDS * (BYTES + MPI_BSEND_OVERHEAD)], message[BYTES];
    uint64_t seed = 1;
    MPI_Buffer_attach(room, sizeof room);
    for (int tag = 0; tag < SENDS; tag++)
        MPI_Bsend(message, BYTES, MPI_CHAR, 0, tag, WORLD);
    for (int step = 0; step < 300; step++) {
        int tag = random_between(&seed, 0, SENDS - 1);
        MPI_Recv(message, BYTES, MPI_CHAR, 0, tag, WORLD, MPI_STATUS_IGNORE);
        MPI_Bsend(message, BYTES, MPI_CHAR, 0, tag, WORLD);
    }
    return_errors();
    EXPECT(MPI_Bsend(message, BYTES, MPI_CHAR, 0, 0, WORLD) == MPI_ERR_BUFFER);
    for (int tag = 0; tag < SENDS; tag++)
        MPI_Recv(message, BYTES, MPI_CHAR, 0, tag, WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&(void *){0}, &(int){0});
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(every_mode_delivers_every_size_in_order),
        CASE(small_sends_are_buffered_and_synchronous_ones_are_not),
        CASE(a_tiny_receive_takes_only_what_is_its_own),
        CASE(a_posted_receive_needs_no_more_calls_from_its_rank),
        CASE(persistent_requests_start_again),
        CASE(replacing_shifts_a_ring_of_large_strided_buffers),
        CASE(a_matched_probe_takes_its_message_away),
        CASE(freed_requests_and_types_still_do_their_work),
        CASE(waitany_hears_of_messages_and_collectives_alike),
        CASE(a_hundred_thousand_may_be_pending),
        CASE(threads_converse_at_once),
        CASE(no_sender_among_many_is_overtaken),
        CASE(any_source_serves_a_rare_sender_among_busy_ones),
        CASE(any_receive_makes_room_in_a_full_buffer),
    };
    return RUN_CASES(cases);
}
