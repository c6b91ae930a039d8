/* Each PE is an interpreter, which runs the first argument. */
#include <Python.h>
#include <shmem.h>

int main(int argc, char **argv)
{
    shmem_init();
    Py_Initialize();
    int failed = argc < 2 || PyRun_SimpleString(argv[1]) != 0;
    failed |= Py_FinalizeEx() != 0;
    shmem_finalize();
    return failed;
}
