#include "tests/support/ranks.h"

#include <string.h>

static _Thread_local int value;

/* Between the ranks below the cut and the others. */
static MPI_Comm cut_at(int cut)
{
    MPI_Comm local, inter;
    MPI_Comm_split(WORLD, rank < cut, 0, &local);
    MPI_Intercomm_create(local, 0, WORLD, rank < cut ? cut : 0, 5, &inter);
    MPI_Comm_free(&local);
    return inter;
}

/* The ranks in MPI_COMM_WORLD, as digits. */
static bool has_members(int (*group_of)(MPI_Comm, MPI_Group *), MPI_Comm comm, const char *expected)
{
    MPI_Group group, world;
    int count;
    char digits[10] = "";
    group_of(comm, &group);
    MPI_Comm_group(WORLD, &world);
    MPI_Group_size(group, &count);
    for (int member = 0, in_world; member < count; member++) {
        MPI_Group_translate_ranks(group, 1, &member, world, &in_world);
        digits[member] = (char)('0' + in_world);
    }
    return strcmp(digits, expected) == 0;
}

static bool has_sides(MPI_Comm comm, const char *one, const char *other)
{
    const char *local = strchr(one, '0' + rank) ? one : other, *remote = local == one ? other : one;
    int is_inter, own, locals, remotes;
    MPI_Comm_test_inter(comm, &is_inter);
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &locals);
    MPI_Comm_remote_size(comm, &remotes);
    return is_inter && local[own] == '0' + rank && (size_t)locals == strlen(local) &&
           (size_t)remotes == strlen(remote) && has_members(MPI_Comm_group, comm, local) &&
           has_members(MPI_Comm_remote_group, comm, remote);
}

static int likeness(MPI_Comm one, MPI_Comm other)
{
    int result;
    MPI_Comm_compare(one, other, &result);
    return result;
}

PORTABLE_TEST(constructors_keep_the_two_groups, 5)
{
    MPI_Comm inter = cut_at(2), made;
    MPI_Request request;
    MPI_Group local, chosen;
    int keyval, is_set, *attribute;
    EXPECT(has_sides(inter, "01", "234") && likeness(inter, inter) == MPI_IDENT);
    EXPECT(likeness(inter, WORLD) == MPI_UNEQUAL);

    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
    MPI_Comm_set_attr(inter, keyval, &value);
    MPI_Comm_idup(inter, &made, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_get_attr(made, keyval, &attribute, &is_set);
    EXPECT(has_sides(made, "01", "234") && likeness(inter, made) == MPI_CONGRUENT);
    EXPECT(is_set && attribute == &value);

    MPI_Comm_split(inter, 0, rank < 2 ? 0 : -rank, &made);
    EXPECT(has_sides(made, "01", "432") && likeness(inter, made) == MPI_SIMILAR);
    MPI_Comm_split(inter, rank == 0 ? 7 : rank % 2, 0, &made);
    EXPECT(rank % 2 ? has_sides(made, "1", "3") : made == MPI_COMM_NULL);

    MPI_Comm_group(inter, &local);
    MPI_Group_incl(local, 2, (int[]){rank < 2 ? 1 : 2, 0}, &chosen);
    MPI_Comm_create(inter, chosen, &made);
    EXPECT(rank == 3 ? made == MPI_COMM_NULL : has_sides(made, "10", "42"));
    MPI_Comm_create(inter, rank < 2 ? MPI_GROUP_EMPTY : chosen, &made);
    EXPECT(made == MPI_COMM_NULL);

    MPI_Intercomm_merge(inter, rank < 2 ? 9 : 0, &made);
    EXPECT(has_members(MPI_Comm_group, made, "23401"));
    MPI_Intercomm_merge(inter, 1, &made);
    EXPECT(likeness(made, WORLD) == MPI_CONGRUENT);
}

PORTABLE_TEST(messages_go_by_remote_ranks, 5)
{
    MPI_Comm inter = cut_at(2);
    MPI_Status status;
    MPI_Message message;
    if (rank >= 2) {
        MPI_Send(&rank, 1, MPI_INT, 1, rank, inter);
        MPI_Recv(&value, 1, MPI_INT, 1, 0, inter, &status);
        EXPECT(value == rank && status.MPI_SOURCE == 1);
    }
    for (int count = 0; rank == 1 && count < 3; count++) {
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, inter, &message, &status);
        MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        EXPECT(status.MPI_SOURCE == value - 2 && status.MPI_TAG == value);
        MPI_Ssend(&value, 1, MPI_INT, status.MPI_SOURCE, 0, inter);
    }
}

