/* What MPI 5.0 lets a program ask about the standard binary interface. */
#include "mpi/info.h"

/* mpi.h has no macros for these, since programs take MPI_ABI_VERSION to mean the header of MPI 5.0,
 * which lacks MPI_Status_c2f and its like. */
enum { ABI_VERSION = 1, ABI_SUBVERSION = 0 };

ROUTINE(MPI_Abi_get_version, int *abi_major, int *abi_minor)
{
    struct entry *entry = ENTER_ANY_TIME();
    give_int(entry, abi_major, this_pe->foreign_abi ? -1 : ABI_VERSION);
    return give_int(entry, abi_minor, this_pe->foreign_abi ? -1 : ABI_SUBVERSION);
}

_Static_assert(sizeof(MPI_Aint) == 8 && sizeof(MPI_Count) == 8 && sizeof(MPI_Offset) == 8,
               "MPI_Abi_get_info says so");

ROUTINE(MPI_Abi_get_info, MPI_Info *info)
{
    static const struct hint sizes[] = {
        {"mpi_aint_size", "8"}, {"mpi_count_size", "8"}, {"mpi_offset_size", "8"}, {0}};
    return give_hints(ENTER_ANY_TIME(), info, sizes, NULL);
}

#define SUPPORTED(type, answer)            \
    {                                      \
        "mpi_" #type "_supported", #answer \
    }

ROUTINE(MPI_Abi_get_fortran_info, MPI_Info *info)
{
    static const struct hint gfortran[] = {
        {"mpi_logical_size", "4"},       {"mpi_integer_size", "4"},
        {"mpi_real_size", "4"},          {"mpi_double_precision_size", "8"},
        SUPPORTED(logical1, true),       SUPPORTED(logical2, true),
        SUPPORTED(logical4, true),       SUPPORTED(logical8, true),
        SUPPORTED(logical16, true),      SUPPORTED(integer1, true),
        SUPPORTED(integer2, true),       SUPPORTED(integer4, true),
        SUPPORTED(integer8, true),       SUPPORTED(integer16, true),
        SUPPORTED(real2, true),          SUPPORTED(real4, true),
        SUPPORTED(real8, true),          SUPPORTED(real16, true),
        SUPPORTED(complex4, true),       SUPPORTED(complex8, true),
        SUPPORTED(complex16, true),      SUPPORTED(complex32, true),
        SUPPORTED(double_complex, true), {0}};
    return give_hints(ENTER_ANY_TIME(), info, gfortran, NULL);
}

ROUTINE(MPI_Abi_get_fortran_booleans, int logical_size, void *logical_true, void *logical_false,
        int *is_set)
{
    struct entry *entry = ENTER_ANY_TIME();
    if (logical_size < 1 || logical_size > 16 || logical_size & (logical_size - 1))
        return reject(entry, MPI_ERR_ARG, "no logical has %d bytes", logical_size);
    if (!require_pointer(entry, logical_true, "true value") ||
        !require_pointer(entry, logical_false, "false value"))
        return entry->error;
    memset(logical_false, 0, (size_t)logical_size);
    *(char *)memset(logical_true, 0, (size_t)logical_size) = 1;
    return give_int(entry, is_set, true);
}

/* A Fortran binding calls these two at its start, and learns from the code that the library has one
 * already. That is no mistake, so no handler hears of it. */
ROUTINE(MPI_Abi_set_fortran_info, MPI_Info info)
{
    struct entry *entry = ENTER_ANY_TIME();
    hints_of(entry, info);
    return entry->error ? entry->error : MPI_ERR_ABI;
}

ROUTINE(MPI_Abi_set_fortran_booleans, int logical_size, void *logical_true, void *logical_false)
{
    (void)logical_size, (void)logical_true, (void)logical_false;
    return MPI_ERR_ABI;
}
