#include "process/join/inheritance.h"

#include "core/job/ending.h"
#include "core/launch/rendezvous.h"
#include "core/memory.h"
#include "core/system/error_text.h"
#include "process/io/outlet.h"
#include "process/join/host.h"
#include "process/join/join.h"
#include "process/kernel/limits.h"
#include "process/kernel/tables.h"
#include "process/signals/actions.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int or_refuse(int result)
{
    if (result < 0)
        job_refuse("PE %d cannot take over the files of its wrapper: %s", this_pe->number,
                   errno ? error_text(errno) : "the launcher has ended");
    return result;
}

static bool runs_again(void)
{
    return job.options.is_run_of_search || host.terms.host_rank == NO_RANK;
}

static struct packet fetch_descriptors(void)
{
    struct pe_address address;
    memset(&address, 0, sizeof address);
    address.job = host.terms.job;
    address.rank = this_pe->number;
    address.runs_again = runs_again();
    address.is_unseen = job.options.is_unseen;
    struct packet answer = {0};
    int socket = or_refuse(rendezvous_connect(host.key, &(pid_t){0}));
    if (!packet_send_plain(socket, MESSAGE_FETCH, &address, sizeof address) ||
        !packet_receive(socket, &answer))
        or_refuse(-1);
    close(socket);
    return answer;
}

/* tee leaves the bytes where they are, so they must all be in the pipe. */
static int copy_of_pipe(int input)
{
    enum { ROOM = 1 << 20, PATIENCE_MILLISECONDS = 5000 };
    int ends[2];
    fcntl(input, F_SETPIPE_SZ, ROOM);
    if (poll(&(struct pollfd){input, 0, 0}, 1, PATIENCE_MILLISECONDS) == 0)
        job_refuse("--explore cannot give PE %d the same input in every run, since its wrapper's "
                   "pipe holds over 1 MiB or has not ended\n  help: redirect it from a file",
                   this_pe->number);
    or_refuse(pipe(ends));
    or_refuse(fcntl(ends[1], F_SETPIPE_SZ, fcntl(input, F_GETPIPE_SZ)));
    or_refuse((int)tee(input, ends[1], INT_MAX, 0));
    close(ends[1]);
    return ends[0];
}

static int copy_of_file(int input)
{
    char path[sizeof "/proc/thread-self/fd/-2147483648"];
    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", input);
    int copy = or_refuse(open(path, O_RDONLY));
    lseek(copy, lseek(input, 0, SEEK_CUR), SEEK_SET);
    return copy;
}

/* Every run reads the same, and only those that are shown write. */
static int for_one_run(int source, int number)
{
    struct stat file;
    int flags = fcntl(source, F_GETFL), mode = flags & O_ACCMODE, own = source;
    bool is_stream = number == STDOUT_FILENO || number == STDERR_FILENO;
    or_refuse(fstat(source, &file));
    if (job.options.is_unseen && (mode == O_WRONLY || is_stream))
        own = or_refuse(open("/dev/null", O_WRONLY));
    else if (mode == O_RDONLY && S_ISREG(file.st_mode) && !(flags & O_PATH))
        own = copy_of_file(source);
    else if (job.options.is_run_of_search && number == STDIN_FILENO && S_ISFIFO(file.st_mode))
        own = copy_of_pipe(source);
    if (own != source)
        close(source);
    return own;
}

/* A search compares what its runs print, so the job must see that on its way to the pipe. */
static int for_launcher(int pipe_end, struct rank_descriptor descriptor)
{
    if (job.options.is_unseen)
        return or_refuse(dup2(descriptor.origin, pipe_end));
    if (job.options.explore || job.options.replay)
        outlet_adopt_pipe(descriptor.origin == ORIGIN_STDOUT ? STREAM_OUT : STREAM_ERR, pipe_end,
                          descriptor.number);
    return pipe_end;
}

