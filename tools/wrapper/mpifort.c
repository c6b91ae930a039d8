#include "tools/wrapper/wrapper.h"

int main(int argc, char **argv)
{
    (void)argc;
    wrap_compiler(&(struct language){"SHMEMU_FC", "MPICH_FC", "gfortran", .is_fortran = true},
                  argv);
}
