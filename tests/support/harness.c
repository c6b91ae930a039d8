#include "tests/support/harness.h"

#include "core/memory.h"
#include "core/status.h"
#include "tests/support/capture.h"
#include "tests/support/sanitizers.h"

#include <fcntl.h>
#include <regex.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

struct text {
    char *characters;
    struct text *next;
};

struct executable {
    char *command, *path;
    struct executable *next;
};

static char scratch[] = "/tmp/shmemu-test-XXXXXX";
static struct text *case_texts;
static struct executable *executables;
static int real_stderr, to_janitor;
static pid_t janitor;
static char timeout_message[256];

static const char *keep_for_case(char *characters)
{
    struct text *text = allocate(1, sizeof *text);
    text->characters = characters;
    LL_PREPEND(case_texts, text);
    return characters;
}

const char *case_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    assert_true(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    return keep_for_case(text);
}

const char *read_and_close(int file)
{
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    char *characters = allocate(size + 1, 1);
    assert_int_equal(pread(file, characters, size, 0), size);
    close(file);
    return keep_for_case(characters);
}

int capture_file(void)
{
    int file = memfd_create("captured", MFD_CLOEXEC);
    assert_true(file >= 0);
    assert_int_equal(fcntl(file, F_SETFL, O_APPEND), 0);
    return file;
}

/* In a group of its own, so that all of it can be killed; and with signals as at a prompt, though
 * make may have been started in the background. */
static pid_t start_shell(const char *command, posix_spawn_file_actions_t *files)
{
    posix_spawnattr_t attributes;
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

    pid_t child;
    char *words[] = {"bash", "-c", (char *)command, NULL};
    assert_int_equal(posix_spawnp(&child, "bash", files, &attributes, words, environ), 0);
    posix_spawn_file_actions_destroy(files);
    posix_spawnattr_destroy(&attributes);
    return child;
}

static int await_status(pid_t child)
{
    int how;
    assert_int_equal(waitpid(child, &how, 0), child);
    return WIFSIGNALED(how) ? 128 + WTERMSIG(how) : WEXITSTATUS(how);
}

static struct result run_in_shell(const char *command)
{
    int out = capture_file(), err = capture_file();
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, err, STDERR_FILENO);
    pid_t child = start_shell(command, &files);
    dprintf(to_janitor, "%d\n", child);
    int status = await_status(child);
    dprintf(to_janitor, "\n");
    return (struct result){status, read_and_close(out), read_and_close(err)};
}

/* A test program may end by a timeout, a sanitizer's report, Ctrl-C or SIGKILL. So another process
 * cleans up, when its input ends. Each line of that is the group of the running command, if any. */
static void start_janitor(void)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[0], STDIN_FILENO);
    janitor = start_shell("group=; while read -r line; do group=$line; done\n"
                          "[ -z \"$group\" ] || kill -KILL -- \"-$group\"\n"
                          "rm -rf \"$SCRATCH\"",
                          &files);
    close(ends[0]);
    to_janitor = ends[1];
}

static void time_out(int signal)
{
    _exit(write(real_stderr, timeout_message, strlen(timeout_message)) > 0 ? 128 + signal : 1);
}

static int begin_group(void **state)
{
    (void)state;
    real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    sanitizers_report_to(real_stderr);
    signal(SIGALRM, time_out);
    if (!mkdtemp(scratch) || setenv("SCRATCH", scratch, 1))
        return 1;
    start_janitor();
    return 0;
}

CMFixtureFunction harness_begin(void)
{
    cmocka_set_test_filter(getenv("CASES"));
    return begin_group;
}

int harness_end(void **state)
{
    (void)state;
    close(to_janitor);
    return await_status(janitor);
}

void harness_begin_step(const char *name)
{
    alarm(TEST_SECONDS);
    snprintf(timeout_message, sizeof timeout_message, "%s timed out\n", name);
}

int harness_begin_case(void **state)
{
    (void)state;
    leaks_mark();
    harness_begin_step("the test case");
    return 0;
}

int harness_end_case(void **state)
{
    (void)state;
    alarm(0);
    struct text *text, *next;
    LL_FOREACH_SAFE(case_texts, text, next) {
        free(text->characters);
        free(text);
    }
    case_texts = NULL;
    return 0;
}

const char *scratch_folder(void)
{
    return scratch;
}

static bool is_skipped(const char *command)
{
    const char *pattern = getenv("SKIPPED_COMMANDS");
    if (!pattern)
        return false;
    regex_t regex;
    assert_int_equal(regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB), 0);
    bool matches = regexec(&regex, command, 0, NULL, 0) == 0;
    regfree(&regex);
    return matches;
}

static PRINTF_LIKE(1, 0) struct result run_formatted(const char *format, va_list arguments)
{
    char *command;
    assert_true(vasprintf(&command, format, arguments) >= 0);
    if (is_skipped(keep_for_case(command))) {
        leaks_excuse();
        skip();
    }
    return run_in_shell(command);
}

struct result run(const char *command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    struct result result = run_formatted(command, arguments);
    va_end(arguments);
    return result;
}

const char *run_cleanly(const char *command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    struct result result = run_formatted(command, arguments);
    va_end(arguments);
    if (result.status || *result.err)
        print_error("in: %s\n", command);
    assert_clean(result);
    return result.out;
}

static bool has_all(const char *text, const char *const *parts)
{
    while (*parts && strstr(text, *parts))
        parts++;
    return !*parts;
}

struct result run_until_reported(const char *command, const char *const *parts)
{
    enum { FIRST_MILLISECONDS = 100, GROWTH = 4, MOST_MILLISECONDS = 10000 };
    struct result result = {0};
    for (int allowed = FIRST_MILLISECONDS; allowed < MOST_MILLISECONDS; allowed *= GROWTH) {
        result = run("ALLOWED=%g; %s", allowed / 1000.0, command);
        if (has_all(result.err, parts))
            break;
    }
    for (; *parts; parts++)
        assert_contains(result.err, *parts);
    return result;
}

const char *build(const char *compiler, const char *source)
{
    const char *command = case_text("%s %s", compiler, source);
    int count = 0;
    struct executable *executable;
    LL_FOREACH(executables, executable) {
        if (strcmp(executable->command, command) == 0)
            return executable->path;
        count++;
    }
    const char *path = case_text("%s/program%d", scratch, count);
    run_cleanly("%s -o %s", command, path);
    executable = allocate(1, sizeof *executable);
    *executable = (struct executable){strdup(command), strdup(path), executables};
    executables = executable;
    return executable->path;
}

static void fail_showing(struct result result, const char *file, int line)
{
    fprintf(stderr, "status %d\n-- output:\n%s-- errors:\n%s", result.status, result.out,
            result.err);
    _fail(file, line);
}

void check_clean(struct result result, const char *file, int line)
{
    if (result.status || *result.err)
        fail_showing(result, file, line);
}

void check_status(struct result result, int status, const char *file, int line)
{
    if (result.status != status)
        fail_showing(result, file, line);
}

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line)
{
    if ((strstr(text, part) != NULL) != wanted) {
        fprintf(stderr, "\"%s\" should%s be in:\n%s\n", part, wanted ? "" : " not", text);
        _fail(file, line);
    }
}

void check_finding(struct result result, const char *kind, const char *part, const char *file,
                   int line)
{
    check_status(result, STATUS_FINDING, file, line);
    check_contains(result.err, case_text("shmemu: error[%s]: ", kind), true, file, line);
    check_contains(result.err, part, true, file, line);
}
