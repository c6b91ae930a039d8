#include "tests/shmem/jobs.h"

#include <limits.h>
#include <stdlib.h>

#define WORLD SHMEM_TEAM_WORLD

/* Splits by a random valid triplet, and does the same to the model: the members' world numbers. */
static shmem_team_t split_at_random(uint64_t *seed, shmem_team_t parent, int *members, int *size)
{
    int start = (int)random_below(seed, (uint64_t)*size), stride = (int)random_below(seed, 5) - 2;
    int most = !stride ? 1 : 1 + (stride > 0 ? *size - 1 - start : start) / abs(stride);
    int count = most - (int)random_below(seed, (uint64_t)(most + 1) / 2), chosen[12];
    for (int rank = 0; rank < count; rank++)
        chosen[rank] = members[start + rank * stride];
    for (*size = 0; *size < count; ++*size)
        members[*size] = chosen[*size];

    shmem_team_t team;
    int status = shmem_team_split_strided(parent, start, stride, count, NULL, 0, &team);
    EXPECT((status == 0) == (parent != SHMEM_TEAM_INVALID));
    return team;
}

static void expect_members(shmem_team_t team, const int *members, int size, int *sum)
{
    int own_rank = -1, expected_sum = 0;
    for (int rank = 0; rank < size; rank++) {
        own_rank = members[rank] == shmem_my_pe() ? rank : own_rank;
        expected_sum += members[rank];
    }
    EXPECT(shmem_team_my_pe(team) == own_rank);
    EXPECT(shmem_team_n_pes(team) == (own_rank < 0 ? -1 : size));
    if (own_rank < 0)
        return;
    for (int rank = 0; rank < size; rank++) {
        EXPECT(shmem_team_translate_pe(team, rank, WORLD) == members[rank]);
        EXPECT(shmem_team_translate_pe(WORLD, members[rank], team) == rank);
        EXPECT(shmem_team_ptr(team, sum, rank) == shmem_ptr(sum, members[rank]));
    }
    *sum = shmem_my_pe();
    shmem_int_sum_reduce(team, sum, sum, 1);
    EXPECT(*sum == expected_sum);
}

PE_TEST(teams_split_from_teams_match_a_model)
{
    uint64_t seed = 1;
    int *sum = shmem_malloc(sizeof *sum);
    for (int round = 0; round < 40; round++) {
        int members[12], size = npes;
        for (int pe = 0; pe < npes; pe++)
            members[pe] = pe;
        shmem_team_t parent = WORLD;
        for (int depth = 0; depth < 3; depth++) {
            shmem_team_t team = split_at_random(&seed, parent, members, &size);
            expect_members(team, members, size, sum);
            if (depth)
                shmem_team_destroy(parent);
            parent = team;
        }
    }
}

PE_TEST(an_invalid_triplet_is_an_error_return)
{
    const int triplets[][3] = {{-1, 1, 1}, {0, 1, npes + 1}, {0, 1, 0},
                               {0, 0, 2},  {0, -1, 2},       {0, INT_MAX, INT_MAX}};
    for (size_t index = 0; index < COUNT_OF(triplets); index++) {
        const int *triplet = triplets[index];
        shmem_team_t team = WORLD;
        EXPECT(shmem_team_split_strided(WORLD, triplet[0], triplet[1], triplet[2], NULL, 0, &team));
        EXPECT(team == SHMEM_TEAM_INVALID);
    }
}

static int split_with_zero_stride(void *size)
{
    shmem_team_t team;
    shmem_init();
    shmem_team_split_strided(WORLD, 0, 0, *(int *)size, NULL, 0, &team);
    shmem_finalize();
    return 0;
}

TEST(check_allows_a_zero_stride_only_for_one_pe)
{
    setenv("SHMEMU_CHECK", "1", 1);
    struct result one = run_pes(2, split_with_zero_stride, &(int){1});
    struct result two = run_pes(2, split_with_zero_stride, &(int){2});
    unsetenv("SHMEMU_CHECK");
    assert_clean(one);
    assert_finding(two, "bad-argument", "a stride of 0 with a size of 2");
}