PORTABLE_TEST(long_reductions_cross_in_shares, 3)
{
    enum { LENGTH = 5000 };
    int operands[LENGTH], sums[LENGTH];
    for (int index = 0; index < LENGTH; index++)
        operands[index] = index << rank;
    MPI_Allreduce(operands, sums, LENGTH, MPI_INT, MPI_SUM, cut_at(1));
    for (int index = 0; index < LENGTH; index++)
        EXPECT(sums[index] == (rank ? index : 6 * index));
}

static void add_on_own_rank(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)count, (void)type;
    EXPECT(rank != 1);
    ((int *)right)[1] += ((int *)left)[1];
}

PORTABLE_TEST(a_bystander_that_comes_last_needs_no_operation, 4)
{
    MPI_Comm inter = cut_at(2);
    MPI_Op op = MPI_OP_NULL;
    MPI_Datatype second;
    MPI_Request request;
    int operands[2] = {0, rank}, sums[2] = {-1, -1};
    MPI_Type_create_indexed_block(1, 1, (int[]){1}, MPI_INT, &second);
    if (rank == 1)
        MPI_Barrier(WORLD);
    else
        MPI_Op_create(add_on_own_rank, true, &op);
    MPI_Ireduce(operands, sums, 1, committed(second), op,
                (int[]){MPI_ROOT, MPI_PROC_NULL, 0, 0}[rank], inter, &request);
    if (rank != 1)
        MPI_Barrier(WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(sums[0] == -1 && sums[1] == (rank ? -1 : 5));
}

RANKS_TEST(misuse_has_the_standards_classes, 3)
{
    return_errors();
    MPI_Comm inter = cut_at(1), made;
    MPI_Group group;
    MPI_Win window;
    int other;
    EXPECT(MPI_Comm_remote_size(WORLD, &value) == MPI_ERR_COMM);
    EXPECT(MPI_Comm_remote_group(WORLD, &group) == MPI_ERR_COMM);
    EXPECT(MPI_Intercomm_merge(WORLD, 0, &made) == MPI_ERR_COMM && made == MPI_COMM_NULL);
    EXPECT(MPI_Intercomm_create(inter, 0, WORLD, 0, 0, &made) == MPI_ERR_COMM);
    EXPECT(MPI_Intercomm_create(WORLD, 3, WORLD, 0, 0, &made) == MPI_ERR_RANK);
    EXPECT(MPI_Comm_create_group(inter, MPI_GROUP_EMPTY, 0, &made) == MPI_ERR_COMM);
    EXPECT(MPI_Cart_create(inter, 1, (int[]){1}, (int[]){0}, 0, &made) == MPI_ERR_COMM);
    EXPECT(MPI_Graph_create(inter, 0, NULL, NULL, 0, &made) == MPI_ERR_COMM);
    EXPECT(MPI_Win_create_dynamic(MPI_INFO_NULL, inter, &window) == MPI_ERR_COMM);
    EXPECT(MPI_Scan(&value, &other, 1, MPI_INT, MPI_SUM, inter) == MPI_ERR_COMM);
    EXPECT(MPI_Exscan(&value, &other, 1, MPI_INT, MPI_SUM, inter) == MPI_ERR_COMM);
    EXPECT(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, inter) == MPI_ERR_BUFFER);
    EXPECT(MPI_Bcast(&value, 1, MPI_INT, rank ? 1 : 2, inter) == MPI_ERR_ROOT);
    EXPECT(MPI_Bcast(&value, 1, MPI_INT, MPI_ROOT, WORLD) == MPI_ERR_ROOT);
    EXPECT(MPI_Bcast(&value, 1, MPI_INT, MPI_PROC_NULL, WORLD) == MPI_ERR_ROOT);
}

FINDING_TEST(a_rank_beyond_the_remote_group, 3, "bad-pe",
             "rank 1, but the remote group of an intercommunicator has 1 rank")
{
    MPI_Comm inter = cut_at(1);
    if (rank == 2)
        MPI_Send(&value, 1, MPI_INT, 1, 0, inter);
}

FINDING_TEST(a_root_as_in_one_group, 3, "collective-mismatch", "the root passes MPI_ROOT")
{
    MPI_Bcast(&value, 1, MPI_INT, 0, cut_at(2));
}

