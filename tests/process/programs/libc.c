/* Uses what libc keeps for a process. The barriers make the PEs take turns with it. */
#define _GNU_SOURCE
#include "scenario.h"

#include <argp.h>
#include <err.h>
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <getopt.h>
#include <locale.h>
#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

static int word_count;
static char **words;

static void generators(void)
{
    static int32_t table[16];
    printf("%d %f\n", rand(), drand48());
    srand((unsigned)me);
    srand48(me);
    for (int turn = 0; turn < 3; turn++) {
        shmem_barrier_all();
        long first = random(), second = lrand48(), third = mrand48();
        printf("%d %ld %ld %ld\n", rand(), first, second, third);
    }
    char *old = initstate((unsigned)me + 7, (char *)table, sizeof table);
    unsigned short parameters[7] = {1, 2, 3, 5, (unsigned short)me, 0, 9};
    printf("%ld %u\n", random(), seed48(parameters)[1]);
    lcong48(parameters);
    shmem_barrier_all();
    printf("%d\n", setstate(old) == (char *)table);
    printf("%ld %ld\n", random(), nrand48(parameters));
}

static void buffers(void)
{
    char text[64];
    snprintf(text, sizeof text, "a%d,b%d;;c%d", me, me, me);
    for (char *word = strtok(text, ",;"); word; word = strtok(NULL, ",;")) {
        shmem_barrier_all();
        puts(word);
    }
    time_t time = (time_t)me * 400000000000;
    const char *line = ctime(&time);
    const struct tm *parts = gmtime(&time);
    hcreate(8);
    hsearch((ENTRY){"key", text}, ENTER);
    shmem_barrier_all();
    printf("%s%d %d\n", line, parts->tm_year, parts == localtime(&time));
    puts(hsearch((ENTRY){"key", NULL}, FIND)->data);
}

static void options(void)
{
    static const struct option long_options[] = {{"size", required_argument, NULL, 's'}, {0}};
    printf("%d %d %d\n", optind, opterr, optopt);
    opterr = me != 1;
    words[0][0] = (char)('A' + me);
    for (int letter; (letter = getopt_long(word_count, words, "abn:", long_options, NULL)) != -1;) {
        shmem_barrier_all();
        printf("%c %d %s\n", letter, optind, optarg ? optarg : "-");
    }
    while (optind < word_count)
        puts(words[optind++]);
}

const char *argp_program_version = "version 1.2";

static error_t take_option(int key, char *argument, struct argp_state *state)
{
    if (key == 'x')
        argp_error(state, "PE %d dislikes %s", me, argument);
    if (key == 'n')
        printf("%d got %s\n", me, argument);
    return key == 'n' || key == ARGP_KEY_ARG ? 0 : ARGP_ERR_UNKNOWN;
}

static void say(int status, void *text)
{
    printf("%s %d on %d\n", (char *)text, status, me);
}

static void say_goodbye(void)
{
    say(0, "goodbye");
}

static void parser(void)
{
    static const struct argp_option list[] = {
        {"number", 'n', "N", 0, "A number", 0}, {"exit", 'x', "WHY", 0, "Fail", 0}, {0}};
    shmem_finalize();
    atexit(say_goodbye);
    argp_parse(&(struct argp){.options = list, .parser = take_option}, word_count, words, 0, 0, 0);
    exit(0);
}

static int construction_count;
static const char *last_words;

__attribute__((constructor)) static void construct(int argc, char **argv)
{
    construction_count += argc > 1 && argv[1];
}

__attribute__((destructor)) static void destruct(void)
{
    if (last_words)
        say(construction_count, (char *)last_words);
}

static void add_handler(void)
{
    atexit(say_goodbye);
}

static void *exit_later(void *main_thread)
{
    pthread_join(*(pthread_t *)main_thread, NULL);
    puts("the last thread");
    return NULL;
}

static void endings(void)
{
    static pthread_t main_thread;
    last_words = "destructor";
    on_exit(say, "on_exit");
    atexit(add_handler);
    at_quick_exit(say_goodbye);
    setvbuf(stdout, NULL, _IOLBF, 0);
    shmem_finalize();
    errno = ENOENT;
    main_thread = pthread_self();
    switch (me) {
    case 0:
        exit(3);
    case 1:
        err(3, "err %d", me);
    case 2:
        errx(3, "errx %d", me);
    case 3:
        error(0, 0, "first");
        error_at_line(3, EACCES, "a.c", 7, "after %u", error_message_count);
        break;
    case 4:
        quick_exit(3);
    case 5:
        _exit(3);
    default:
        pthread_create(&(pthread_t){0}, NULL, exit_later, &main_thread);
        pthread_exit(NULL);
    }
}

