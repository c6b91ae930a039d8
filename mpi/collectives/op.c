#include "mpi/collectives/op.h"

#include "mpi/collectives/kernels.h"
#include "mpi/datatypes/buffer_rules.h"
#include "mpi/datatypes/data.h"
#include "mpi/errors.h"
#include "mpi/handle_numbers.h"
#include "mpi/rules.h"

#include <sys/param.h>

struct user_op {
    struct object object;
    enum user_function_form form;
    union user_function function;
    bool is_commutative;
};

enum {
    ORDERED = FAMILY_INTEGER | FAMILY_FLOATING,
    NUMBERS = ORDERED | FAMILY_COMPLEX,
    TRUTHS = FAMILY_INTEGER | FAMILY_LOGICAL,
    BITS = FAMILY_INTEGER | FAMILY_BYTE,
};

#define OP(handle, combiner, families)                \
    {                                                 \
        handle, #handle, COMBINE_##combiner, families \
    }

static const struct predefined_op {
    MPI_Op handle;
    const char *name;
    enum combiner combiner;
    unsigned families;
} predefined_ops[] = {
    OP(MPI_SUM, SUM, NUMBERS),
    OP(MPI_MAX, MAX, ORDERED),
    OP(MPI_MIN, MIN, ORDERED),
    OP(MPI_PROD, PRODUCT, NUMBERS),
    OP(MPI_LAND, LOGICAL_AND, TRUTHS),
    OP(MPI_LOR, LOGICAL_OR, TRUTHS),
    OP(MPI_LXOR, LOGICAL_XOR, TRUTHS),
    OP(MPI_BAND, BIT_AND, BITS),
    OP(MPI_BOR, BIT_OR, BITS),
    OP(MPI_BXOR, BIT_XOR, BITS),
    OP(MPI_MINLOC, MIN_LOCATION, FAMILY_PAIR),
    OP(MPI_MAXLOC, MAX_LOCATION, FAMILY_PAIR),
    OP(MPI_REPLACE, NONE, FAMILY_NONE),
    OP(MPI_NO_OP, NONE, FAMILY_NONE),
};

static const struct predefined_op *find_predefined(MPI_Op handle)
{
    for (size_t index = 0; index < COUNT_OF(predefined_ops); index++)
        if (predefined_ops[index].handle == handle)
            return &predefined_ops[index];
    return NULL;
}

struct reducer reducer_of(struct entry *entry, MPI_Op handle, const struct datatype *type)
{
    MPI_Datatype datatype = type->object.handle;
    const struct predefined_op *op = find_predefined(handle);
    if (!op) {
        const struct user_op *own = object_of(entry, OBJECT_OP, handle);
        if (own)
            return (struct reducer){COMBINE_NONE, own->form, NULL, own->function, datatype};
    } else if (!op->families) {
        reject(entry, MPI_ERR_OP, "%s is only for accumulating into windows", op->name);
    } else if (!(op->families & type->family)) {
        reject(entry, MPI_ERR_OP, "%s does not apply to %s", op->name,
               type->name ? type->name : "a derived datatype");
    } else {
        return (struct reducer){op->combiner, .kernel = kernel_for(op->combiner, type),
                                .datatype = datatype};
    }
    return (struct reducer){.datatype = datatype};
}

void reducer_apply(const struct reducer *reducer, const void *left, void *right, size_t count)
{
    if (reducer->kernel) {
        reducer->kernel(right, left, right, count);
        return;
    }
    observe_notice((struct op){.kind = OP_COMBINER_CALLED});
    MPI_Datatype datatype =
        handle_for_callback(reducer->datatype, reducer->form & TAKES_NUMBERED_HANDLE);
    if (reducer->form & TAKES_COUNT)
        reducer->function.with_count((void *)left, right, &(MPI_Count){(MPI_Count)count},
                                     &datatype);
    else
        reducer->function.with_int((void *)left, right, &(int){(int)count}, &datatype);
    observe_notice((struct op){.kind = OP_COMBINER_RETURNED});
}

static int create_op(struct entry *entry, enum user_function_form form,
                     union user_function function, int commute, MPI_Op *op)
{
    if (!function.with_int)
        reject(entry, MPI_ERR_ARG, "the function is null");
    if (!require_pointer(entry, op, "result"))
        return entry->error;
    struct user_op *own = object_new(OBJECT_OP, sizeof *own, NULL);
    own->object.made_by = entry->call;
    own->form = form;
    own->function = function;
    own->is_commutative = commute;
    *op = own->object.handle;
    return MPI_SUCCESS;
}

ROUTINE(MPI_Op_create, MPI_User_function *user_fn, int commute, MPI_Op *op)
{
    return create_op(ENTER(), TAKES_INT, (union user_function){.with_int = user_fn}, commute, op);
}

ROUTINE(MPI_Op_create_c, MPI_User_function_c *user_fn, int commute, MPI_Op *op)
{
    return create_op(ENTER(), TAKES_COUNT, (union user_function){.with_count = user_fn}, commute,
                     op);
}

void op_set_fortran(struct mpi_pe *pe, MPI_Op handle)
{
    struct user_op *own = handle_find(&pe->tables[OBJECT_OP], (uintptr_t)handle);
    own->form |= TAKES_NUMBERED_HANDLE;
}

ROUTINE(MPI_Op_commutative, MPI_Op op, int *commute)
{
    struct entry *entry = ENTER();
    const struct predefined_op *predefined = find_predefined(op);
    if (predefined)
        return give_int(entry, commute, predefined->combiner != COMBINE_NONE);
    const struct user_op *own = object_of(entry, OBJECT_OP, op);
    return give_int(entry, commute, own && own->is_commutative);
}

ROUTINE(MPI_Op_free, MPI_Op *op)
{
    struct entry *entry = ENTER();
    if (!require_pointer(entry, op, "operation"))
        return entry->error;
    const struct predefined_op *predefined = find_predefined(*op);
    if (predefined)
        return reject(entry, MPI_ERR_OP, "%s is predefined, and cannot be freed", predefined->name);
    struct user_op *own = object_of(entry, OBJECT_OP, *op);
    if (own) {
        object_take_back(own);
        *op = MPI_OP_NULL;
    }
    return entry->error;
}

ROUTINE(MPI_Reduce_local, const void *inbuf, void *inoutbuf, MPI_Count count, MPI_Datatype datatype,
        MPI_Op op)
{
    struct entry *entry = ENTER();
    struct data in = data_of(entry, inbuf, count, datatype);
    struct data inout = data_of(entry, inoutbuf, count, datatype);
    struct reducer reducer = reducer_of(entry, op, inout.type);
    check_local_data(entry, "input buffer", in, false);
    check_local_data(entry, "output buffer", inout, true);
    if (count && inbuf == inoutbuf &&
        (local_reductions_need_two_buffers() ||
         !comm_errors_are_fatal(comm_for_other_errors(entry->pe))))
        reject_leniently(entry, MPI_ERR_BUFFER, "the two buffers are the same");
    for (MPI_Count first = 0, piece; !entry->error && first < count; first += piece) {
        piece = MIN(count - first, INT_MAX);
        reducer_apply(&reducer, data_slice(&in, first, 0).buffer,
                      data_slice(&inout, first, 0).buffer, (size_t)piece);
    }
    return entry->error;
}
