/* Modes, pointers, representations and errors. */
#include "tests/mpi/files/scratch_file.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#define IGNORE MPI_STATUS_IGNORE

static int try_open(const char *name, int mode)
{
    MPI_File file;
    int error = MPI_File_open(WORLD, name, mode, MPI_INFO_NULL, &file);
    EXPECT(error ? file == MPI_FILE_NULL : MPI_File_close(&file) == MPI_SUCCESS);
    return error;
}

PORTABLE_TEST(opening_succeeds_or_fails_for_all, 3)
{
    int exclusive = MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL, mode;
    EXPECT(try_open(scratch_path(), MPI_MODE_RDWR) == MPI_ERR_NO_SUCH_FILE);
    EXPECT(try_open(scratch_path(), MPI_MODE_RDONLY | MPI_MODE_CREATE) == MPI_ERR_AMODE);
    EXPECT(try_open(scratch_path(), MPI_MODE_CREATE) == MPI_ERR_AMODE);
    EXPECT(try_open(scratch_folder(), MPI_MODE_RDONLY) == MPI_ERR_BAD_FILE);
    EXPECT(try_open(scratch_path(), exclusive) == MPI_SUCCESS);
    EXPECT(try_open(scratch_path(), exclusive) == MPI_ERR_FILE_EXISTS);
    EXPECT(try_open(rank == 1 ? "" : scratch_path(), MPI_MODE_RDONLY) == MPI_ERR_NO_SUCH_FILE);

    MPI_Offset own, shared;
    MPI_File file = open_scratch(WORLD, MPI_MODE_WRONLY);
    MPI_File_preallocate(file, 12);
    MPI_File_preallocate(file, 5);
    EXPECT(MPI_File_read(file, &mode, 1, MPI_INT, IGNORE) == MPI_ERR_ACCESS);
    MPI_File_close(&file);
    file = open_scratch(WORLD, TEMPORARY | MPI_MODE_APPEND);
    MPI_File_get_amode(MPI_File_f2c(MPI_File_c2f(file)), &mode);
    MPI_File_get_position(file, &own);
    MPI_File_get_position_shared(file, &shared);
    EXPECT(mode == (TEMPORARY | MPI_MODE_APPEND) && own == 12 && shared == 12);
    EXPECT(MPI_File_seek(file, -13, MPI_SEEK_CUR) == MPI_ERR_ARG);
    EXPECT(MPI_File_write_at(file, INT64_MAX, &mode, 1, MPI_INT, IGNORE) == MPI_ERR_ARG);
    EXPECT(MPI_File_write_all_end(file, &mode, IGNORE) == MPI_ERR_IO);
    MPI_File_close(&file);
    EXPECT(MPI_File_delete(scratch_path(), MPI_INFO_NULL) == MPI_ERR_NO_SUCH_FILE);
    MPI_Barrier(WORLD);
}

PORTABLE_TEST(the_shared_pointer_gives_each_write_its_own_place, 3)
{
    int own[3] = {rank, rank, rank}, all[12], ranks_seen = 0;
    MPI_Request request;
    MPI_File file = open_scratch(WORLD, TEMPORARY);
    set_view(file, 3, MPI_INT, MPI_INT, "native");
    MPI_File_write_ordered_begin(file, own, rank + 1, MPI_INT);
    MPI_File_write_ordered_end(file, own, IGNORE);
    MPI_File_iwrite_shared(file, own, 2, MPI_INT, &request);
    MPI_Wait(&request, IGNORE);
    sync_barrier_sync(file);
    MPI_File_read_at(file, 0, all, 12, MPI_INT, IGNORE);
    EXPECT(memcmp(all, (int[]){0, 1, 1, 2, 2, 2}, 6 * sizeof *all) == 0);
    for (int index = 6; index < 12; index += 2)
        ranks_seen |= (all[index] == all[index + 1]) << all[index];
    EXPECT(ranks_seen == 7);
    MPI_File_seek_shared(file, -10, MPI_SEEK_END);
    MPI_File_read_ordered(file, own, 1, MPI_INT, IGNORE);
    EXPECT(own[0] == (rank ? 2 : 1));
    MPI_File_close(&file);
}

