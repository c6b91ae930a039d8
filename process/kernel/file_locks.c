#include "process/kernel/file_locks.h"

#include "core/memory.h"
#include "process/libc/replacement.h"
#include "process/state.h"

#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <uthash.h>

/* One for which the PE has called flock. */
struct locked_file {
    ino_t inode;
    UT_hash_handle hh;
};

/* The latest mapping of a file that began at that address. It may be gone. */
struct file_mapping {
    uintptr_t start, end;
    const struct pe *pe;
    UT_hash_handle hh;
};

static struct file_mapping *mappings;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool has_locked(ino_t inode)
{
    const struct locked_file *known;
    HASH_FIND(hh, own_state()->locked_files, &inode, sizeof inode, known);
    return known;
}

static int own_flock(int descriptor, int operation)
{
    struct stat file;
    int result = flock(descriptor, operation);
    if (result != 0 || operation & LOCK_UN || !is_in_pe() || fstat(descriptor, &file) != 0)
        return result;
    pthread_mutex_lock(&lock);
    if (!has_locked(file.st_ino)) {
        struct locked_file *locked = allocate(1, sizeof *locked);
        locked->inode = file.st_ino;
        HASH_ADD(hh, own_state()->locked_files, inode, sizeof locked->inode, locked);
    }
    pthread_mutex_unlock(&lock);
    return 0;
}

static struct file_mapping *mapping_at(uintptr_t start)
{
    struct file_mapping *mapping;
    HASH_FIND(hh, mappings, &start, sizeof start, mapping);
    return mapping;
}

void file_locks_note_mapping(void *start, size_t size)
{
    if (job.npes == 1 || job.is_forked_copy)
        return;
    pthread_mutex_lock(&lock);
    struct file_mapping *mapping = mapping_at((uintptr_t)start);
    if (!mapping) {
        mapping = allocate(1, sizeof *mapping);
        mapping->start = (uintptr_t)start;
        HASH_ADD(hh, mappings, start, sizeof mapping->start, mapping);
    }
    mapping->end = (uintptr_t)start + size;
    mapping->pe = this_pe;
    pthread_mutex_unlock(&lock);
}

/* The kernel lists a mapping in pieces if their protections differ. */
void file_locks_release(void)
{
    FILE *list = own_state()->locked_files && mappings ? fopen("/proc/self/maps", "re") : NULL;
    if (!list)
        return;
    pthread_mutex_lock(&lock);
    const struct file_mapping *latest = NULL;
    unsigned long start, end, inode;
    while (fscanf(list, "%lx-%lx %*s %*s %*s %lu%*[^\n]", &start, &end, &inode) == 3) {
        if (!has_locked(inode))
            continue;
        latest = mapping_at(start) ? mapping_at(start) : latest;
        if (latest && latest->pe == this_pe && start < latest->end)
            munmap((void *)start, end - start);
    }
    pthread_mutex_unlock(&lock);
    fclose(list);
}

const struct replacement file_lock_replacements[] = {
    REPLACE(flock, own_flock),
    {0},
};
