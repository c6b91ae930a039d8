/* Datatypes, attributes, info keys, communicators, groups and windows. */
#include "workloads.h"

#include <mpi.h>
#include <stdio.h>

#define WORLD MPI_COMM_WORLD

/* Each level adds one element and a gap. The outermost type holds the only reference to the rest.
 */
static MPI_Datatype nested_type(int depth, MPI_Datatype every_other)
{
    MPI_Datatype type = MPI_INT, outer;
    for (int level = 0; level < depth; level++) {
        MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8L * level + 8},
                               (MPI_Datatype[]){type, level % 2 ? MPI_INT : every_other}, &outer);
        if (level)
            MPI_Type_free(&type);
        type = outer;
    }
    MPI_Type_commit(&type);
    return type;
}

static void use_and_free(MPI_Datatype type, int n)
{
    long *sent = ARRAY(long, n), *received = ARRAY(long, n);
    MPI_Status status;
    MPI_Sendrecv(sent, 1, type, !me, 0, received, 1, type, !me, 0, WORLD, &status);
    MPI_Status_set_elements(&status, type, n > 0);
    MPI_Get_elements(&status, type, &(int){0});
    MPI_Pack_external("external32", sent, 1, type, received, 8L * n + 8, &(MPI_Aint){0});
    if (n)
        MPI_Type_free(&type);
}

static void nested_types(int n)
{
    use_and_free(nested_type(n, MPI_FLOAT), n);
}

static void wide_type(int n)
{
    int *lengths = ARRAY(int, n);
    MPI_Aint *places = ARRAY(MPI_Aint, n);
    MPI_Datatype *members = ARRAY(MPI_Datatype, n), type;
    for (int i = 0; i < n; i++) {
        lengths[i] = 1;
        places[i] = 8L * i;
        members[i] = i % 2 ? MPI_INT : MPI_FLOAT;
    }
    MPI_Type_create_struct(n, lengths, places, members, &type);
    MPI_Type_commit(&type);
    use_and_free(type, n);
}

static void named_types(int n)
{
    MPI_Datatype *types = ARRAY(MPI_Datatype, n);
    for (int i = 0; i < n; i++) {
        MPI_Type_vector(2, 1, i + 2, MPI_INT, &types[i]);
        MPI_Type_set_name(types[i], "column");
        MPI_Type_c2f(types[i]);
    }
    for (int i = 0; i < n; i++)
        MPI_Type_free(&types[i]);
}

static void comm_attributes(int n)
{
    int *keys = ARRAY(int, n);
    MPI_Comm copy;
    for (int i = 0; i < n; i++) {
        MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keys[i], NULL);
        MPI_Comm_set_attr(WORLD, keys[i], keys);
    }
    MPI_Comm_dup(WORLD, &copy);
    for (int i = 0; i < n; i++)
        MPI_Comm_get_attr(copy, keys[i], &(void *){0}, &(int){0});
    MPI_Comm_free(&copy);
}

static void type_attributes(int n)
{
    MPI_Datatype copy;
    for (int i = 0, key; i < n; i++) {
        MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &key, NULL);
        MPI_Type_set_attr(MPI_INT, key, NULL);
    }
    MPI_Type_dup(MPI_INT, &copy);
    MPI_Type_free(&copy);
}

static void window_attributes(int n)
{
    MPI_Win window;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    for (int i = 0, key; i < n; i++) {
        MPI_Win_create_keyval(MPI_WIN_DUP_FN, MPI_WIN_NULL_DELETE_FN, &key, NULL);
        MPI_Win_set_attr(window, key, NULL);
    }
    MPI_Win_free(&window);
}

static void info_keys(int n)
{
    MPI_Info info, copy;
    char key[MPI_MAX_INFO_KEY];
    MPI_Info_create(&info);
    for (int i = 0; i < n; i++) {
        snprintf(key, sizeof key, "key%d", i);
        MPI_Info_set(info, key, "value");
    }
    MPI_Info_dup(info, &copy);
    for (int i = 0, count; MPI_Info_get_nkeys(copy, &count), i < count; i++) {
        MPI_Info_get_nthkey(copy, i, key);
        MPI_Info_delete(info, key);
    }
    MPI_Info_free(&info);
    MPI_Info_free(&copy);
}

static void error_codes(int n)
{
    for (int i = 0, code; i < n; i++) {
        MPI_Add_error_code(MPI_ERR_OTHER, &code);
        MPI_Add_error_string(code, "added");
    }
}

static void communicators(int n)
{
    MPI_Comm *comms = ARRAY(MPI_Comm, n);
    MPI_Request *requests = ARRAY(MPI_Request, n);
    for (int i = 0; i < n; i++)
        MPI_Comm_dup(WORLD, &comms[i]);
    for (int i = 0; i < n; i++)
        MPI_Ibarrier(comms[i], &requests[i]);
    MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < n; i++)
        MPI_Comm_free(&comms[i]);
}

