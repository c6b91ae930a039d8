#include "process/kernel/shared_process.h"

#include "core/findings/finding.h"
#include "core/supervision/backtrace.h"
#include "process/environment.h"
#include "process/io/leftovers.h"
#include "process/io/paths.h"
#include "process/join/tentative.h"
#include "process/kernel/children.h"
#include "process/kernel/limits.h"
#include "process/kernel/tables.h"
#include "process/libc/glibc.h"
#include "process/libc/replacement.h"
#include "process/signals/timers.h"
#include "process/state.h"
#include "process/threads.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

static bool has_other_pes(void)
{
    return job.npes > 1 && is_in_pe();
}

/* The call may have come through libc, as execlp's does. */
static struct finding *describe(const char *headline, const char *help)
{
    struct backtrace trace = {.thread = this_thread};
    trace.count = backtrace(trace.frames, MOST_FRAMES);
    struct finding *finding = finding_new(FINDING_SHARED_PROCESS, "%s", headline);
    finding_site(finding, this_pe->number, backtrace_users_call(&trace));
    finding_detail(finding,
                   "this is valid on a cluster, but here the PEs are threads of one process");
    finding_help(finding, "%s", help);
    return finding;
}

static void prepare_exec(int folder, const char *path, int flags)
{
    if (is_in_child()) {
        children_prepare_exec();
        return;
    }
    if (faccessat(folder, path, X_OK, flags) != 0)
        return;
    if (has_other_pes())
        finding_stop(describe("exec would replace every PE with the new program",
                              "start it as a child, with fork or posix_spawn, and wait for it"));
    timers_prepare_exec();
    limits_prepare_exec();
}

/* A wrapper's last act: the new program runs in a child, which this returns in, and the PE ends as
 * that does. */
static void continue_in_child(void)
{
    pid_t child = children_fork();
    if (child <= 0)
        return;
    bool is_alone = threads_stop_others();
    leftovers_finish_pe();
    if (is_alone)
        close_range(0, UINT_MAX, 0);
    int how = 0;
    while (children_wait(child, &how, 0, NULL) < 0 && errno == EINTR)
        continue;
    pe_end(WIFSIGNALED(how) ? 128 + WTERMSIG(how) : WEXITSTATUS(how));
}

int shared_process_exec(const char *path, char *const *argv, char *const *environment)
{
    path = has_own_state() ? path_of_own_executable(path) : path;
    if (has_other_pes() && pe_is_tentative(this_pe->number) && access(path, X_OK) == 0)
        continue_in_child();
    prepare_exec(AT_FDCWD, path, 0);
    if (has_own_state() && is_in_child())
        return environment_exec_as_child(path, argv, environment);
    return execve(path, argv, environment);
}

static int own_execveat(int folder, const char *path, char *const *argv, char *const *environment,
                        int flags)
{
    prepare_exec(folder, path, flags);
    return execveat(folder, path, argv, environment, flags);
}

static int own_fexecve(int file, char *const *argv, char *const *environment)
{
    return own_execveat(file, "", argv, environment, AT_EMPTY_PATH);
}

static int own_daemon(int keeps_folder, int keeps_descriptors)
{
    if (has_other_pes())
        finding_stop(
            describe("daemon would end every PE", "call it in a child that fork has made"));
    return OWN_LIBC(daemon)(keeps_folder, keeps_descriptors);
}

enum { MOST_GROUPS = 64 };

struct credentials {
    uid_t users[3];
    gid_t groups[3], more_groups[MOST_GROUPS];
    int group_count;
};

static struct credentials credentials(void)
{
    struct credentials own = {.group_count = getgroups(0, NULL)};
    getresuid(&own.users[0], &own.users[1], &own.users[2]);
    getresgid(&own.groups[0], &own.groups[1], &own.groups[2]);
    (void)!getgroups(MOST_GROUPS, own.more_groups);
    return own;
}

struct attempt {
    struct credentials before;
    struct finding *finding;
};

/* The finding is made first, since the new user may not be allowed to read the program's files. */
static struct attempt begin_attempt(void)
{
    return (struct attempt){
        credentials(), has_other_pes()
                           ? describe("a change of user or group would change that of every PE",
                                      "start the job as that user, or change it in a child")
                           : NULL};
}

/* A call that fails or changes nothing harms nobody. */
static int end_attempt(struct attempt attempt, int result)
{
    struct credentials after = credentials();
    if (attempt.finding && memcmp(&attempt.before, &after, sizeof after) != 0)
        finding_stop(attempt.finding);
    if (attempt.finding)
        finding_free(attempt.finding);
    return result;
}

/* The original's, since only that one can have all threads make the change. */
#define CREDENTIALS_CALL(name, parameters, arguments) \
    static int own_##name parameters                  \
    {                                                 \
        struct attempt attempt = begin_attempt();     \
        return end_attempt(attempt, name arguments);  \
    }

CREDENTIALS_CALL(setuid, (uid_t user), (user))
CREDENTIALS_CALL(seteuid, (uid_t user), (user))
CREDENTIALS_CALL(setreuid, (uid_t real, uid_t effective), (real, effective))
CREDENTIALS_CALL(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved))
CREDENTIALS_CALL(setgid, (gid_t group), (group))
CREDENTIALS_CALL(setegid, (gid_t group), (group))
CREDENTIALS_CALL(setregid, (gid_t real, gid_t effective), (real, effective))
CREDENTIALS_CALL(setresgid, (gid_t real, gid_t effective, gid_t saved), (real, effective, saved))
CREDENTIALS_CALL(setgroups, (size_t count, const gid_t *groups), (count, groups))
CREDENTIALS_CALL(initgroups, (const char *user, gid_t group), (user, group))

static void require_own_folder(void)
{
    if (tables_share_folder() && has_other_pes())
        finding_stop(
            describe("chdir and umask would act on every PE, under valgrind in a container "
                     "that refuses unshare",
                     "run without valgrind, or let the container use unshare"));
}

static int own_chdir(const char *path)
{
    require_own_folder();
    return chdir(path);
}

static int own_fchdir(int folder)
{
    require_own_folder();
    return fchdir(folder);
}

static mode_t own_umask(mode_t mask)
{
    require_own_folder();
    return umask(mask);
}

/* Otherwise it would fill every PE's stack and heap, which are mostly never used. */
static int own_mlockall(int flags)
{
    return mlockall(flags && is_in_pe() ? flags | MCL_ONFAULT : flags);
}

const struct replacement shared_process_replacements[] = {
    REPLACE(execveat, own_execveat),     REPLACE(fexecve, own_fexecve),
    REPLACE(daemon, own_daemon),         REPLACE(setuid, own_setuid),
    REPLACE(seteuid, own_seteuid),       REPLACE(setreuid, own_setreuid),
    REPLACE(setresuid, own_setresuid),   REPLACE(setgid, own_setgid),
    REPLACE(setegid, own_setegid),       REPLACE(setregid, own_setregid),
    REPLACE(setresgid, own_setresgid),   REPLACE(setgroups, own_setgroups),
    REPLACE(initgroups, own_initgroups), REPLACE(chdir, own_chdir),
    REPLACE(fchdir, own_fchdir),         REPLACE(umask, own_umask),
    REPLACE(mlockall, own_mlockall),     {0},
};
