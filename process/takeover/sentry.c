/* Preloaded into every process of a wrapper, since any of them may be a program for another MPI,
 * which would run as a job of one rank on each PE and look like a success. It only looks at names,
 * and leaves the judgement to the launcher, so a plain command pays for one small library. */
#include "core/options/option_table.h"
#include "core/status.h"
#include "core/system/preload.h"
#include "process/start.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#pragma weak shmemu_process_note_library

EXPORT const char *__asan_default_options(void);
EXPORT void __gmon_start__(void);

/* The process that a tool watches must host the job, even if another executable has more
 * thread-local variables than its own. This is room for them (process/image/thread_locals.h). */
__attribute__((used, aligned(1))) static _Thread_local char room_for_guests[8192];

static char executable[PATH_MAX];
static bool forbids_mpi, is_unjoined;

const char *__asan_default_options(void)
{
    return ASAN_DEFAULT_OPTIONS;
}

static bool begins_with(const char *text, const char *beginning)
{
    return strncmp(text, beginning, strlen(beginning)) == 0;
}

static const char *find_library(const char *beginning)
{
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        if (begins_with(basename(map->l_name), beginning))
            return map->l_name;
    return NULL;
}

static const char *find_mpi(void)
{
    static const char *const names[] = {"libmpi.",       "libmpich.",  "libmpi_abi.",
                                        "libmpi_cray.",  "libsma.",    "libshmem.",
                                        "libopenshmem.", "liboshmem.", "libshmemu."};
    const char *found = NULL;
    for (size_t index = 0; !found && index < COUNT_OF(names); index++)
        found = find_library(names[index]);
    return found;
}

/* The start-up archive defines this in the executable, which comes first. */
static bool starts_own_pes(void)
{
    Dl_info definer;
    struct link_map *map;
    return find_library(TAKEOVER_LIBRARY) ||
           (shmemu_process_note_library &&
            dladdr1((void *)dl_iterate_phdr, &definer, (void **)&map, RTLD_DL_LINKMAP) &&
            map == _r_debug.r_map);
}

static bool is_child_of_pe(void)
{
    return getenv(PARENT_VARIABLE);
}

static bool is_suspect(const char *name)
{
    const char *wanted = getenv(NAMES_VARIABLE);
    return find_mpi() || (wanted && strstr(wanted, name)) ||
           (begins_with(name, "python") && !is_child_of_pe());
}

static _Noreturn void ask_launcher(int argc, char **argv)
{
    const char *own = find_library(SENTRY_LIBRARY);
    char launcher[PATH_MAX], *words[argc + 4];
    snprintf(launcher, sizeof launcher, "%.*s../../bin/oshrun", (int)(basename(own) - own), own);
    words[0] = launcher;
    words[1] = JUDGE_FLAG;
    words[2] = executable;
    memcpy(words + 3, argv, ((size_t)argc + 1) * sizeof *argv);
    if (find_library("vgpreload_"))
        setenv(IN_VALGRIND_VARIABLE, "1", true);
    execv(launcher, words);
    dprintf(STDERR_FILENO, "shmemu: cannot run %s: error %d\n", launcher, errno);
    _exit(STATUS_REFUSED);
}

static _Noreturn void refuse_unjoined(void)
{
    dprintf(STDERR_FILENO,
            "shmemu: %s uses MPI or OpenSHMEM, and the Python rank that started it does not, so "
            "each would be a job of one rank\n"
            "  help: to make them one job, put `env` before the Python in the launcher's command; "
            "under --explore, `import subprocess` in a script that does not import MPI\n"
            "  help: to run it alone, start it with `oshrun -np 1`\n",
            executable);
    _exit(STATUS_REFUSED);
}

static void find_executable(int argc, char **argv)
{
    bool is_argument_of_loader = !getauxval(AT_BASE);
    if (is_argument_of_loader || readlink("/proc/self/exe", executable, sizeof executable - 1) < 0)
        snprintf(executable, sizeof executable, "%s", argc ? argv[0] : "");
}

/* With `-z initfirst` this precedes every other constructor, even that of libc. */
__attribute__((constructor)) static void inspect(int argc, char **argv, char **environment)
{
    static const char *const tripwires[] = {TRIPWIRE_VARIABLES};
    environ = environment;
    find_executable(argc, argv);
    bool is_launcher = strcmp(basename(executable), "oshrun") == 0;
    if (getenv(UNJOINED_VARIABLE) && !is_launcher) {
        forbids_mpi = is_unjoined = true;
        if (find_mpi())
            refuse_unjoined();
        return;
    }
    if (starts_own_pes()) {
        for (size_t index = 0; index < COUNT_OF(tripwires); index++)
            unsetenv(tripwires[index]);
        return;
    }
    bool is_judged = getenv(JUDGED_VARIABLE);
    unsetenv(JUDGED_VARIABLE);
    if (!is_judged && !is_launcher && is_suspect(basename(executable)))
        ask_launcher(argc, argv);
    forbids_mpi = !find_mpi() && !is_child_of_pe();
}

/* The _init of each library calls this, before its constructors. */
void __gmon_start__(void)
{
    const char *mpi = forbids_mpi ? find_mpi() : NULL;
    if (shmemu_process_note_library)
        shmemu_process_note_library(__builtin_return_address(0));
    if (!mpi)
        return;
    if (is_unjoined)
        refuse_unjoined();
    dprintf(
        STDERR_FILENO,
        "shmemu: %s loads %s while it runs, and was not started as a PE, so each would be a job "
        "of one rank\n"
        "%s  help: set " NAMES_VARIABLE "=%s; the library must be MPICH's, the standard ABI's or "
        "shmemu's\n",
        executable, mpi,
        begins_with(basename(executable), "python")
            ? "  help: run it on every rank, with `from mpi4py import MPI` at the top of the "
              "script\n"
            : "",
        basename(executable));
    _exit(STATUS_REFUSED);
}
