#include "tools/wrapper/wrapper.h"

int main(int argc, char **argv)
{
    (void)argc;
    wrap_compiler(&(struct language){"SHMEMU_CXX", "MPICH_CXX", "g++", .is_cxx = true}, argv);
}
