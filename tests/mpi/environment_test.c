/* Hints, resources, errors with no object, and the tool interface. */
#include "tests/support/ranks.h"

#include <string.h>

static _Thread_local int value;

static MPI_Info info_with(const char *key, const char *text)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, text);
    return info;
}

static bool has_value(MPI_Info info, const char *key, const char *expected)
{
    char text[MPI_MAX_INFO_VAL];
    int flag, length = sizeof text;
    MPI_Info_get_string(info, key, &length, text, &flag);
    return flag && strcmp(text, expected) == 0 && length == (int)strlen(text) + 1;
}

PORTABLE_TEST(hints_are_given_and_not_inherited, 2)
{
    MPI_Comm hinted, copy;
    MPI_Request request;
    MPI_Info info = info_with("mpi_assert_no_any_tag", "true");
    MPI_Info_set(info, "colour", "green");
    MPI_Comm_idup_with_info(WORLD, info, &hinted, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_get_info(hinted, &info);
    EXPECT(!has_value(info, "colour", "green"));
    EXPECT(has_value(info, "mpi_assert_no_any_tag", "true"));
    MPI_Comm_dup(hinted, &copy);
    MPI_Comm_get_info(copy, &info);
    EXPECT(has_value(info, "mpi_assert_no_any_tag", "false"));
    MPI_Info_create_env(3, (char *[]){"tea", "-n", "2", "more"}, &info);
    EXPECT(has_value(info, "command", "tea") && has_value(info, "argv", "-n 2"));
}

static const char *assertion;

static void break_assertions(void)
{
    int two[2];
    MPI_Comm_set_info(WORLD, info_with(assertion, "true"));
    MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, two, 2, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD,
                 MPI_STATUS_IGNORE);
}

TEST(false_assertions_are_found)
{
    const char *const hints[] = {"mpi_assert_no_any_tag", "mpi_assert_no_any_source",
                                 "mpi_assert_exact_length"};
    for (size_t index = 0; index < COUNT_OF(hints); index++) {
        assertion = hints[index];
        assert_clean(run_ranks(1, break_assertions));
        struct result result = run_ranks_with("SHMEMU_CHECK", "1", 1, break_assertions);
        assert_status(result, 70);
        assert_contains(result.err, assertion);
    }
}

PORTABLE_TEST(memory_is_aligned_as_asked_and_only_ones_own_is_accessible, 2)
{
    MPI_Info info = info_with("mpi_minimum_memory_alignment", "4096");
    MPI_Win window;
    MPI_Aint bytes;
    void *block, *base, *queried;
    MPI_Alloc_mem(8, info, &block);
    MPI_Win_allocate(8, 1, info, WORLD, &base, &window);
    EXPECT((uintptr_t)block % 4096 == 0 && (uintptr_t)base % 4096 == 0);
    MPI_Win_shared_query(window, 0, &bytes, &value, &queried);
    EXPECT(rank ? !bytes : bytes == 8 && queried == base);
    MPI_Win_free(&window);
    MPI_Free_mem(block);
}

static int size_of_split(MPI_Comm parent, int type, MPI_Info info)
{
    MPI_Comm child;
    int members = 0;
    MPI_Comm_split_type(parent, type, 0, info, &child);
    if (child != MPI_COMM_NULL)
        MPI_Comm_size(child, &members);
    return members;
}

TEST_ON_RANKS(splits_follow_nodes_and_process_sets,
              assert_clean(run_ranks_with("SHMEMU_PPN", "2", 4,
                                          splits_follow_nodes_and_process_sets_body)))
{
    char node[MPI_MAX_INFO_KEY];
    MPI_Info info;
    MPI_Get_hw_resource_info(&info);
    MPI_Info_get_nthkey(info, 0, node);
    const char *key = "mpi_hw_resource_type";
    EXPECT(size_of_split(WORLD, MPI_COMM_TYPE_HW_GUIDED, info_with(key, node)) == 2);
    EXPECT(size_of_split(WORLD, MPI_COMM_TYPE_HW_GUIDED, info_with(key, "teapot")) == 0);
    EXPECT(size_of_split(WORLD, MPI_COMM_TYPE_HW_GUIDED, MPI_INFO_NULL) == 0);
    EXPECT(size_of_split(WORLD, MPI_COMM_TYPE_HW_UNGUIDED, info) == 2 &&
           has_value(info, key, node));
    EXPECT(size_of_split(MPI_COMM_SELF, MPI_COMM_TYPE_HW_UNGUIDED, MPI_INFO_NULL) == 0);
    info = info_with("mpi_pset_name", "mpi://WORLD");
    EXPECT(size_of_split(WORLD, MPI_COMM_TYPE_RESOURCE_GUIDED, info) == 4);
}

