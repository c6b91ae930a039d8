/* Linked into Fortran programs, with --wrap, in front of libgfortran's routine that copies a
 * section back after a call. */
#include "bindings/fortran/copies.h"

void __real__gfortran_internal_unpack(void *section, const void *copy);
void __wrap__gfortran_internal_unpack(void *section, const void *copy);

void __wrap__gfortran_internal_unpack(void *section, const void *copy)
{
    shmemu_fortran_copy_ends(section, copy, __builtin_return_address(0));
    __real__gfortran_internal_unpack(section, copy);
}
