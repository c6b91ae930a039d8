#include "tools/children.h"

#include "core/memory.h"
#include "core/system/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static int run_with(char *const *words, const posix_spawn_file_actions_t *actions)
{
    pid_t child;
    int how = 0;
    /* If it came ignored, there would be no status to wait for. */
    sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    int error = posix_spawnp(&child, words[0], actions, NULL, words, environ);
    if (!error && waitpid(child, &how, 0) < 0)
        error = errno;
    signal(SIGCHLD, inherited);
    if (error)
        return -error;
    return WIFSIGNALED(how) ? 128 + WTERMSIG(how) : WEXITSTATUS(how);
}

int run_command(char *const *words)
{
    return run_with(words, NULL);
}

char *output_of(char *const *words)
{
    int output = memfd_create("output", MFD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    char *text =
        run_with(words, &actions) ? NULL : read_text_file(format_text("/dev/fd/%d", output));
    close(output);
    return text ? text : format_text("%s", "");
}
