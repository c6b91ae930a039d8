#include "process/kernel/process_groups.h"

#include "core/options/option_table.h"
#include "process/join/join.h"
#include "process/kernel/children.h"
#include "process/libc/replacement.h"
#include "process/state.h"
#include "process/tasks.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

static bool shares_group(void)
{
    return job.npes > 1 && has_own_state();
}

struct pe *process_group_leader(pid_t group)
{
    if (!shares_group())
        return NULL;
    return (group ? group : getpgrp()) == getpgid(job_pid) ? this_pe
           : group                                         ? pe_with_id(group)
                                                           : NULL;
}

static int open_about(pid_t id, const char *name)
{
    char path[sizeof "/proc/-2147483648/environ"];
    snprintf(path, sizeof path, "/proc/%d/%s", id, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* 0 if it has ended. */
static pid_t parent_of(pid_t id)
{
    char line[128] = "";
    int file = open_about(id, "stat");
    if (file < 0)
        return 0;
    const char *after_name = read(file, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(file);
    return after_name && after_name[2] != 'Z' ? (pid_t)strtol(after_name + strlen(") S"), NULL, 10)
                                              : 0;
}

/* The child of the job's that it is, or descends from; or 0. */
static pid_t first_ancestor(pid_t id)
{
    for (pid_t parent; id > 0 && (parent = parent_of(id)) != job_pid;)
        id = parent;
    return id;
}

static bool file_has_setting(int file, const char *name, int value)
{
    char wanted[64], bytes[512];
    int length = snprintf(wanted, sizeof wanted, "%s=%d", name, value) + 1, matched = 0;
    lseek(file, 0, SEEK_SET);
    for (ssize_t size; matched < length && (size = read(file, bytes, sizeof bytes)) > 0;)
        for (ssize_t at = 0; at < size && matched < length; at++)
            matched = matched >= 0 && bytes[at] == wanted[matched] ? matched + 1
                      : bytes[at]                                  ? -1
                                                                   : 0;
    return matched == length;
}

static bool is_empty(int file)
{
    return pread(file, &(char){0}, 1, 0) == 0;
}

/* An environment reads as empty while its process is in exec, which may begin or end meanwhile. */
static bool has_environment_of(const struct pe *pe, pid_t id)
{
    enum { ATTEMPTS = 200, NAP_MICROSECONDS = 5000 };
    for (int attempt = 0, file;
         attempt < ATTEMPTS && parent_of(id) && (file = open_about(id, "environ")) >= 0;
         attempt++) {
        bool was_empty = is_empty(file);
        bool has = file_has_setting(file, PARENT_VARIABLE, job_pid) &&
                   file_has_setting(file, "PMI_RANK", pe->number);
        bool is_sure = has || !(was_empty || is_empty(file));
        close(file);
        if (is_sure)
            return has;
        usleep(NAP_MICROSECONDS);
    }
    return false;
}

/* One whose parent has ended, as after `system("server &")`, is known by its environment. */
static bool descends_from(const struct pe *pe, pid_t id)
{
    pid_t child = first_ancestor(id);
    if (child &&
        (children_include(pe, child) || (pe == this_pe && child == first_ancestor(getpid()))))
        return true;
    return has_environment_of(pe, id);
}

void process_group_signal_descendants(const struct pe *pe, int number)
{
    _Alignas(struct dirent64) char entries[1024];
    pid_t group = getpgid(job_pid);
    int folder = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (ssize_t size; folder >= 0 && (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        const struct dirent64 *entry;
        for (ssize_t at = 0; at < size; at += entry->d_reclen) {
            entry = (const void *)(entries + at);
            pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
            if (id > 0 && id != job_pid && id != getpid() && getpgid(id) == group &&
                descends_from(pe, id))
                kill(id, number);
        }
    }
    if (folder >= 0)
        close(folder);
}

static bool names_own_pe(pid_t id)
{
    return shares_group() && (id ? pe_with_id(id) == this_pe : !is_in_child());
}

/* Until a PE asks for a group, it is told of the job's, which a terminal knows too. */
static pid_t own_getpgid(pid_t id)
{
    pid_t group = getpgid(kernel_id_for(id));
    return own_state()->leads_group && group == getpgid(job_pid) ? shown_id_of_pe(this_pe) : group;
}

static pid_t own_getpgrp(void)
{
    return own_getpgid(0);
}

static int own_setpgid(pid_t id, pid_t group)
{
    if (!names_own_pe(id))
        return setpgid(id, group > 0 && process_group_leader(group) ? getpgid(job_pid) : group);
    if (group && process_group_leader(group) != this_pe) {
        errno = group < 0 ? EINVAL : EPERM;
        return -1;
    }
    own_state()->leads_group |= !group || names_own_pe(group);
    return 0;
}

static int own_setpgrp(void)
{
    return own_setpgid(0, 0);
}

/* It fails for a leader, which behind a wrapper is the wrapper. */
static pid_t own_setsid(void)
{
    if (!names_own_pe(0))
        return setsid();
    if (!atomic_exchange(&own_state()->leads_group, true) && join_record(this_pe->number))
        return shown_id_of_pe(this_pe);
    errno = EPERM;
    return -1;
}

const struct replacement process_group_replacements[] = {
    REPLACE(getpgid, own_getpgid), REPLACE(getpgrp, own_getpgrp), REPLACE(setpgid, own_setpgid),
    REPLACE(setpgrp, own_setpgrp), REPLACE(setsid, own_setsid),   {0},
};
