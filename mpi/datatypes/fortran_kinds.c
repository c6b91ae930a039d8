/* The datatypes for Fortran's kinds of number, as gfortran has them: chosen by size, or by
 * precision and range. */
#include "mpi/datatypes/datatype.h"

#include <utlist.h>

/* In the order in which selected_real_kind and selected_int_kind try them. */
static const struct fortran_kind {
    int class, precision, range;
    MPI_Datatype datatype;
} kinds[] = {
    {MPI_TYPECLASS_INTEGER, 0, 2, MPI_INTEGER1},
    {MPI_TYPECLASS_INTEGER, 0, 4, MPI_INTEGER2},
    {MPI_TYPECLASS_INTEGER, 0, 9, MPI_INTEGER4},
    {MPI_TYPECLASS_INTEGER, 0, 18, MPI_INTEGER8},
    {MPI_TYPECLASS_INTEGER, 0, 38, MPI_INTEGER16},
    /* No precision selects these, since gfortran has none so small. */
    {MPI_TYPECLASS_REAL, INT_MIN, INT_MIN, MPI_REAL2},
    {MPI_TYPECLASS_COMPLEX, INT_MIN, INT_MIN, MPI_COMPLEX4},
    {MPI_TYPECLASS_REAL, 6, 37, MPI_REAL4},
    {MPI_TYPECLASS_COMPLEX, 6, 37, MPI_COMPLEX8},
    {MPI_TYPECLASS_REAL, 15, 307, MPI_REAL8},
    {MPI_TYPECLASS_COMPLEX, 15, 307, MPI_COMPLEX16},
#if LDBL_MANT_DIG == 64
    {MPI_TYPECLASS_REAL, 18, 4931, MPI_LONG_DOUBLE},
    {MPI_TYPECLASS_COMPLEX, 18, 4931, MPI_C_LONG_DOUBLE_COMPLEX},
#endif
    {MPI_TYPECLASS_REAL, 33, 4931, MPI_REAL16},
    {MPI_TYPECLASS_COMPLEX, 33, 4931, MPI_COMPLEX32},
};

/* From the last, since x86's extended precision takes as many bytes as REAL*16. */
ROUTINE(MPI_Type_match_size, int typeclass, int size, MPI_Datatype *datatype)
{
    struct entry *entry = ENTER();
    if (!require_pointer(entry, datatype, "result"))
        return entry->error;
    for (size_t index = COUNT_OF(kinds); index--;)
        if (kinds[index].class == typeclass &&
            predefined_datatype(kinds[index].datatype)->size == (size_t)size) {
            *datatype = kinds[index].datatype;
            return MPI_SUCCESS;
        }
    return reject(entry, MPI_ERR_ARG, "no datatype of that class has %d bytes", size);
}

/* A predefined type under a handle of its own, which remembers how it was asked for. */
struct kind_datatype {
    struct datatype type;
    int precision_and_range[2];
    struct kind_datatype *next;
};

static const struct datatype *select_kind(int class, int precision, int range)
{
    for (const struct fortran_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (kind->class == class && precision <= kind->precision && range <= kind->range)
            return predefined_datatype(kind->datatype);
    return NULL;
}

static struct kind_datatype *new_kind_datatype(const struct datatype *basic, int combiner,
                                               int precision, int range)
{
    struct kind_datatype *made = object_new(OBJECT_DATATYPE, sizeof *made, NULL);
    struct object object = made->type.object;
    *made = (struct kind_datatype){*basic, .precision_and_range = {precision, range}};
    made->type.object = object;
    bool is_integer = combiner == MPI_COMBINER_F90_INTEGER;
    made->type.recipe = (struct recipe){combiner, .integer_count = 2 - is_integer,
                                        .integers = made->precision_and_range + is_integer};
    return made;
}

static int give_kind(struct entry *entry, int class, int combiner, int precision, int range,
                     MPI_Datatype *result)
{
    const struct datatype *basic = select_kind(class, precision, range);
    if (precision == MPI_UNDEFINED && range == MPI_UNDEFINED)
        return reject(entry, MPI_ERR_ARG, "neither a precision nor a range is given");
    if (!basic)
        return reject(entry, MPI_ERR_ARG, "no kind of number has that precision and range");
    if (!require_pointer(entry, result, "new datatype"))
        return entry->error;
    struct kind_datatype *known;
    pthread_mutex_lock(&entry->pe->lock);
    LL_FOREACH(entry->pe->kind_datatypes, known)
        if (known->type.recipe.combiner == combiner && known->precision_and_range[0] == precision &&
            known->precision_and_range[1] == range)
            break;
    if (!known) {
        known = new_kind_datatype(basic, combiner, precision, range);
        LL_PREPEND(entry->pe->kind_datatypes, known);
    }
    pthread_mutex_unlock(&entry->pe->lock);
    *result = known->type.object.handle;
    return MPI_SUCCESS;
}

ROUTINE(MPI_Type_create_f90_integer, int r, MPI_Datatype *newtype)
{
    return give_kind(ENTER(), MPI_TYPECLASS_INTEGER, MPI_COMBINER_F90_INTEGER, MPI_UNDEFINED, r,
                     newtype);
}

ROUTINE(MPI_Type_create_f90_real, int p, int r, MPI_Datatype *newtype)
{
    return give_kind(ENTER(), MPI_TYPECLASS_REAL, MPI_COMBINER_F90_REAL, p, r, newtype);
}

ROUTINE(MPI_Type_create_f90_complex, int p, int r, MPI_Datatype *newtype)
{
    return give_kind(ENTER(), MPI_TYPECLASS_COMPLEX, MPI_COMBINER_F90_COMPLEX, p, r, newtype);
}
