/* Takes the place of a cross-compiled program; see cross-compile. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifndef PROGRAM
#define PROGRAM "a.out.aarch64"
#endif

int main(int argc, char **argv)
{
    char *words[argc + 4];
    memcpy(words, (char *[]){"qemu-aarch64", "-0", argv[0], PROGRAM}, 4 * sizeof *words);
    memcpy(words + 4, argv + 1, (size_t)argc * sizeof *argv);
    execvp(words[0], words);
    perror(words[0]);
    return 127;
}
