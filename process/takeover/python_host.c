/* Runs in place of a Python that is linked at a fixed address, as Debian's is, and so cannot be
 * copied. The launcher preloads that Python's library, and passes its argv[0], from which Python
 * finds its own files and its virtual environment. */
#include "core/status.h"

#include <stdio.h>

int Py_BytesMain(int argc, char **argv) __attribute__((weak));

int main(int argc, char **argv)
{
    if (Py_BytesMain)
        return Py_BytesMain(argc, argv);
    fputs("shmemu: Python's library could not be loaded\n", stderr);
    return STATUS_REFUSED;
}
