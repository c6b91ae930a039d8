#include "tools/wrapper/wrapper.h"

int main(int argc, char **argv)
{
    (void)argc;
    wrap_compiler(&(struct language){"SHMEMU_CC", "MPICH_CC", "gcc", .is_cxx = false}, argv);
}
