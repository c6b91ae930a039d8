/* A PE's descriptors are in its own table, which other threads can reach only through /proc. */
#include "process/io/leftovers.h"

#include "core/system/os.h"
#include "process/io/cout.h"
#include "process/io/errands.h"
#include "process/io/output.h"
#include "process/libc/glibc.h"
#include "process/state.h"
#include "process/tasks.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio_ext.h>

enum { PATIENCE_NANOSECONDS = 50000000, PATH_SIZE = 64 };

static void name_descriptor(char path[PATH_SIZE], int pe, const char *folder, int descriptor)
{
    const struct task *task = job.pes[pe].process->tasks;
    while (task->next && !task->id)
        task = task->next;
    snprintf(path, PATH_SIZE, "/proc/self/task/%d/%s/%d", task->id, folder, descriptor);
}

static bool find_channel(int pe, int descriptor, struct channel *channel)
{
    char path[PATH_SIZE];
    struct stat file;
    if (this_thread)
        return output_find_channel(descriptor, channel);
    name_descriptor(path, pe, "fd", descriptor);
    return stat(path, &file) == 0 && output_channel_for(pe, &file, channel);
}

/* A thread that has stopped for good may hold the lock. */
static bool lock_before(FILE *file, uint64_t limit)
{
    while (ftrylockfile(file) != 0) {
        if (os_nanoseconds() >= limit)
            return false;
        sched_yield();
    }
    return true;
}

/* The lock is kept, so that a thread that still runs does not write the same bytes again. */
static void print_file(int pe, FILE *file, uint64_t limit)
{
    struct channel channel;
    if (!__fpending(file) || file->_mode > 0 || !find_channel(pe, file->_fileno, &channel))
        return;
    lock_before(file, limit);
    output_write(channel, file->_IO_write_base, __fpending(file), TAIL_FLUSHED);
    file->_IO_write_ptr = file->_IO_write_base;
}

static void finish(int pe, uint64_t limit)
{
    struct channel channel;
    if (atomic_exchange(&job.pes[pe].process->has_streams, false)) {
        struct cout_text cout = cout_pending(pe);
        if (cout.size && find_channel(pe, STDOUT_FILENO, &channel)) {
            output_write(channel, cout.start, cout.size, TAIL_FLUSHED);
            cout_discard(pe);
        }
        for (FILE *file = LIBC_OF(pe, _IO_iter_begin)(); file; file = file->_chain)
            print_file(pe, file, limit);
    }
    output_finish_pe(pe);
}

void leftovers_finish_pe(void)
{
    outlet_abandon();
    finish(this_pe->number, os_nanoseconds() + PATIENCE_NANOSECONDS);
}

static void print_all(void *unused)
{
    (void)unused;
    outlets_seize();
    uint64_t limit = os_nanoseconds() + PATIENCE_NANOSECONDS;
    for (int pe = 0; pe < job.npes; pe++)
        finish(pe, limit);
}

void leftovers_print(void)
{
    static atomic_flag is_done = ATOMIC_FLAG_INIT;
    if (job.pes->process && !atomic_flag_test_and_set(&is_done))
        errands_run(print_all, NULL);
}

/* The same file, at the same offset and in the same mode; or -1. */
static int open_again(int pe, int descriptor)
{
    char path[PATH_SIZE];
    long long offset;
    unsigned flags;
    name_descriptor(path, pe, "fdinfo", descriptor);
    FILE *details = fopen(path, "re");
    bool is_known = details && fscanf(details, "pos: %lld flags: %o", &offset, &flags) == 2;
    if (details)
        fclose(details);
    name_descriptor(path, pe, "fd", descriptor);
    int file = is_known ? open(path, O_WRONLY | O_NONBLOCK | (int)(flags & O_APPEND)) : -1;
    if (file >= 0)
        lseek(file, offset, SEEK_SET);
    return file;
}

static void save_file(int pe, FILE *file, uint64_t limit)
{
    struct channel channel;
    if (!__fpending(file) || find_channel(pe, file->_fileno, &channel) || !lock_before(file, limit))
        return;
    file->_fileno = open_again(pe, file->_fileno);
    struct pe *none = this_pe;
    this_pe = &job.pes[pe];
    if (file->_fileno >= 0)
        OWN_LIBC(fflush)(file);
    this_pe = none;
    close(file->_fileno);
}

void leftovers_save_files(void)
{
    uint64_t limit = os_nanoseconds() + PATIENCE_NANOSECONDS;
    for (int pe = 0; pe < job.npes; pe++) {
        const struct process_pe *state = job.pes[pe].process;
        if (!state || !state->argv || state->is_ending)
            continue;
        for (FILE *file = LIBC_OF(pe, _IO_iter_begin)(); file; file = file->_chain)
            save_file(pe, file, limit);
    }
}