PORTABLE_TEST(atomic_mode_shows_all_of_a_write_or_none, 3)
{
    int values[32];
    MPI_File file = open_scratch(WORLD, TEMPORARY);
    set_view(file, 0, MPI_INT, spaced(MPI_INT, 8), "native");
    MPI_File_set_atomicity(file, true);
    for (int lap = 0; lap < 20; lap++) {
        for (int index = 0; index < 32; index++)
            values[index] = lap * size + rank;
        (lap % 5 ? MPI_File_write_at : MPI_File_write_at_all)(file, 0, values, 32, MPI_INT, IGNORE);
        MPI_File_read_at(file, 0, values, 32, MPI_INT, IGNORE);
        EXPECT(memcmp(values, values + 1, 31 * sizeof *values) == 0);
    }
    MPI_File_close(&file);
}

static MPI_Aint extent_in(MPI_File file, MPI_Datatype type)
{
    MPI_Aint extent;
    MPI_File_get_type_extent(file, type, &extent);
    MPI_Type_free(&type);
    return extent;
}

PORTABLE_TEST(external32_scales_what_counts_in_extents, 1)
{
    MPI_Datatype type;
    MPI_File file = open_scratch(WORLD, TEMPORARY);
    MPI_Type_vector(2, 1, 2, MPI_LONG, &type);
    set_view(file, 0, MPI_LONG, type, "external32");
    MPI_Type_create_hvector_c(2, 1, 16, MPI_LONG, &type);
    EXPECT(extent_in(file, type) == 20);
    MPI_Type_create_subarray(2, (int[]){3, 5}, (int[]){1, 2}, (int[]){1, 1}, MPI_ORDER_C, MPI_LONG,
                             &type);
    EXPECT(extent_in(file, type) == 60);
    MPI_Type_create_darray(2, 1, 1, (int[]){6}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){1},
                           (int[]){2}, MPI_ORDER_C, MPI_LONG, &type);
    EXPECT(extent_in(file, type) == 24);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &type);
    EXPECT(extent_in(file, type) == 9);

    long back[3] = {0, 0, 7};
    unsigned char bytes[12];
    MPI_Status status;
    MPI_File_write(file, (long[]){258, -2}, 2, MPI_LONG, IGNORE);
    MPI_File_read_at(file, 0, back, 3, MPI_LONG, &status);
    EXPECT(count_in(&status, MPI_LONG) == 2 && back[0] == 258 && back[1] == -2 && back[2] == 7);
    set_view(file, 0, MPI_BYTE, MPI_BYTE, "native");
    MPI_File_read(file, bytes, sizeof bytes, MPI_BYTE, IGNORE);
    EXPECT(memcmp(bytes, "\0\0\1\2\0\0\0\0\xff\xff\xff\xfe", sizeof bytes) == 0);
    MPI_File_close(&file);
}

static int digit_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    (void)state;
    *extent = 1;
    return type == MPI_INT ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int read_digits(void *values, MPI_Datatype type, int count, void *digits, MPI_Offset first,
                       void *state)
{
    (void)type, (void)state;
    for (int index = 0; index < count; index++)
        ((int *)values)[first + index] = ((char *)digits)[index] - '0';
    return MPI_SUCCESS;
}

static int write_digits(void *values, MPI_Datatype type, int count, void *digits, MPI_Offset first,
                        void *state)
{
    (void)type, (void)state;
    for (int index = 0; index < count; index++)
        ((char *)digits)[index] = (char)('0' + ((int *)values)[first + index]);
    return ((int *)values)[first] > 9;
}

PORTABLE_TEST(a_program_may_have_its_own_representation, 2)
{
    char text[MPI_MAX_DATAREP_STRING] = "";
    int values[2] = {rank, rank + 5};
    EXPECT(!MPI_Register_datarep("digits", read_digits, write_digits, digit_extent, NULL));
    EXPECT(MPI_Register_datarep("digits", NULL, NULL, digit_extent, NULL) == MPI_ERR_DUP_DATAREP);
    MPI_File file = open_scratch(WORLD, TEMPORARY);
    EXPECT(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "roman", MPI_INFO_NULL) ==
           MPI_ERR_UNSUPPORTED_DATAREP);
    set_view(file, rank, MPI_INT, spaced(MPI_INT, 2), "digits");
    EXPECT(MPI_File_write(file, (int[]){10}, 1, MPI_INT, IGNORE) == MPI_ERR_CONVERSION);
    MPI_File_write_all(file, values, 2, MPI_INT, IGNORE);
    MPI_File_read_at_all(file, 1, values, 1, MPI_INT, IGNORE);
    EXPECT(values[0] == rank + 5);
    MPI_Offset displacement;
    MPI_Datatype etype, filetype;
    MPI_File_get_view(file, &displacement, &etype, &filetype, text);
    EXPECT(displacement == rank && etype == MPI_INT && strcmp(text, "digits") == 0);
    EXPECT(extent_in(file, filetype) == 2);
    sync_barrier_sync(file);
    set_view(file, 0, MPI_CHAR, MPI_CHAR, "native");
    MPI_File_read(file, text, 4, MPI_CHAR, IGNORE);
    EXPECT(memcmp(text, "0156", 4) == 0);
    MPI_File_close(&file);
}

