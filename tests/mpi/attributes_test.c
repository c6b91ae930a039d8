#include "shmemu.h"
#include "tests/support/ranks.h"

#include <string.h>

static void *attribute(MPI_Comm comm, int key)
{
    void *value = NULL;
    int flag;
    MPI_Comm_get_attr(comm, key, &value, &flag);
    EXPECT(flag == (value != NULL));
    return value;
}

PORTABLE_TEST(builtins_are_read_only_and_stay_put, 3)
{
    const int keys[] = {MPI_TAG_UB, MPI_HOST,         MPI_IO,           MPI_WTIME_IS_GLOBAL,
                        MPI_APPNUM, MPI_LASTUSEDCODE, MPI_UNIVERSE_SIZE};
    int expected[] = {0, MPI_PROC_NULL, MPI_ANY_SOURCE, 1, 0, MPI_ERR_LASTCODE, 3}, class, code;
    const int *values[COUNT_OF(keys)];
    shmemu_get_attribute("tag_ub", &expected[0]);
    return_errors();
    for (size_t index = 0; index < COUNT_OF(keys); index++) {
        int key = keys[index];
        values[index] = attribute(WORLD, key);
        EXPECT(MPI_Comm_set_attr(WORLD, key, &key) == MPI_ERR_KEYVAL);
        EXPECT(MPI_Comm_delete_attr(WORLD, key) == MPI_ERR_KEYVAL);
        EXPECT(MPI_Comm_free_keyval(&key) == MPI_ERR_KEYVAL);
    }
    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    EXPECT(class > MPI_ERR_LASTCODE && *(int *)attribute(WORLD, MPI_LASTUSEDCODE) == code);
    for (size_t index = 0; index < COUNT_OF(keys); index++)
        EXPECT(*values[index] == expected[index]);
}

PORTABLE_TEST(each_window_has_its_own_builtins, 2)
{
    int cells[4], flag, *units[2], *flavors[2], *model;
    MPI_Aint *sizes[2];
    void *bases[2];
    MPI_Win windows[2];
    MPI_Win_create(cells, 4 + rank, 4, MPI_INFO_NULL, WORLD, &windows[0]);
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &windows[1]);
    for (int index = 0; index < 2; index++) {
        MPI_Win_get_attr(windows[index], MPI_WIN_BASE, &bases[index], &flag);
        MPI_Win_get_attr(windows[index], MPI_WIN_SIZE, &sizes[index], &flag);
        MPI_Win_get_attr(windows[index], MPI_WIN_DISP_UNIT, &units[index], &flag);
        MPI_Win_get_attr(windows[index], MPI_WIN_CREATE_FLAVOR, &flavors[index], &flag);
        MPI_Win_get_attr(windows[index], MPI_WIN_MODEL, &model, &flag);
        EXPECT(flag && *model == MPI_WIN_UNIFIED);
    }
    EXPECT(bases[0] == cells && *sizes[0] == 4 + rank && *units[0] == 4);
    EXPECT(bases[1] == MPI_BOTTOM && *sizes[1] == 0 && *units[1] == 1);
    EXPECT(*flavors[0] == MPI_WIN_FLAVOR_CREATE && *flavors[1] == MPI_WIN_FLAVOR_DYNAMIC);
    MPI_Win_set_errhandler(windows[0], MPI_ERRORS_RETURN);
    EXPECT(MPI_Win_set_attr(windows[0], MPI_WIN_SIZE, NULL) == MPI_ERR_KEYVAL);
    EXPECT(MPI_Win_get_attr(windows[0], MPI_TAG_UB, &model, &flag) == MPI_ERR_KEYVAL);
}

/* Values point to letters. A copy is the next letter, and deleted ones are written down. */
static _Thread_local char deleted[16];

static int copy_next(MPI_Comm comm, int key, void *state, void *value, void *copy, int *flag)
{
    (void)comm, (void)key, (void)state;
    *(char **)copy = (char *)value + 1;
    *flag = *(char *)value != '-';
    return *(char *)value == '!' ? MPI_ERR_OTHER : MPI_SUCCESS;
}

static int note_deletion(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)state;
    deleted[strlen(deleted)] = *(char *)value;
    return *(char *)value == '?' ? MPI_ERR_OTHER : MPI_SUCCESS;
}

static int hang(MPI_Comm comm, MPI_Comm_copy_attr_function *copy, char *value)
{
    int key;
    MPI_Keyval_create(copy, note_deletion, &key, NULL);
    MPI_Attr_put(comm, key, value);
    return key;
}

