/* Runs the program of drawn.h with that seed, and appends its outcome to descriptor 9. */
#include "drawn.h"

#include <mpi.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

static long words[WORDS_PER_PE], lock;
static MPI_Request requests[MOST_INSTRUCTIONS];
static int payloads[MOST_INSTRUCTIONS];
static uint32_t digest;
static long last;

static void see(long value)
{
    digest = fold(digest, last = value);
}

/* Returns how many instructions to skip. */
static int run_access(struct instruction at)
{
    long *word = &words[at.word];
    switch (at.code) {
    case DO_SET:
        shmem_long_atomic_set(word, at.value, at.peer);
        break;
    case DO_ADD:
        shmem_long_atomic_add(word, at.value, at.peer);
        break;
    case DO_FETCH:
        see(shmem_long_atomic_fetch(word, at.peer));
        break;
    case DO_FETCH_ADD:
        see(shmem_long_atomic_fetch_add(word, at.value, at.peer));
        break;
    case DO_SWAP:
        see(shmem_long_atomic_swap(word, at.value, at.peer));
        break;
    case DO_COMPARE_SWAP:
        see(shmem_long_atomic_compare_swap(word, at.value - 1, at.value, at.peer));
        break;
    case DO_FETCH_UNTIL:
        while (shmem_long_atomic_fetch(word, at.peer) < at.value)
            continue;
        break;
    case DO_TEST:
        see(shmem_long_test(word, SHMEM_CMP_GE, at.value));
        break;
    case DO_WAIT:
    case DO_WAIT_EQUAL:
        shmem_long_wait_until(word, at.code == DO_WAIT ? SHMEM_CMP_GE : SHMEM_CMP_EQ, at.value);
        break;
    case DO_TEST_UNTIL:
        while (!shmem_long_test(word, SHMEM_CMP_GE, at.value))
            continue;
        break;
    case DO_WAIT_ANY:
        see((long)shmem_long_wait_until_any(words, WORDS_PER_PE, NULL, SHMEM_CMP_GE, at.value));
        break;
    case DO_TEST_ANY:
        see((long)shmem_long_test_any(words, WORDS_PER_PE, NULL, SHMEM_CMP_GE, at.value));
        break;
    case DO_FENCE:
        shmem_fence();
        break;
    case DO_QUIET:
        shmem_quiet();
        break;
    case DO_LOCK:
        shmem_set_lock(&lock);
        break;
    case DO_TRY_LOCK:
        see(shmem_test_lock(&lock));
        return last ? 2 : 0;
    case DO_UNLOCK:
        shmem_clear_lock(&lock);
        break;
    case DO_SKIP_IF_ODD:
        return (int)(last & 1);
    default:
        shmem_barrier_all();
    }
    return 0;
}

static void run_message(struct instruction at, int index, int me)
{
    int source = at.peer == ANY ? MPI_ANY_SOURCE : at.peer, found = 1, which;
    int tag = at.value == ANY ? MPI_ANY_TAG : at.value, *payload = &payloads[index];
    MPI_Status status = {.MPI_SOURCE = source, .MPI_TAG = tag}, probed;
    if (at.code >= DO_SEND && at.code <= DO_ISEND)
        *payload = me * MOST_INSTRUCTIONS + index + 1;
    switch (at.code) {
    case DO_SEND:
        MPI_Send(payload, 1, MPI_INT, at.peer, tag, MPI_COMM_WORLD);
        break;
    case DO_SSEND:
        MPI_Ssend(payload, 1, MPI_INT, at.peer, tag, MPI_COMM_WORLD);
        break;
    case DO_ISEND:
        MPI_Isend(payload, 1, MPI_INT, at.peer, tag, MPI_COMM_WORLD, &requests[index]);
        break;
    case DO_IRECEIVE:
        MPI_Irecv(payload, 1, MPI_INT, source, tag, MPI_COMM_WORLD, &requests[index]);
        break;
    case DO_RECEIVE:
    case DO_PROBE:
    case DO_IPROBE:
        if (at.code == DO_PROBE)
            MPI_Probe(source, tag, MPI_COMM_WORLD, &status);
        if (at.code == DO_IPROBE) {
            MPI_Iprobe(source, tag, MPI_COMM_WORLD, &found, &probed);
            status = found ? probed : status;
            see(found);
        }
        MPI_Recv(payload, 1, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD, &status);
        break;
    case DO_WAIT_FOR_ANY:
        MPI_Waitany(MOST_INSTRUCTIONS, requests, &which, &status);
        see(which == MPI_UNDEFINED ? -2 : which);
        break;
    case DO_TEST_ANY_REQUEST:
    case DO_POLL_ANY_REQUEST:
        do
            MPI_Testany(MOST_INSTRUCTIONS, requests, &which, &found, &status);
        while (!found && at.code == DO_POLL_ANY_REQUEST);
        see(!found ? -1 : which == MPI_UNDEFINED ? -2 : which);
        break;
    default:
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    struct drawn drawn = draw_program(strtoull(argv[1], NULL, 10));
    int me;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    shmem_init();
    for (int index = 0; index < MOST_INSTRUCTIONS; index++)
        requests[index] = MPI_REQUEST_NULL;
    for (int index = 0; index < drawn.lengths[me]; index++)
        if (drawn.flavor == FLAVOR_MESSAGES)
            run_message(drawn.instructions[me][index], index, me);
        else
            index += run_access(drawn.instructions[me][index]);
    for (int index = 0; index < MOST_INSTRUCTIONS; index++)
        MPI_Wait(&requests[index], MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.*)
    shmem_finalize();
    for (int index = 0; index < MOST_INSTRUCTIONS; index++)
        see(payloads[index]);
    for (int index = 0; index < WORDS_PER_PE; index++)
        see(words[index]);
    uint32_t digests[MOST_PES], outcome = 0;
    MPI_Gather(&digest, 1, MPI_UINT32_T, digests, 1, MPI_UINT32_T, 0, MPI_COMM_WORLD);
    for (int pe = 0; me == 0 && pe < drawn.npes; pe++)
        outcome = fold(outcome * 31, digests[pe] ^ digests[pe] >> 15);
    if (me == 0)
        dprintf(9, "%u\n", outcome);
    MPI_Finalize();
}