static int source_of(struct rank_descriptor descriptor, const int **fetched)
{
    if (descriptor.origin != ORIGIN_WRAPPER)
        return host.terms.keeps_pipes ? for_launcher(*(*fetched)++, descriptor)
                                      : or_refuse(dup(descriptor.origin));
    int source = *(*fetched)++;
    if (descriptor.number == STDIN_FILENO && host_keeps_input(&job.options, this_pe->number))
        return or_refuse(dup2(STDIN_FILENO, source));
    return runs_again() ? for_one_run(source, descriptor.number) : source;
}

/* Moves each source to its number, and any that is in the way elsewhere first. */
static void arrange(int *sources, const struct rank_descriptor *wanted, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        int number = wanted[index].number;
        for (size_t later = index + 1; later < count; later++)
            if (sources[later] == number)
                sources[later] = or_refuse(dup(number));
        if (sources[index] == number) {
            fcntl(number, F_SETFD, 0);
        } else {
            or_refuse(dup2(sources[index], number));
            close(sources[index]);
        }
    }
}

static bool has_descriptor(const struct rank_record *record, int number)
{
    for (size_t index = 0; index < record->facts.descriptor_count; index++)
        if (record->descriptors[index].number == number)
            return true;
    return false;
}

static void inherit_folder(const struct rank_record *record, int folder)
{
    const struct rank_record *first = host.records;
    if (tables_share_folder() &&
        (strcmp(record->folder, first->folder) != 0 || record->facts.umask != first->facts.umask))
        job_refuse("PE %d cannot have a folder or umask of its own under valgrind, since this "
                   "container refuses unshare",
                   this_pe->number);
    or_refuse(fchdir(folder));
    close(folder);
    umask(record->facts.umask);
}

static void inherit_files(const struct rank_record *record)
{
    const struct rank_record *hosts = host.terms.host_rank == NO_RANK || host.terms.is_forked
                                          ? NULL
                                          : join_record(host.terms.host_rank);
    close(host.link);
    if (host.terms.is_forked)
        close(host.lifeline);
    for (size_t index = 0; hosts && index < hosts->facts.descriptor_count; index++)
        if (hosts->descriptors[index].number > STDERR_FILENO)
            close(hosts->descriptors[index].number);
    struct packet answer = fetch_descriptors();
    const int *fetched = answer.descriptors + 1;
    size_t count = record->facts.descriptor_count;
    int *sources = allocate(count + 1, sizeof *sources);
    for (size_t index = 0; index < count; index++)
        sources[index] = source_of(record->descriptors[index], &fetched);
    inherit_folder(record, answer.descriptors[0]);
    arrange(sources, record->descriptors, count);
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++)
        if (!has_descriptor(record, number))
            close(number);
    free(sources);
    packet_free(&answer);
}

static void inherit_ignored_signals(const sigset_t *ignored)
{
    for (int number = 1; number < NSIG; number++) {
        bool is_ignored = sigismember(ignored, number) == 1;
        if (is_ignored != (actions_get(this_pe, number).sa_handler == SIG_IGN))
            actions_change(number,
                           &(struct sigaction){.sa_handler = is_ignored ? SIG_IGN : SIG_DFL}, NULL);
    }
}

void inherit_kernel_state(void)
{
    const struct rank_record *record = join_record(this_pe->number);
    if (!record)
        return;
    const struct rank_facts *facts = &record->facts;
    inherit_files(record);
    inherit_ignored_signals(&facts->ignored_signals);
    limits_inherit(facts->limits);
    /* Linux keeps these for each thread. */
    sched_setaffinity(0, sizeof facts->cores, &facts->cores);
    setpriority(PRIO_PROCESS, 0, facts->niceness);
    if (facts->memory_policy >= 0)
        syscall(SYS_set_mempolicy, facts->memory_policy, facts->memory_nodes,
                sizeof facts->memory_nodes * CHAR_BIT);
}

void inherit_signal_mask(void)
{
    const struct rank_record *record = join_record(this_pe->number);
    if (record)
        pthread_sigmask(SIG_SETMASK, &record->facts.blocked_signals, NULL);
}
