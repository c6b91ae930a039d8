#include "process/join/description.h"

#include "core/launch/rank_record.h"
#include "core/memory.h"
#include "process/image/description.h"
#include "process/image/valgrind.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What closes on exec was opened by this process. valgrind keeps its own above the limit. */
static bool list_descriptors(struct rank_record *record)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        unsigned long number = strtoul(entry->d_name, NULL, 10);
        if (*entry->d_name == '.' || number >= record->facts.limits[RLIMIT_NOFILE].rlim_cur ||
            fcntl((int)number, F_GETFD) != 0)
            continue;
        size_t count = ++record->facts.descriptor_count;
        record->descriptors = reallocate(record->descriptors, count, sizeof *record->descriptors);
        record->descriptors[count - 1] = (struct rank_descriptor){(int)number, ORIGIN_WRAPPER};
    }
    closedir(folder);
    return true;
}

static void read_kernel_state(struct rank_facts *facts)
{
    facts->parent = getppid();
    umask(facts->umask = umask(0));
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaddset(&facts->ignored_signals, number);
    }
    sigprocmask(SIG_BLOCK, NULL, &facts->blocked_signals);
    sched_getaffinity(0, sizeof facts->cores, &facts->cores);
    facts->niceness = getpriority(PRIO_PROCESS, 0);
    if (syscall(SYS_get_mempolicy, &facts->memory_policy, facts->memory_nodes,
                sizeof facts->memory_nodes * CHAR_BIT, NULL, 0) != 0)
        facts->memory_policy = -1;
    for (__rlimit_resource_t resource = 0; resource < RLIM_NLIMITS; resource++)
        getrlimit(resource, &facts->limits[resource]);
}

bool description_pack(int rank, char **argv, struct join_terms terms, struct packet *packet)
{
    struct rank_record record;
    memset(&record, 0, sizeof record); /* its padding is sent too */
    record.facts.rank = rank;
    record.facts.is_tentative = terms.is_tentative;
    record.facts.patience_milliseconds = terms.patience_milliseconds;
    record.facts.watcher = valgrind_is_running() ? WATCHER_VALGRIND : WATCHER_NONE;
    record.facts.fitness_as_host = description_fitness_as_host();
    read_kernel_state(&record.facts);
    int folder = list_descriptors(&record) ? open(".", O_PATH | O_CLOEXEC) : -1;
    if (folder >= 0) {
        char path[PATH_MAX];
        record.image = description_make();
        record.executable = record.image[DESCRIBED_PATH];
        record.identity = terms.identity ? (char *)terms.identity : record.executable;
        record.folder = getcwd(path, sizeof path) ? path : ".";
        record.argv = argv;
        record.environment = environ;
        rank_record_pack(&record, packet);
        packet_add_descriptor(packet, folder);
        for (size_t index = 0; index < record.facts.descriptor_count; index++)
            packet_add_descriptor(packet, record.descriptors[index].number);
    }
    description_free(record.image);
    free(record.descriptors);
    return folder >= 0;
}
