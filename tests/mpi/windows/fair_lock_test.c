/* A lock that starves a rank, or adds a deadlock, makes these jobs hang or fail. */
#include "mpi/windows/window.h"
#include "tests/support/ranks.h"

#include <unistd.h>

static MPI_Win new_window(void)
{
    int *value;
    MPI_Win window;
    MPI_Win_allocate(sizeof *value, sizeof *value, MPI_INFO_NULL, WORLD, &value, &window);
    *value = 0;
    MPI_Barrier(WORLD);
    return window;
}

static int fetch(MPI_Win window, int addend)
{
    int value;
    MPI_Fetch_and_op(&addend, &value, MPI_INT, 0, 0, MPI_SUM, window);
    MPI_Win_flush(0, window);
    return value;
}

/* Rank 0 asks once the others are at it, and they go on until it has had its turn. */
static void compete(int own_type, int others_type, unsigned microseconds)
{
    MPI_Win window = new_window();
    bool locks_all = rank % 2 && others_type == MPI_LOCK_SHARED;
    for (int turn = 0, value = 0; rank && !value; turn++) {
        if (turn == 1)
            MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
        if (locks_all)
            MPI_Win_lock_all(0, window);
        else
            MPI_Win_lock(others_type, 0, 0, window);
        value = fetch(window, 0);
        usleep(microseconds + microseconds / 4 * (unsigned)(rank % 3));
        if (locks_all)
            MPI_Win_unlock_all(window);
        else
            MPI_Win_unlock(0, window);
    }
    if (rank == 0) {
        for (int other = 1; other < size; other++)
            MPI_Recv(NULL, 0, MPI_INT, other, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Win_lock(own_type, 0, 0, window);
        EXPECT(fetch(window, 1) == 0);
        MPI_Win_unlock(0, window);
    }
    MPI_Win_free(&window);
}

PORTABLE_TEST(readers_do_not_starve_a_writer, 32)
{
    compete(MPI_LOCK_EXCLUSIVE, MPI_LOCK_SHARED, 100);
}

RANKS_TEST(nor_do_readers_that_outlast_its_first_patience, 4)
{
    compete(MPI_LOCK_EXCLUSIVE, MPI_LOCK_SHARED, 300000);
}

PORTABLE_TEST(writers_starve_neither_a_reader_nor_a_writer, 8)
{
    compete(MPI_LOCK_SHARED, MPI_LOCK_EXCLUSIVE, 100);
    compete(MPI_LOCK_EXCLUSIVE, MPI_LOCK_EXCLUSIVE, 100);
}

static bool has_queue(MPI_Win handle)
{
    struct fair_lock *lock =
        &window_of(ENTER_AS(CALL_OF(__func__)), handle)->memory->targets[0].lock;
    pthread_mutex_lock(&lock->mutex);
    bool is_queued = lock->queue;
    pthread_mutex_unlock(&lock->mutex);
    return is_queued;
}

/* Ranks 0 and 1 each keep the lock until the other has it too, while rank 2 waits to write. */
static void share_hand_over_hand(bool polls)
{
    enum { HANDOVERS = 20 };
    MPI_Win window = new_window();
    int flag;
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    MPI_Barrier(WORLD);
    while (rank == 1 && !has_queue(window))
        MPI_Iprobe(0, 0, WORLD, &flag, MPI_STATUS_IGNORE);
    for (int turn = 1; rank < 2 && turn <= HANDOVERS; turn++) {
        if (turn % 2 == rank) {
            MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
            fetch(window, 1);
            MPI_Send(NULL, 0, MPI_INT, 1 - rank, 0, WORLD);
            continue;
        }
        for (flag = !polls; !flag;)
            MPI_Iprobe(1 - rank, 0, WORLD, &flag, MPI_STATUS_IGNORE);
        MPI_Recv(NULL, 0, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Win_unlock(0, window);
    }
    if (rank == 2) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        EXPECT(fetch(window, 0) == HANDOVERS);
    }
    if (rank != 1)
        MPI_Win_unlock(0, window);
    MPI_Win_free(&window);
}

PORTABLE_TEST(a_reader_passes_when_the_holder_waits_for_it, 3)
{
    share_hand_over_hand(false);
}

PORTABLE_TEST(a_reader_passes_when_the_holder_polls_for_it, 3)
{
    share_hand_over_hand(true);
}

PORTABLE_TEST(random_claims_exclude_as_they_should, 9)
{
    enum { WRITER = 1000 };
    MPI_Win window = new_window();
    uint64_t seed = (uint64_t)rank + 1;
    for (int turn = 0; turn < 300; turn++) {
        bool writes = random_below(&seed, 3) == 0;
        MPI_Win_lock(writes ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, window);
        EXPECT(fetch(window, writes ? WRITER : 1) < (writes ? 1 : WRITER));
        fetch(window, writes ? -WRITER : -1);
        MPI_Win_unlock(0, window);
    }
    MPI_Win_free(&window);
}

FINDING_TEST(a_true_deadlock_is_still_proved, 3, "deadlock", "2 ranks hold in shared mode")
{
    MPI_Win window = new_window();
    int flag;
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    MPI_Barrier(WORLD);
    while (rank == 1 && !has_queue(window))
        MPI_Iprobe(0, 0, WORLD, &flag, MPI_STATUS_IGNORE);
    if (rank)
        MPI_Win_lock(rank == 1 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Barrier(WORLD);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(readers_do_not_starve_a_writer),
        CASE(nor_do_readers_that_outlast_its_first_patience),
        CASE(writers_starve_neither_a_reader_nor_a_writer),
        CASE(a_reader_passes_when_the_holder_waits_for_it),
        CASE(a_reader_passes_when_the_holder_polls_for_it),
        CASE(random_claims_exclude_as_they_should),
        CASE(a_true_deadlock_is_still_proved),
    };
    return RUN_CASES(cases);
}
