#include "tools/launcher/ranks/descendants.h"

#include "tools/tool.h"

#include <dirent.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct process {
    pid_t id, parent, tracer;
    bool is_perf;
    char name[16];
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
    struct process process = {
        id, field_of(status, "\nPPid:"), field_of(status, "\nTracerPid:"),
        has_prefix(status, "Name:\tperf\n") || has_prefix(status, "Name:\tperf_"), ""};
    sscanf(status, "Name: %15[^\n]", process.name);
    return process;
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

/* Parents first, up to a 0. */
static pid_t *list_descendants(void)
{
    size_t count, found = 1;
    struct process *all = list_processes(&count);
    pid_t *tree = allocate(count + 2, sizeof *tree);
    tree[0] = getpid();
    for (size_t next = 0; next < found; next++) {
        const struct process *child =
            bsearch(&(struct process){.parent = tree[next]}, all, count, sizeof *all, by_parent);
        while (child && child > all && child[-1].parent == tree[next])
            child--;
        for (; child && child < all + count && child->parent == tree[next] && found <= count;
             child++)
            tree[found++] = child->id;
    }
    free(all);
    return memmove(tree, tree + 1, found * sizeof *tree);
}

static int by_id(const void *left, const void *right)
{
    return *(const pid_t *)left - *(const pid_t *)right;
}

int descendants_signal(int number)
{
    pid_t *tree = list_descendants();
    void *signalled_groups = NULL;
    int reached = 0;
    for (const pid_t *id = tree; *id; id++) {
        pid_t group = getpgid(*id);
        if (group == *id) {
            tsearch(id, &signalled_groups, by_id);
            reached += killpg(group, number) == 0;
        } else if (group > 0 && !tfind(&group, &signalled_groups, by_id)) {
            reached += kill(*id, number) == 0;
        }
    }
    for (const pid_t *id = tree; *id; id++)
        tdelete(id, &signalled_groups, by_id);
    free(tree);
    return reached;
}

static bool prints_to(pid_t process, const struct stat *file)
{
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        char path[sizeof "/proc/-2147483648/fd/-2147483648"];
        struct stat own;
        snprintf(path, sizeof path, "/proc/%d/fd/%d", process, stream);
        if (stat(path, &own) == 0 && own.st_dev == file->st_dev && own.st_ino == file->st_ino)
            return true;
    }
    return false;
}

char *descendants_name_one(const struct stat *file)
{
    pid_t *tree = list_descendants();
    char *name = NULL;
    for (const pid_t *id = tree; *id && !name; id++) {
        struct process process = read_process(*id);
        if (process.parent && (!file || prints_to(*id, file)))
            name = format_text("%s (process %d)", process.name, *id);
    }
    free(tree);
    return name;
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