PORTABLE_TEST(callbacks_run_on_copy_replacement_and_deletion, 2)
{
    MPI_Comm first, second;
    MPI_Comm_dup(WORLD, &first);
    int copied = hang(first, copy_next, "ab"), declined = hang(first, copy_next, "-");
    int shared = hang(first, MPI_DUP_FN, "s"), private = hang(first, MPI_NULL_COPY_FN, "p");
    MPI_Comm_dup(first, &second);
    EXPECT(*(char *)attribute(second, copied) == 'b' && *(char *)attribute(second, shared) == 's');
    EXPECT(!attribute(second, declined) && !attribute(second, private));
    MPI_Comm_set_attr(second, shared, "t");
    MPI_Attr_delete(first, private);
    MPI_Keyval_free(&copied);
    EXPECT(copied == MPI_KEYVAL_INVALID && strcmp(deleted, "sp") == 0);
    MPI_Comm_free(&second);
    MPI_Comm_free(&first);
    EXPECT(strcmp(deleted, "sptbs-a") == 0);
}

PORTABLE_TEST(a_failing_callback_fails_its_call, 1)
{
    MPI_Comm first, second;
    return_errors();
    MPI_Comm_dup(WORLD, &first);
    hang(first, copy_next, "ab");
    hang(first, copy_next, "!");
    EXPECT(MPI_Comm_dup(first, &second) == MPI_ERR_OTHER);
    EXPECT(second == MPI_COMM_NULL && strcmp(deleted, "b") == 0);
    int stubborn = hang(first, copy_next, "?");
    EXPECT(MPI_Comm_free(&first) == MPI_ERR_OTHER && attribute(first, stubborn));
}

PORTABLE_TEST(a_predefined_type_has_attributes_for_each_rank, 3)
{
    int key, flag, *value;
    MPI_Datatype copy;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &key, NULL);
    MPI_Type_set_attr(MPI_INT, key, &rank);
    MPI_Barrier(WORLD);
    MPI_Type_dup(MPI_INT, &copy);
    MPI_Type_get_attr(copy, key, &value, &flag);
    EXPECT(flag && value == &rank);
}

static int finalize_with_attributes(void *unused)
{
    (void)unused;
    MPI_Init(NULL, NULL);
    hang(MPI_COMM_SELF, NULL, "a");
    hang(WORLD, NULL, "w");
    hang(MPI_COMM_SELF, NULL, "b");
    MPI_Finalize();
    return strcmp(deleted, "baw") != 0;
}

TEST(finalize_deletes_those_of_self_first_and_latest_first)
{
    assert_pes_succeed(2, finalize_with_attributes, NULL);
}

/* A value is the step that set it. */
static int expect_earlier(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key;
    char **last_deleted = state;
    EXPECT(!*last_deleted || (char *)value < *last_deleted);
    *last_deleted = value;
    return MPI_SUCCESS;
}

PORTABLE_TEST(many_attributes_agree_with_an_array_and_go_latest_first, 1)
{
    enum { KEYS = 500, STEPS = 5000 };
    char steps[STEPS], *values[KEYS] = {0}, *last_deleted;
    int keys[KEYS];
    uint64_t seed = 1;
    MPI_Comm comms[2];
    MPI_Comm_dup(WORLD, &comms[0]);
    for (int index = 0; index < KEYS; index++)
        MPI_Comm_create_keyval(MPI_COMM_DUP_FN, expect_earlier, &keys[index], &last_deleted);
    for (char *step = steps; step < steps + STEPS; step++) {
        int index = random_between(&seed, 0, KEYS - 1);
        last_deleted = NULL;
        if (values[index])
            MPI_Comm_delete_attr(comms[0], keys[index]);
        EXPECT(last_deleted == values[index]);
        values[index] = random_below(&seed, 3) ? step : NULL;
        if (values[index])
            MPI_Comm_set_attr(comms[0], keys[index], step);
    }
    MPI_Comm_dup(comms[0], &comms[1]);
    for (MPI_Comm *comm = comms; comm < comms + 2; comm++) {
        char *earliest = steps + STEPS;
        for (int index = 0; index < KEYS; index++) {
            EXPECT(attribute(*comm, keys[index]) == values[index]);
            earliest = values[index] && values[index] < earliest ? values[index] : earliest;
        }
        last_deleted = NULL;
        MPI_Comm_free(comm);
        EXPECT(last_deleted == earliest);
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(builtins_are_read_only_and_stay_put),
        CASE(each_window_has_its_own_builtins),
        CASE(callbacks_run_on_copy_replacement_and_deletion),
        CASE(a_failing_callback_fails_its_call),
        CASE(a_predefined_type_has_attributes_for_each_rank),
        CASE(finalize_deletes_those_of_self_first_and_latest_first),
        CASE(many_attributes_agree_with_an_array_and_go_latest_first),
    };
    return RUN_CASES(cases);
}
