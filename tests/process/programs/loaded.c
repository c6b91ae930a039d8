/* Says that the loader has done its work, before shmemu begins its own, and runs its argument. */
#include <sys/wait.h>
#include <unistd.h>

static void announce(int argc, char **argv, char **environment)
{
    if (write(STDOUT_FILENO, "loaded\n", sizeof "loaded\n" - 1) < 0)
        _exit(1);
    if (argc > 1 && fork() == 0)
        execle("/bin/sh", "sh", "-c", argv[1], NULL, environment);
    wait(NULL);
}

__attribute__((section(".preinit_array"), used)) static __typeof__(&announce) const first =
    announce;

int main(void)
{
    return 0;
}
