#include "core/output/handover.h"

#include "core/memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NAME "shmemu-handover"

int handover_file_new(void)
{
    int first = memfd_create(NAME, MFD_CLOEXEC);
    if (first < 0)
        return first;
    /* Not in the place of a standard stream that came closed. */
    int file = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(first);
    return file;
}

char *handover_file_path(int file)
{
    /* Not getpid, since /proc may belong to an outer namespace. */
    char process[sizeof "2147483647"] = "";
    (void)!readlink("/proc/self", process, sizeof process - 1);
    return format_text("/proc/%s/fd/%d", process, file);
}

/* Its maker may be gone, and another process have its number. */
int handover_file_open(const char *path, int flags)
{
    static const char wanted[] = "/memfd:" NAME;
    char target[sizeof wanted] = "";
    if (!path || readlink(path, target, sizeof target - 1) < 0 || strcmp(target, wanted) != 0)
        return -1;
    return open(path, flags | O_CLOEXEC);
}