PORTABLE_TEST(a_full_disk_is_an_error_in_every_form, 2)
{
    int values[8] = {0};
    MPI_File file;
    MPI_Request request;
    MPI_Status status;
    MPI_File_open(WORLD, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    set_view(file, 4 * (MPI_Offset)rank, MPI_INT, spaced(MPI_INT, 8), "native");
    EXPECT(MPI_File_write(file, values, 8, MPI_INT, &status) == MPI_ERR_NO_SPACE);
    EXPECT(MPI_File_write_all(file, values, 8, MPI_INT, &status) == MPI_ERR_NO_SPACE);
    EXPECT(count_in(&status, MPI_INT) == 0);
    EXPECT(MPI_File_write_ordered(file, values, 8, MPI_INT, &status) == MPI_ERR_NO_SPACE);
    MPI_File_iwrite(file, values, 8, MPI_INT, &request);
    EXPECT(MPI_Wait(&request, &status) == MPI_ERR_NO_SPACE);
    MPI_File_iwrite_all(file, values, 8, MPI_INT, &request);
    EXPECT(MPI_Waitall(1, &request, &status) == MPI_ERR_IN_STATUS);
    EXPECT(status.MPI_ERROR == MPI_ERR_NO_SPACE);
    MPI_File_close(&file);
}

static void write_past_the_limit(void)
{
    int values[2048] = {0};
    MPI_Status status;
    MPI_File file = open_scratch(WORLD, TEMPORARY);
    set_view(file, 4 * (MPI_Offset)rank, MPI_INT, spaced(MPI_INT, 8), "native");
    EXPECT(MPI_File_write_all(file, values, 2048, MPI_INT, &status) == MPI_ERR_IO);
    EXPECT(count_in(&status, MPI_INT) == 1024 - rank);
    MPI_File_close(&file);
}

TEST(a_short_write_is_an_error_and_is_counted)
{
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){8188, before.rlim_max});
    struct result result = run_ranks(2, write_past_the_limit);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_clean(result);
}

FINDING_TEST(a_fatal_handler_names_the_file, 1, "mpi-error", "data é': No such file")
{
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    open_scratch(WORLD, MPI_MODE_RDONLY);
}

FINDING_TEST(modes_must_agree, 2, "collective-mismatch", "with MPI_MODE_WRONLY | MPI_MODE_CREATE")
{
    open_scratch(WORLD, rank ? MPI_MODE_RDONLY : MPI_MODE_WRONLY | MPI_MODE_CREATE);
}

RANKS_TEST(a_handler_takes_a_disagreement, 2)
{
    MPI_File file = open_scratch(WORLD, TEMPORARY);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    EXPECT(MPI_File_set_size(file, rank) == MPI_ERR_NOT_SAME);
    MPI_File_close(&file);
}

FINDING_TEST(a_write_does_not_match_a_close, 2, "collective-mismatch", "MPI_File_write_all")
{
    MPI_File file = open_scratch(WORLD, TEMPORARY);
    if (rank)
        MPI_File_write_all(file, &rank, 1, MPI_INT, IGNORE);
    MPI_File_close(&file);
}

FINDING_TEST(an_absent_rank_is_a_deadlock, 2, "deadlock", "waits in MPI_File_read_all for PE 0")
{
    MPI_File file = open_scratch(WORLD, TEMPORARY);
    if (rank)
        MPI_File_read_all(file, NULL, 0, MPI_INT, IGNORE);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(opening_succeeds_or_fails_for_all),
        CASE(the_shared_pointer_gives_each_write_its_own_place),
        CASE(atomic_mode_shows_all_of_a_write_or_none),
        CASE(external32_scales_what_counts_in_extents),
        CASE(a_program_may_have_its_own_representation),
        CASE(a_full_disk_is_an_error_in_every_form),
        CASE(a_short_write_is_an_error_and_is_counted),
        CASE(a_fatal_handler_names_the_file),
        CASE(modes_must_agree),
        CASE(a_handler_takes_a_disagreement),
        CASE(a_write_does_not_match_a_close),
        CASE(an_absent_rank_is_a_deadlock),
    };
    return RUN_CASES(cases);
}
