#include "tests/shmem/jobs.h"

/* The second is large enough for the members to share the work. */
static const size_t counts[] = {3, 5000};

static int value_of(int pe, size_t index)
{
    return pe * 1000000 + (int)index;
}

static int *filled(int me, size_t count)
{
    int *array = shmem_malloc(count * sizeof *array);
    for (size_t index = 0; index < count; index++)
        array[index] = value_of(me, index);
    shmem_barrier_all();
    return array;
}

PE_TEST(a_broadcast_reaches_every_member_from_every_root)
{
    for (size_t size = 0; size < COUNT_OF(counts); size++)
        for (int root = 0; root < npes; root++) {
            size_t count = counts[size];
            int *source = filled(me, count), *dest = filled(-1, count + 1);
            EXPECT(shmem_broadcast(SHMEM_TEAM_WORLD, dest, source, count, root) == 0);
            EXPECT(dest[count - 1] == value_of(root, count - 1) &&
                   dest[count] == value_of(-1, count));
        }
}

PE_TEST(a_root_far_ahead_of_the_others_loses_nothing)
{
    enum { ROUNDS = 600 };
    int *source = shmem_malloc(sizeof *source), *dest = shmem_malloc(ROUNDS * sizeof *dest);
    for (int round = 0; round < ROUNDS; round++) {
        *source = me ? -1 : round;
        shmem_int_broadcast(SHMEM_TEAM_WORLD, &dest[round], source, 1, 0);
        EXPECT(dest[round] == round);
    }
}

PE_TEST(an_active_set_broadcast_spares_the_root_and_the_outsiders)
{
    long *sync = new_sync_array();
    int *source = filled(me, 2), *dest = filled(-1, 2), members = (npes + 1) / 2;
    int root = 2 * (members - 1);
    if (me % 2 == 0)
        shmem_broadcast32(dest, source, 2, members - 1, 0, 1, members, sync);
    EXPECT(dest[1] == value_of(me % 2 || me == root ? -1 : root, 1));
    EXPECT(sync[0] == SHMEM_SYNC_VALUE);
}

PE_TEST(collects_concatenate_in_order)
{
    for (size_t size = 0; size < COUNT_OF(counts); size++) {
        size_t count = counts[size], pes = (size_t)npes;
        int *source = filled(me, count), *dest = filled(-1, count * pes);
        shmem_fcollect(SHMEM_TEAM_WORLD, dest, source, count);
        for (size_t index = 0; index < count * pes; index++)
            EXPECT(dest[index] == value_of((int)(index / count), index % count));
        shmem_barrier_all();

        shmem_collect(SHMEM_TEAM_WORLD, dest, me % 3 ? source : NULL, (size_t)me % 3);
        int *next = dest;
        for (int pe = 0; pe < npes; pe++)
            for (size_t index = 0; index < (size_t)pe % 3; index++)
                EXPECT(*next++ == value_of(pe, index));
    }
}

PE_TEST(all_to_all_strides_count_elements)
{
    for (size_t size = 0; size < COUNT_OF(counts); size++) {
        size_t count = counts[size] / 3 + 1, all = count * (size_t)npes;
        int *source = filled(me, 3 * all), *dest = filled(-1, 2 * all);
        shmem_alltoalls(SHMEM_TEAM_WORLD, dest, source, 2, 3, count);
        for (size_t index = 0; index < all; index++) {
            size_t sent = (size_t)me * count + index % count;
            EXPECT(dest[2 * index] == value_of((int)(index / count), 3 * sent));
            EXPECT(dest[2 * index + 1] == value_of(-1, 2 * index + 1));
        }
        shmem_alltoall32(dest, source, count, 0, 0, npes, new_sync_array());
        EXPECT(dest[all - 1] == value_of(npes - 1, (size_t)me * count + count - 1));
    }
}

