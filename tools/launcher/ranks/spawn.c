#include "tools/launcher/ranks/spawn.h"

#include "core/launch/rank_variables.h"
#include "core/launch/rendezvous.h"
#include "core/system/error_text.h"
#include "tools/launcher/ranks/relay.h"
#include "tools/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static const struct request *request;
static const struct options *options;
static sigset_t mask;
static struct rlimit open_files;
static uint32_t rendezvous_key;
static bool shares_terminal;

void spawn_prepare(const struct request *given_request, const struct options *given_options,
                   const sigset_t *original_mask)
{
    request = given_request;
    options = given_options;
    mask = *original_mask;
    shares_terminal = request->wants_gdb || (options->npes == 1 && isatty(STDIN_FILENO));
    if (!shares_terminal)
        setsid();
    getrlimit(RLIMIT_NOFILE, &open_files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){open_files.rlim_max, open_files.rlim_max});
    /* No pipe or socket may take the place of a standard stream that came closed. */
    int filler;
    do
        filler = open("/dev/null", O_RDONLY | O_CLOEXEC);
    while (filler >= 0 && filler <= STDERR_FILENO);
    close(filler);
}

bool spawn_shares_terminal(void)
{
    return shares_terminal;
}

void spawn_set_key(uint32_t key)
{
    rendezvous_key = key;
}

static pid_t fork_as(int rank)
{
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
            raise(SIGKILL);
        unsetenv(TRANSCRIPT_VARIABLE);
        ticket_give((struct ticket){rendezvous_key, rank, options->npes});
    }
    return child;
}

static _Noreturn void become(const char *file, char *const *command)
{
    setrlimit(RLIMIT_NOFILE, &open_files);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    execute(file, command);
}

static _Noreturn void become_rank(int rank, const struct section *section, const int streams[2])
{
    if (!shares_terminal)
        setpgid(0, 0);
    dup2(streams[0], STDOUT_FILENO);
    dup2(streams[1], STDERR_FILENO);
    if (rank) {
        close(STDIN_FILENO);
        if (open("/dev/null", O_RDONLY) < 0)
            refuse("PE %d cannot open /dev/null: %s", rank, error_text(errno));
    }
    for (size_t index = 0; index < section->dropped_variables.count; index++)
        unsetenv(section->dropped_variables.items[index]);
    char settings[RANK_VARIABLES][RANK_SETTING_SIZE];
    rank_variables(rank, options->npes, options->pes_per_node, settings);
    for (size_t index = 0; index < RANK_VARIABLES; index++)
        export_variable(settings[index]);
    for (size_t index = 0; index < section->variables.count; index++)
        export_variable(section->variables.items[index]);
    if (section->folder)
        enter_folder(section->folder);
    if (request->wants_gdb) /* at whose prompt Ctrl-C is harmless */
        signal(SIGINT, SIG_IGN);
    become(section->file, section->command);
}

pid_t spawn_rank(int rank, const struct section *section)
{
    int streams[2];
    if (!relay_connect(rank, streams))
        return -1;
    pid_t child = fork_as(rank);
    if (child == 0)
        become_rank(rank, section, streams);
    int error = errno;
    relay_let_go(streams);
    errno = error;
    return child;
}

/* The host must load the libraries that the ranks have, and read the options that they have. */
static struct words flags_for_environment(char *const *environment)
{
    struct words flags = {0};
    for (; *environment; environment++) {
        char *value = format_text("%s", *environment);
        const char *name = strsep(&value, "="), *own = getenv(name);
        if (!value || (own && !strcmp(own, value)) || strchr(value, '\n'))
            continue;
        if (!strcmp(name, "LD_PRELOAD") || is_option_variable(name))
            set_variable(name, value);
        else
            words_add_all(
                &flags, (char *[]){"-iex", format_text("set environment %s", *environment), NULL});
    }
    return flags;
}

pid_t spawn_debugger(const struct rank_record *record)
{
    pid_t child = fork_as(0);
    if (child < 0)
        refuse("cannot start gdb: %s", error_text(errno));
    if (child > 0)
        return child;
    enter_folder(record->folder);
    struct words flags = flags_for_environment(record->environment);
    ticket_give((struct ticket){rendezvous_key, 0, options->npes});
    struct program program = judge_program(record->executable, record->argv);
    become(find_gdb(), gdb_command(&program, &flags));
}