static void send_nothing_of_no_type(void)
{
    MPI_Sendrecv(NULL, 0, MPI_DATATYPE_NULL, 0, 0, NULL, 0, MPI_INT, 0, 0, WORLD,
                 MPI_STATUS_IGNORE);
}

TEST(only_the_standard_asks_an_empty_message_for_a_datatype)
{
    assert_clean(run_ranks(1, send_nothing_of_no_type));
    assert_finding(run_ranks_with("SHMEMU_CHECK", "1", 1, send_nothing_of_no_type), "bad-argument",
                   "the datatype is MPI_DATATYPE_NULL");
}

static void note_comm(MPI_Comm *comm, int *code, ...)
{
    (void)code;
    value = *comm == WORLD ? 1 : 2;
}

PORTABLE_TEST(an_error_with_no_object_goes_to_self_once_that_has_a_handler, 1)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(note_comm, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    EXPECT(MPI_Type_size(MPI_DATATYPE_NULL, &size) == MPI_ERR_TYPE && value == 1);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    EXPECT(MPI_Type_size(MPI_DATATYPE_NULL, &size) == MPI_ERR_TYPE && value == 2);
    EXPECT(MPI_Comm_set_errhandler(WORLD, MPI_ERRHANDLER_NULL) == MPI_ERR_ERRHANDLER && value == 1);
}

FINDING_TEST(an_aborting_handler_explains_the_error, 1, "bad-pe", "the root is rank 3")
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ABORT);
    MPI_Bcast(&value, 1, MPI_INT, 3, WORLD);
}

PORTABLE_TEST(errors_are_removed_from_the_string_up, 1)
{
    int class, code;
    return_errors();
    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_string(code, "out of tea");
    EXPECT(MPI_Remove_error_class(class) && MPI_Remove_error_code(code));
    EXPECT(!MPI_Remove_error_string(code) && MPI_Remove_error_class(code));
    EXPECT(!MPI_Remove_error_code(code) && !MPI_Remove_error_class(class));
    EXPECT(MPI_Error_class(code, &value) == MPI_ERR_ARG && MPI_Remove_error_class(MPI_ERR_IO));
    MPI_Add_error_class(&value);
    EXPECT(value == class);
}

PORTABLE_TEST(pairs_and_null_handles_have_names, 1)
{
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Datatype pair;
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &pair);
    EXPECT(pair == MPI_DOUBLE_INT);
    MPI_Type_get_value_index(MPI_INT, MPI_DOUBLE, &pair);
    MPI_Type_get_name(pair, name, &value);
    EXPECT(strcmp(name, "MPI_DATATYPE_NULL") == 0);
    MPI_Comm_get_name(MPI_COMM_NULL, name, &value);
    EXPECT(strcmp(name, "MPI_COMM_NULL") == 0);
}

RANKS_TEST(the_tool_interface_is_empty, 2)
{
    MPI_T_pvar_session session, stale;
    EXPECT(MPI_T_cvar_get_num(&value) == MPI_T_ERR_NOT_INITIALIZED);
    EXPECT(!MPI_T_init_thread(MPI_THREAD_FUNNELED, &value) && value == MPI_THREAD_FUNNELED);
    EXPECT(!MPI_T_cvar_get_num(&value) && value == 0);
    EXPECT(MPI_T_cvar_get_index("tea", &value) == MPI_T_ERR_INVALID_NAME);
    EXPECT(MPI_T_category_get_num_events(0, &value) == MPI_T_ERR_INVALID_INDEX);
    EXPECT(!MPI_T_pvar_session_create(&session));
    EXPECT(!MPI_T_pvar_start(stale = session, MPI_T_PVAR_ALL_HANDLES));
    EXPECT(!MPI_T_pvar_session_free(&session) && session == MPI_T_PVAR_SESSION_NULL);
    EXPECT(MPI_T_pvar_stop(stale, MPI_T_PVAR_ALL_HANDLES) == MPI_T_ERR_INVALID_SESSION);
    EXPECT(!MPI_Error_class(MPI_T_ERR_INVALID, &value) && value == MPI_T_ERR_INVALID);
    EXPECT(!MPI_T_finalize() && MPI_T_finalize() == MPI_T_ERR_NOT_INITIALIZED);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(hints_are_given_and_not_inherited),
        CASE(false_assertions_are_found),
        CASE(memory_is_aligned_as_asked_and_only_ones_own_is_accessible),
        CASE(splits_follow_nodes_and_process_sets),
        CASE(only_the_standard_asks_an_empty_message_for_a_datatype),
        CASE(an_error_with_no_object_goes_to_self_once_that_has_a_handler),
        CASE(an_aborting_handler_explains_the_error),
        CASE(errors_are_removed_from_the_string_up),
        CASE(pairs_and_null_handles_have_names),
        CASE(the_tool_interface_is_empty),
    };
    return RUN_CASES(cases);
}