PE_TEST(zero_lengths_take_null_pointers)
{
    shmem_team_t world = SHMEM_TEAM_WORLD;
    EXPECT(shmem_broadcastmem(world, NULL, NULL, 0, 0) == 0);
    EXPECT(shmem_collectmem(world, NULL, NULL, 0) == 0);
    EXPECT(shmem_fcollectmem(world, NULL, NULL, 0) == 0);
    EXPECT(shmem_alltoallmem(world, NULL, NULL, 0) == 0);
    EXPECT(shmem_int_alltoalls(world, NULL, NULL, 1, 1, 0) == 0);
    EXPECT(shmem_double_sum_reduce(world, NULL, NULL, 0) == 0);
    EXPECT(shmem_int_sum_exscan(world, NULL, NULL, 0) == 0);
    shmem_int_max_to_all(NULL, NULL, 0, 0, 0, npes, NULL, new_sync_array());
}

PE_TEST(a_barrier_and_a_sync_are_one_collective)
{
    int *flag = shmem_calloc(1, sizeof *flag);
    *flag = 1;
    if (me % 2)
        shmem_barrier_all();
    else
        shmem_sync(SHMEM_TEAM_WORLD);
    EXPECT(shmem_int_g(flag, (me + 1) % npes) == 1);
}

MISTAKE(different_routines_are_a_mismatch, "collective-mismatch", "different routines")
{
    int *data = shmem_calloc(2, sizeof *data);
    if (me == 1)
        shmem_int_broadcast(SHMEM_TEAM_WORLD, data, data + 1, 1, 0);
    else
        shmem_barrier_all();
}

MISTAKE(different_roots_are_a_mismatch, "collective-mismatch", "with root 1")
{
    int *data = shmem_calloc(2, sizeof *data);
    shmem_int_broadcast(SHMEM_TEAM_WORLD, data, data + 1, 1, me % 2);
}

MISTAKE(a_root_outside_the_team_is_refused, "bad-pe", "the root of shmem_broadcastmem")
{
    shmem_broadcastmem(SHMEM_TEAM_WORLD, NULL, NULL, 0, npes);
}

MISTAKE(a_collect_needs_room_for_everything, "not-symmetric", "shmem_collectmem")
{
    char *source = shmem_malloc(1), on_stack[64];
    shmem_collectmem(SHMEM_TEAM_WORLD, me ? on_stack : source, source, me == 0);
}

MISTAKE(all_to_all_cannot_work_in_place, "bad-argument", "in place")
{
    int *data = shmem_malloc(12 * sizeof *data);
    shmem_int_alltoall(SHMEM_TEAM_WORLD, data, data, 1);
}

MISTAKE(an_active_set_must_lie_within_the_job, "bad-argument", "is not within the job")
{
    shmem_barrier(0, 1, npes, new_sync_array());
}

MISTAKE(an_active_set_must_hold_the_caller, "bad-argument", "outside its active set")
{
    shmem_barrier(0, 0, npes - 1, new_sync_array());
}

MISTAKE(a_barrier_that_one_pe_skips_names_it, "deadlock", "for PE 1, which has not reached it")
{
    long *sync = new_sync_array();
    if (me != 1)
        shmem_barrier(0, 0, npes, sync);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_broadcast_reaches_every_member_from_every_root),
        CASE(a_root_far_ahead_of_the_others_loses_nothing),
        CASE(an_active_set_broadcast_spares_the_root_and_the_outsiders),
        CASE(collects_concatenate_in_order),
        CASE(all_to_all_strides_count_elements),
        CASE(zero_lengths_take_null_pointers),
        CASE(a_barrier_and_a_sync_are_one_collective),
        CASE(different_routines_are_a_mismatch),
        CASE(different_roots_are_a_mismatch),
        CASE(a_root_outside_the_team_is_refused),
        CASE(a_collect_needs_room_for_everything),
        CASE(all_to_all_cannot_work_in_place),
        CASE(an_active_set_must_lie_within_the_job),
        CASE(an_active_set_must_hold_the_caller),
        CASE(a_barrier_that_one_pe_skips_names_it),
    };
    return RUN_CASES(cases);
}
