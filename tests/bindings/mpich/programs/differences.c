/* What differs between binary interfaces, in valid MPI 4.0 that MPICH also runs. An argument
 * names a mistake to make first, or what MPICH would not run. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define EXPECT(condition) expect(condition, #condition)

/* From MPI 4.1, so Debian's library lacks it. */
#if MPI_VERSION == 4 && MPI_SUBVERSION == 0
__attribute__((weak)) int MPI_Status_get_error(const MPI_Status *status, int *error);
#endif

static int rank, size;

static void expect(int holds, const char *condition)
{
    if (holds)
        return;
    fprintf(stderr, "rank %d expected %s\n", rank, condition);
    MPI_Abort(WORLD, 1);
}

static void special_ranks(void)
{
    MPI_Status status = {.MPI_ERROR = 77};
    int count, before, after, translated[2];
    MPI_Recv(NULL, 0, MPI_INT, MPI_PROC_NULL, 3, WORLD, &status);
    EXPECT(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
    EXPECT(status.MPI_ERROR == 77);
    MPI_Status_set_cancelled(&status, 0);
    EXPECT(status.MPI_ERROR == 77 && status.MPI_SOURCE == MPI_PROC_NULL);
    MPI_Wait(&(MPI_Request){MPI_REQUEST_NULL}, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    EXPECT(status.MPI_SOURCE == MPI_ANY_SOURCE && count == 0);
    MPI_Comm line;
    MPI_Cart_create(MPI_COMM_SELF, 1, (int[]){1}, (int[]){0}, 0, &line);
    MPI_Cart_shift(line, 0, 1, &before, &after);
    MPI_Topo_test(line, &count);
    EXPECT(before == MPI_PROC_NULL && after == MPI_PROC_NULL && count == MPI_CART);
    MPI_Group group;
    MPI_Comm_group(line, &group);
    MPI_Group_translate_ranks(group, 2, (int[]){MPI_PROC_NULL, 0}, group, translated);
    EXPECT(translated[0] == MPI_PROC_NULL && translated[1] == 0);
    MPI_Group_free(&group);
    MPI_Comm_free(&line);
    EXPECT(group == MPI_GROUP_NULL && line == MPI_COMM_NULL);
}

/* MPICH 4.0 does not take these, and writes past the degree. */
static void null_neighbours(void)
{
    MPI_Comm ring;
    int next = (rank + 1) % size, sources[3] = {0, 0, -1}, destinations[3] = {0, 0, -2};
    MPI_Dist_graph_create_adjacent(WORLD, 2, (int[]){MPI_PROC_NULL, (rank + size - 1) % size},
                                   MPI_UNWEIGHTED, 2, (int[]){next, MPI_PROC_NULL}, MPI_UNWEIGHTED,
                                   MPI_INFO_NULL, 0, &ring);
    MPI_Dist_graph_neighbors(ring, 3, sources, MPI_UNWEIGHTED, 3, destinations, MPI_UNWEIGHTED);
    EXPECT(sources[0] == MPI_PROC_NULL && destinations[1] == MPI_PROC_NULL);
    EXPECT(destinations[0] == next && sources[2] == -1 && destinations[2] == -2);
    MPI_Comm_free(&ring);
}

static void error_of_status(void)
{
    int error;
    MPI_Status_get_error(&(MPI_Status){.MPI_ERROR = MPI_ERR_ROOT}, &error);
    EXPECT(error == MPI_ERR_ROOT);
}

static void long_arrays(void)
{
    enum { MANY = 200 };
    MPI_Request requests[MANY];
    MPI_Status statuses[MANY];
    int values[MANY], count;
    for (int tag = 0; tag < MANY; tag++)
        MPI_Irecv(&values[tag], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF,
                  &requests[tag]);
    for (int tag = 0; tag < MANY; tag++)
        MPI_Send(&tag, 1, MPI_INT, 0, tag, MPI_COMM_SELF);
    MPI_Waitall(MANY, requests, statuses);
    for (int tag = 0; tag < MANY; tag++) {
        MPI_Get_count(&statuses[tag], MPI_INT, &count);
        EXPECT(requests[tag] == MPI_REQUEST_NULL && statuses[tag].MPI_TAG == tag && count == 1);
    }
}

/* 19 is the standard ABI's number for the default. */
static void distribute(int argument, int elements)
{
    MPI_Datatype type, old;
    int integers[8], bytes;
    MPI_Type_create_darray(2, 0, 1, (int[]){30}, (int[]){MPI_DISTRIBUTE_CYCLIC}, &argument,
                           (int[]){2}, MPI_ORDER_FORTRAN, MPI_CHAR, &type);
    MPI_Type_size(type, &bytes);
    MPI_Type_get_contents(type, 8, 0, 1, integers, NULL, &old);
    EXPECT(bytes == elements && old == MPI_CHAR && integers[4] == MPI_DISTRIBUTE_CYCLIC);
    EXPECT(integers[5] == argument && integers[7] == MPI_ORDER_FORTRAN);
    MPI_Type_free(&type);
}

static void markers(void)
{
    MPI_Datatype type;
    MPI_Aint lower, extent;
    int bytes, values[7] = {0, 1, 2, 3, 4, 5, 6}, picked[2];
    MPI_Type_create_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){-4, 4, 8},
                           (MPI_Datatype[]){MPI_LB, MPI_INT, MPI_UB}, &type);
    MPI_Type_commit(&type);
    MPI_Type_get_extent(type, &lower, &extent);
    MPI_Type_size(type, &bytes);
    MPI_Sendrecv(values, 2, type, 0, 0, picked, 2, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    EXPECT(lower == -4 && extent == 12 && bytes == 4 && picked[0] == 1 && picked[1] == 4);
    MPI_Type_free(&type);
}

static int handled;

static void handle(MPI_Comm *comm, int *code, ...)
{
    EXPECT(*comm == WORLD);
    MPI_Error_class(*code, &handled);
}

static void errors(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(handle, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    int class, added, *last, flag;
    MPI_Error_class(MPI_Bcast(&flag, 1, MPI_INT, size, WORLD), &class);
    EXPECT(class == MPI_ERR_ROOT && handled == MPI_ERR_ROOT);
    MPI_Error_class(MPI_Send(NULL, 0, MPI_INT, -4, 0, WORLD), &class);
    EXPECT(class == MPI_ERR_RANK);
    MPI_Add_error_class(&added);
    MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &last, &flag);
    MPI_Comm_call_errhandler(WORLD, added);
    EXPECT(added > MPI_ERR_LASTCODE && *last >= added && handled == added);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
}

static int forget(MPI_Comm comm, int key, void *value, void *state)
{
    (void)key, (void)value;
    *(MPI_Comm *)state = comm;
    return MPI_SUCCESS;
}

static void attributes(void)
{
    int *value, flag, key;
    MPI_Comm_get_attr(WORLD, MPI_IO, &value, &flag);
    EXPECT(flag && *value == MPI_ANY_SOURCE);
    MPI_Comm_get_attr(WORLD, MPI_HOST, &value, &flag);
    EXPECT(!flag || *value == MPI_PROC_NULL);
    MPI_Comm forgotten, first, second;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, forget, &key, &forgotten);
    MPI_Comm_dup(WORLD, &first);
    MPI_Comm_set_attr(first, key, &rank);
    MPI_Comm_dup(first, &second);
    MPI_Comm_get_attr(second, key, &value, &flag);
    MPI_Comm_delete_attr(second, key);
    EXPECT(flag && value == &rank && forgotten == second);
    MPI_Comm_free(&first);
    MPI_Comm_free(&second);
    MPI_Comm_free_keyval(&key);
    EXPECT(key == MPI_KEYVAL_INVALID);
}

