#include "process/kernel/file_locks.h"

#include "core/memory.h"
#include "process/libc/replacement.h"
#include "process/state.h"

#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

/* A descriptor with which the PE has called flock. */
struct file_lock {
    int descriptor;
    struct file_lock *next;
};

static int own_flock(int descriptor, int operation)
{
    int result = flock(descriptor, operation);
    if (result != 0 || !is_in_pe())
        return result;
    for (const struct file_lock *known = own_state()->file_locks; known; known = known->next)
        if (known->descriptor == descriptor)
            return 0;
    struct file_lock *lock = allocate(1, sizeof *lock);
    *lock = (struct file_lock){descriptor, own_state()->file_locks};
    while (!atomic_compare_exchange_weak(&own_state()->file_locks, &lock->next, lock))
        continue;
    return 0;
}

static bool is_mapped(int descriptor)
{
    struct stat file;
    FILE *mappings = fstat(descriptor, &file) == 0 ? fopen("/proc/self/maps", "re") : NULL;
    if (!mappings)
        return false;
    unsigned long inode;
    bool is_found = false;
    while (!is_found && fscanf(mappings, "%*s %*s %*s %*s %lu%*[^\n]", &inode) == 1)
        is_found = inode == file.st_ino;
    fclose(mappings);
    return is_found;
}

/* A child shares the lock, and keeps it. */
void file_locks_release(void)
{
    for (const struct file_lock *lock = own_state()->file_locks; lock && !own_state()->children;
         lock = lock->next)
        if (is_mapped(lock->descriptor))
            flock(lock->descriptor, LOCK_UN);
}

const struct replacement file_lock_replacements[] = {
    REPLACE(flock, own_flock),
    {0},
};
