#include "tools/launcher/ranks/descendants.h"

#include "tools/tool.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct process {
    pid_t id, parent, tracer;
    bool is_perf;
};

static pid_t field_of(const char *status, const char *name)
{
    const char *line = strstr(status, name);
    return line ? (pid_t)strtol(line + strlen(name), NULL, 10) : 0;
}

/* Its parent is 0 if it has gone. */
static struct process read_process(pid_t id)
{
    char path[sizeof "/proc/-2147483648/status"], status[512] = "";
    snprintf(path, sizeof path, "/proc/%d/status", id);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        (void)!read(file, status, sizeof status - 1);
        close(file);
    }
    return (struct process){id, field_of(status, "\nPPid:"), field_of(status, "\nTracerPid:"),
                            has_prefix(status, "Name:\tperf\n") ||
                                has_prefix(status, "Name:\tperf_")};
}

/* Otherwise it is an outer namespace's, whose numbers mean other processes here. */
static bool proc_is_ours(void)
{
    char self[sizeof "2147483647"] = "";
    return readlink("/proc/self", self, sizeof self - 1) > 0 && strtol(self, NULL, 10) == getpid();
}

static int by_parent(const void *left, const void *right)
{
    return ((const struct process *)left)->parent - ((const struct process *)right)->parent;
}

/* Sorted by their parents. */
static struct process *list_processes(size_t *count)
{
    struct process *all = allocate(1, sizeof *all);
    DIR *folder = proc_is_ours() ? opendir("/proc") : NULL;
    *count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        if (id <= 0)
            continue;
        all = reallocate(all, *count + 1, sizeof *all);
        all[(*count)++] = read_process(id);
    }
    if (folder)
        closedir(folder);
    qsort(all, *count, sizeof *all, by_parent);
    return all;
}

int descendants_signal(int number)
{
    size_t count, found = 1;
    struct process *all = list_processes(&count);
    pid_t *tree = allocate(count + 1, sizeof *tree);
    tree[0] = getpid();
    int reached = 0;
    for (size_t next = 0; next < found; next++) {
        const struct process *child =
            bsearch(&(struct process){.parent = tree[next]}, all, count, sizeof *all, by_parent);
        while (child && child > all && child[-1].parent == tree[next])
            child--;
        for (; child && child < all + count && child->parent == tree[next] && found <= count;
             child++) {
            tree[found++] = child->id;
            reached += kill(child->id, number) == 0;
        }
    }
    free(tree);
    free(all);
    return reached;
}

void descendants_kill(void)
{
    enum { STEP_MICROSECONDS = 2000, MOST_STEPS = 2500 };
    for (int step = 0; step < MOST_STEPS; step++) {
        pid_t child;
        do
            child = waitpid(-1, NULL, WNOHANG | __WALL);
        while (child > 0);
        if (child < 0 || !descendants_signal(SIGKILL))
            return;
        usleep(STEP_MICROSECONDS);
    }
}

bool descends_from(pid_t process, pid_t ancestor)
{
    while (process > 1 && process != ancestor)
        process = read_process(process).parent;
    return process == ancestor;
}

enum watcher watcher_of(pid_t process)
{
    struct process own = read_process(process);
    if (own.tracer && own.tracer != read_process(getpid()).tracer)
        return WATCHER_TRACER;
    while (own.parent > 1 && own.parent != getpid() && !own.is_perf)
        own = read_process(own.parent);
    return own.is_perf ? WATCHER_PERF : WATCHER_NONE;
}