static int query(void *state, MPI_Status *status)
{
    (void)state;
    status->MPI_SOURCE = MPI_PROC_NULL;
    MPI_Status_set_cancelled(status, 1);
    return MPI_Status_set_elements_x(status, MPI_DOUBLE, 1LL << 33);
}

static int release(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int cancel(void *state, int is_complete)
{
    (void)state, (void)is_complete;
    return MPI_SUCCESS;
}

static void generalized_request(void)
{
    MPI_Request request;
    MPI_Status status;
    MPI_Fint in_fortran[MPI_F_STATUS_SIZE];
    MPI_Count count;
    int is_cancelled;
    MPI_Grequest_start(query, release, cancel, NULL, &request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
    MPI_Status_c2f(&status, in_fortran);
    MPI_Get_count_c(&status, MPI_DOUBLE, &count);
    MPI_Test_cancelled(&status, &is_cancelled);
    EXPECT(in_fortran[MPI_F_SOURCE] == MPI_PROC_NULL && count == 1LL << 33 && is_cancelled);
}

static void file_modes(void)
{
    const int asked =
        MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE | MPI_MODE_SEQUENTIAL;
    MPI_File file;
    int mode;
    EXPECT(MPI_File_open(WORLD, "sequential", asked, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    EXPECT(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native",
                             MPI_INFO_NULL) == MPI_SUCCESS);
    MPI_File_get_amode(MPI_File_f2c(MPI_File_c2f(file)), &mode);
    MPI_File_close(&file);
    EXPECT(mode == asked && file == MPI_FILE_NULL);
}

static void tools(void)
{
    int provided, count;
    EXPECT(MPI_T_cvar_get_num(&count) == MPI_T_ERR_NOT_INITIALIZED);
    MPI_T_init_thread(MPI_THREAD_FUNNELED, &provided);
    EXPECT(provided == MPI_THREAD_FUNNELED);
    EXPECT(MPI_T_cvar_get_index("none", &count) == MPI_T_ERR_INVALID_NAME);
    MPI_T_finalize();
}

static void do_besides(const char *which)
{
    if (strcmp(which, "neighbours") == 0)
        null_neighbours();
    if (strcmp(which, "status") == 0)
        error_of_status();
    if (strcmp(which, "rank") == 0)
        MPI_Send(&rank, 1, MPI_INT, -4, 0, WORLD); /* rank */
    if (strcmp(which, "tag") == 0)
        MPI_Send(&rank, 1, MPI_INT, 0, -2, WORLD); /* tag */
    if (strcmp(which, "handle") == 0)
        MPI_Barrier((MPI_Comm)MPI_INT);
    if (strcmp(which, "deadlock") == 0)
        MPI_Recv(&rank, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE); /* deadlock */
#ifdef MPICH
    if (strcmp(which, "extension") == 0)
        MPIX_Comm_revoke(WORLD);
#endif
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    EXPECT(provided == MPI_THREAD_SERIALIZED || provided == MPI_THREAD_MULTIPLE);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    if (argc > 1)
        do_besides(argv[1]);
    special_ranks();
    long_arrays();
    distribute(MPI_DISTRIBUTE_DFLT_DARG, 15);
    distribute(19, MPI_DISTRIBUTE_DFLT_DARG == 19 ? 15 : 19);
    markers();
    errors();
    attributes();
    generalized_request();
    file_modes();
    tools();
    if (rank == 0)
        puts("ok");
    return MPI_Finalize();
}