PE_TEST(a_grid_may_have_a_ragged_last_row)
{
    shmem_team_t row, column;
    shmem_team_config_t config = {4};
    for (int width = 1; width <= npes + 1; width++) {
        EXPECT(!shmem_team_split_2d(WORLD, width, &config, SHMEM_TEAM_NUM_CONTEXTS, &row, &config,
                                    0, &column));
        int x = me % width, y = me / width, left = npes - y * width;
        EXPECT(shmem_team_my_pe(row) == x && shmem_team_my_pe(column) == y);
        EXPECT(shmem_team_n_pes(row) == (left < width ? left : width));
        EXPECT(shmem_team_n_pes(column) == (npes - x + width - 1) / width);
    }
    EXPECT(!shmem_team_get_config(column, SHMEM_TEAM_NUM_CONTEXTS, &config) &&
           !config.num_contexts);
    EXPECT(!shmem_team_get_config(row, SHMEM_TEAM_NUM_CONTEXTS, &config) &&
           config.num_contexts == 4);
}

PE_TEST(a_context_numbers_pes_as_its_team_does)
{
    int *number = shmem_malloc(sizeof *number);
    shmem_team_t reversed, found;
    shmem_ctx_t context;
    shmem_team_split_strided(WORLD, npes - 1, -1, npes, NULL, 0, &reversed);
    EXPECT(shmem_team_create_ctx(reversed, SHMEM_CTX_SERIALIZED, &context) == 0);
    EXPECT(shmem_ctx_get_team(context, &found) == 0 && found == reversed);
    shmem_ctx_session_start(context, SHMEM_CTX_SESSION_BATCH, NULL, 0);
    shmem_p(context, number, me, me);
    shmem_ctx_session_stop(context);
    shmem_ctx_pe_quiet(context, &me, 1);
    shmem_sync_all();
    EXPECT(*number == npes - 1 - me);
}

PE_TEST(invalid_handles_are_accepted_where_the_standard_says)
{
    shmem_ctx_t context = SHMEM_CTX_DEFAULT;
    shmem_team_t team = WORLD;
    EXPECT(shmem_team_create_ctx(SHMEM_TEAM_INVALID, 0, &context) && context == SHMEM_CTX_INVALID);
    EXPECT(shmem_ctx_get_team(context, &team) && team == SHMEM_TEAM_INVALID);
    EXPECT(shmem_team_translate_pe(team, 0, WORLD) == -1 && !shmem_team_ptr(team, &me, 0));
    EXPECT(shmem_team_translate_pe(WORLD, npes, WORLD) == -1);
    shmem_ctx_fence(context);
    shmem_ctx_quiet(context);
    shmem_ctx_destroy(context);
    shmem_team_destroy(team);
}

MISTAKE(a_destroyed_team_is_recognized, "bad-argument", "was destroyed")
{
    shmem_team_t team, newer;
    shmem_team_split_strided(WORLD, 0, 1, npes, NULL, 0, &team);
    shmem_team_destroy(team);
    shmem_team_split_strided(WORLD, 0, 1, npes, NULL, 0, &newer);
    shmem_team_sync(team);
}

MISTAKE(a_context_ends_with_its_team, "bad-argument", "the context of shmem_ctx_quiet")
{
    shmem_team_t team;
    shmem_ctx_t context;
    shmem_team_split_strided(WORLD, 0, 1, npes, NULL, 0, &team);
    shmem_team_create_ctx(team, 0, &context);
    shmem_team_destroy(team);
    shmem_ctx_quiet(context);
}

MISTAKE(a_pe_outside_a_contexts_team_is_refused, "bad-pe", "the team has 1 PE")
{
    int *number = shmem_malloc(sizeof *number);
    shmem_team_t row, column;
    shmem_ctx_t context;
    shmem_team_split_2d(WORLD, 1, NULL, 0, &row, NULL, 0, &column);
    shmem_team_create_ctx(row, 0, &context);
    shmem_ctx_int_p(context, number, 1, 1);
}

MISTAKE(different_triplets_are_a_mismatch, "collective-mismatch", "start 1, stride 1, size 1")
{
    shmem_team_t team;
    shmem_team_split_strided(WORLD, me, 1, 1, NULL, 0, &team);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(teams_split_from_teams_match_a_model),
        CASE(an_invalid_triplet_is_an_error_return),
        CASE(check_allows_a_zero_stride_only_for_one_pe),
        CASE(a_grid_may_have_a_ragged_last_row),
        CASE(a_context_numbers_pes_as_its_team_does),
        CASE(invalid_handles_are_accepted_where_the_standard_says),
        CASE(a_destroyed_team_is_recognized),
        CASE(a_context_ends_with_its_team),
        CASE(a_pe_outside_a_contexts_team_is_refused),
        CASE(different_triplets_are_a_mismatch),
    };
    return RUN_CASES(cases);
}