static void groups(int n)
{
    MPI_Group *made = ARRAY(MPI_Group, n), all;
    MPI_Comm_group(WORLD, &all);
    for (int i = 0; i < n; i++)
        MPI_Group_incl(all, 1, (int[]){i % 2}, &made[i]);
    for (int i = 0; i < n; i++)
        MPI_Group_free(&made[i]);
}

static void windows(int n)
{
    MPI_Win *made = ARRAY(MPI_Win, n);
    for (int i = 0; i < n; i++) {
        MPI_Win_allocate(sizeof n, 1, MPI_INFO_NULL, WORLD, &(void *){0}, &made[i]);
        MPI_Win_lock(MPI_LOCK_SHARED, !me, 0, made[i]);
        MPI_Put(&n, 1, MPI_INT, !me, 0, 1, MPI_INT, made[i]);
        MPI_Win_unlock(!me, made[i]);
    }
    for (int i = 0; i < n; i++)
        MPI_Win_free(&made[i]);
}

static void attachments(int n)
{
    long *memory = ARRAY(long, n);
    MPI_Aint own, other;
    MPI_Win window;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    for (int i = 0; i < n; i++)
        MPI_Win_attach(window, &memory[i], sizeof n);
    MPI_Get_address(memory, &own);
    MPI_Sendrecv(&own, 1, MPI_AINT, !me, 0, &other, 1, MPI_AINT, !me, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Win_fence(0, window);
    for (int i = 0; i < n; i++)
        MPI_Put(&n, 1, MPI_INT, !me, other + 8L * i, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    for (int i = 0; i < n; i++)
        MPI_Win_detach(window, &memory[i]);
    MPI_Win_free(&window);
}

static void nested_accumulate(int n)
{
    long *operands = ARRAY(long, n), *sums = ARRAY(long, n);
    MPI_Datatype type = nested_type(n, MPI_INT);
    MPI_Win window;
    MPI_Win_create(sums, 8L * n + 8, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Accumulate(operands, 1, type, !me, 0, 1, type, MPI_SUM, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static void keep_right(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)left, (void)right, (void)count, (void)type;
}

static void operators(int n)
{
    MPI_Op *made = ARRAY(MPI_Op, n);
    for (int i = 0; i < n; i++) {
        MPI_Op_create(keep_right, 1, &made[i]);
        MPI_Allreduce(&i, &(int){0}, 1, MPI_INT, made[i], WORLD);
    }
    for (int i = 0; i < n; i++)
        MPI_Op_free(&made[i]);
}

static void topologies(int n)
{
    MPI_Comm *comms = ARRAY(MPI_Comm, n);
    for (int i = 0; i < n; i++) {
        MPI_Cart_create(WORLD, 1, &pes, (int[]){1}, 0, &comms[i]);
        MPI_Neighbor_allgather(&i, 1, MPI_INT, (int[2]){0}, 1, MPI_INT, comms[i]);
    }
    for (int i = 0; i < n; i++)
        MPI_Comm_free(&comms[i]);
}

/* Each has a request pending in one epoch, and then an epoch of its own. */
static void window_accesses(int n)
{
    MPI_Request *requests = ARRAY(MPI_Request, n);
    MPI_Win window;
    MPI_Win_allocate(4L * n + 4, 4, MPI_INFO_NULL, WORLD, &(void *){0}, &window);
    MPI_Win_lock_all(0, window);
    for (int i = 0; i < n; i++)
        MPI_Rput(&n, 1, MPI_INT, !me, i, 1, MPI_INT, window, &requests[i]);
    MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
    MPI_Win_unlock_all(window);
    MPI_Barrier(WORLD);
    for (int i = 0; i < n; i++) {
        MPI_Win_lock(i % 4 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 0, 0, window);
        MPI_Accumulate(&n, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window);
        MPI_Win_unlock(0, window);
    }
    MPI_Win_free(&window);
}

const struct workload mpi_object_workloads[] = {
    {"nested_types", nested_types, .usual_size = 2000},
    {"wide_type", wide_type, .usual_size = 10000},
    {"named_types", named_types, .usual_size = 1000},
    {"comm_attributes", comm_attributes, .usual_size = 3000},
    {"type_attributes", type_attributes, .usual_size = 3000},
    {"window_attributes", window_attributes, .usual_size = 3000},
    {"info_keys", info_keys, .usual_size = 1000},
    {"error_codes", error_codes, .usual_size = 1000},
    {"communicators", communicators, .usual_size = 1000},
    {"groups", groups, .usual_size = 10000},
    {"windows", windows, .usual_size = 1000},
    {"attachments", attachments, .usual_size = 2000},
    {"nested_accumulate", nested_accumulate, .usual_size = 2000},
    {"operators", operators, .usual_size = 3000},
    {"topologies", topologies, .usual_size = 1000},
    {"window_accesses", window_accesses, .usual_size = 3000},
    {0},
};