FINDING_TEST(two_roots, 3, "collective-mismatch", "MPI_Bcast with root MPI_ROOT")
{
    MPI_Bcast(&value, 1, MPI_INT, rank < 2 ? MPI_ROOT : 1, cut_at(2));
}

FINDING_TEST(a_root_that_stands_by, 3, "collective-mismatch", "MPI_Bcast with root MPI_PROC_NULL")
{
    MPI_Bcast(&value, 1, MPI_INT, rank < 2 ? MPI_PROC_NULL : 0, cut_at(2));
}

FINDING_TEST(different_counts_beside_a_bystander, 3, "collective-mismatch", "different counts")
{
    int values[2] = {0};
    MPI_Reduce(values, values, rank, MPI_INT, MPI_SUM, (int[]){MPI_PROC_NULL, MPI_ROOT, 1}[rank],
               cut_at(2));
}

FINDING_TEST(a_short_receive_names_remote_ranks, 3, "collective-mismatch",
             "sends 8 bytes to remote rank 1")
{
    int values[2] = {0};
    MPI_Bcast(values, rank == 2 ? 1 : 2, MPI_INT, rank ? 0 : MPI_ROOT, cut_at(1));
}

FINDING_TEST(a_group_that_is_both_high_and_low, 3, "collective-mismatch",
             "different values of high")
{
    MPI_Comm merged;
    MPI_Intercomm_merge(cut_at(1), rank == 2, &merged);
}

FINDING_TEST(leaders_with_different_tags, 2, "deadlock",
             "for rank 1 to make the matching call with tag 40")
{
    MPI_Comm inter;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, 1 - rank, 40 + rank, &inter);
}

FINDING_TEST(a_remote_leader_at_home, 2, "bad-pe", "is in the local group")
{
    MPI_Comm inter;
    MPI_Intercomm_create(WORLD, 0, WORLD, 1, 0, &inter);
}

FINDING_TEST(a_deadlock_names_the_remote_rank, 3, "deadlock",
             "from rank 1 with tag 4 on an intercommunicator, whose remote rank 1 is PE 2")
{
    MPI_Comm inter = cut_at(1);
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, 1, 4, inter, MPI_STATUS_IGNORE);
}

static int writer, reader, root;

/* Ranks 0 and 1 are one group. Two ranks put to one place, with only the collective between. */
static void put_around_a_collective(void)
{
    MPI_Comm inter = cut_at(2);
    MPI_Win window;
    int *cell;
    MPI_Win_allocate(sizeof *cell, 1, MPI_INFO_NULL, WORLD, &cell, &window);
    MPI_Win_lock_all(0, window);
    if (rank == writer)
        MPI_Put(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_flush_all(window);
    if (root < 0)
        MPI_Barrier(inter);
    else
        MPI_Bcast(&value, 1, MPI_INT,
                  rank == root ? MPI_ROOT
                  : rank < 2   ? MPI_PROC_NULL
                               : root,
                  inter);
    if (rank == reader)
        MPI_Put(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

TEST(a_collective_orders_only_what_crosses)
{
    for (root = -1; root < 2; root += 2)
        for (writer = 0; writer < 4; writer++)
            for (reader = (writer + 1) % 4; reader != writer; reader = (reader + 1) % 4) {
                struct result result =
                    run_ranks_with("SHMEMU_CHECK", "1", 4, put_around_a_collective);
                if ((writer < 2) != (reader < 2) && (root < 0 || writer == root))
                    assert_only_leaks(result);
                else
                    assert_finding(result, "race", "MPI_Put");
            }
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(constructors_keep_the_two_groups),
        CASE(messages_go_by_remote_ranks),
        CASE(long_reductions_cross_in_shares),
        CASE(a_bystander_that_comes_last_needs_no_operation),
        CASE(misuse_has_the_standards_classes),
        CASE(a_rank_beyond_the_remote_group),
        CASE(a_root_as_in_one_group),
        CASE(two_roots),
        CASE(a_root_that_stands_by),
        CASE(different_counts_beside_a_bystander),
        CASE(a_short_receive_names_remote_ranks),
        CASE(a_group_that_is_both_high_and_low),
        CASE(leaders_with_different_tags),
        CASE(a_remote_leader_at_home),
        CASE(a_deadlock_names_the_remote_rank),
        CASE(a_collective_orders_only_what_crosses),
    };
    return RUN_CASES(cases);
}