static void print_file(const char *path)
{
    char line[64];
    FILE *file = fopen(path, "r");
    while (fgets(line, sizeof line, file))
        printf("in the file: %s", line);
    fclose(file);
    unlink(path);
}

static void redirection(void)
{
    char path[4096], word[8];
    snprintf(path, sizeof path, "%s/%d.log", getenv("SCRATCH"), (int)getpid());
    printf("before %d\n", fileno(stdout));
    fflush(stdout);
    int saved = dup(STDOUT_FILENO), saved_errors = dup(STDERR_FILENO);
    if (me != 1 && freopen(path, "w", stdout))
        dup2(fileno(stdout), fileno(stderr));
    shmem_barrier_all();
    printf("logged by %d\n", me);
    fflush(NULL);
    dprintf(STDOUT_FILENO, "directly\n");
    if (me != 1 && system("echo by a command; cat") != 0)
        abort();
    errno = EPERM;
    perror("perror");
    dup2(saved, STDOUT_FILENO);
    dup2(saved_errors, STDERR_FILENO);
    if (me != 1 && freopen(path, "r", stdin) && scanf("%7s", word) == 1) {
        printf("%s %ld\n", word, ftell(stdin));
        print_file(path);
    }
    int result = me == 2 ? fclose(stdout) : 0;
    shmem_barrier_all();
    fprintf(stderr, "%d %d\n", result, puts("after"));
}

static void descriptors(void)
{
    char path[4096];
    struct stat status;
    snprintf(path, sizeof path, "%s/%d.log", getenv("SCRATCH"), (int)getpid());
    int saved = dup(STDOUT_FILENO);
    close(STDOUT_FILENO);
    int opened = open(path, O_WRONLY | O_CREAT, 0600);
    printf("%*d\n", 2 + me, opened);
    fflush(stdout);
    long offset = lseek(STDOUT_FILENO, 0, SEEK_CUR);
    int result = ftruncate(STDOUT_FILENO, offset + 5) | fsync(STDOUT_FILENO);
    dup2(saved, STDOUT_FILENO);
    if (!freopen(path, "r", stdin) || fstat(fileno(stdin), &status))
        abort();
    const char *text = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fileno(stdin), 0);
    printf("%d %ld %ld %d %s", result, offset, status.st_size, fileno(stdin), text);
    unlink(path);
}

static void wide(void)
{
    setlocale(LC_ALL, "C.UTF-8");
    wprintf(L"%d \u00e9", me);
    shmem_barrier_all();
    fputws(L"\u00fc", stdout);
    putwchar(fwide(stdout, 0) > 0 ? L'\n' : L'?');
}

static void children(void)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%d.log", getenv("SCRATCH"), (int)getpid());
    FILE *log = fopen(path, "w");
    fprintf(log, "once for the parent and once for its child\n");
    pid_t parent = getpid();
    shmem_barrier_all();
    pid_t child = fork();
    if (child == 0)
        exit(10 + me + (getpid() == parent));
    int status;
    printf("%d ", wait(&status) == child);
    printf("%d %d\n", WEXITSTATUS(status), WEXITSTATUS(system("exit 4")));
    shmem_barrier_all();
    fclose(log);
    print_file(path);
}

static volatile sig_atomic_t signal_count;

static void count_signal(int number)
{
    signal_count += number == SIGUSR1;
}

static void signals(void)
{
    printf("%d\n", signal(SIGUSR1, count_signal) == SIG_DFL);
    shmem_barrier_all();
    for (int turn = 0; turn < me; turn++)
        kill(getpid(), SIGUSR1);
    raise(SIGUSR1);
    printf("%d %d\n", signal_count, signal(SIGUSR1, SIG_DFL) == count_signal);
}

static _Thread_local int *pointer_to_me = &me;

static int report_thread(void *unused)
{
    printf("%d %d %d\n", shmem_my_pe(), *pointer_to_me, pointer_to_me == &me);
    return unused ? 0 : -5;
}

static void threads(void)
{
    thrd_t thread;
    int result = report_thread(NULL);
    thrd_create(&thread, report_thread, NULL);
    thrd_join(thread, &result);
    printf("%d\n", result);
#pragma omp parallel num_threads(3)
    report_thread(NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(generators), SCENARIO(buffers),     SCENARIO(options),     SCENARIO(parser),
        SCENARIO(endings),    SCENARIO(redirection), SCENARIO(descriptors), SCENARIO(wide),
        SCENARIO(children),   SCENARIO(signals),     SCENARIO(threads),     {0}};
    program_invocation_name = program_invocation_short_name = "program";
    word_count = argc - 1;
    words = argv + 1;
    return run_scenario(scenarios, argv[1]);
}
