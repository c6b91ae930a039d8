#include "process/join/host.h"

#include "core/job/ending.h"
#include "core/job/model.h"
#include "core/launch/rendezvous.h"
#include "core/memory.h"
#include "core/options/option_table.h"
#include "process/image/guests.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

struct host host;

static pid_t host_pid;
static struct packet message; /* into which the records point */

/* The kernel then kills this process when the pipe ends, so that no job outlives its launcher. */
static void take_lifeline(int pipe_end)
{
    host.lifeline = fcntl(pipe_end, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    fcntl(host.lifeline, F_SETOWN, host_pid);
    fcntl(host.lifeline, F_SETSIG, SIGKILL);
    fcntl(host.lifeline, F_SETFL, O_ASYNC);
}

static void take_streams(void)
{
    int streams[2];
    for (size_t index = 0; index < COUNT_OF(streams); index++)
        streams[index] = fcntl(message.descriptors[index], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    packet_close_descriptors(&message);
    for (size_t index = 0; index < COUNT_OF(streams); index++) {
        dup2(streams[index], STDOUT_FILENO + (int)index);
        close(streams[index]);
    }
}

/* For the patterns of --stdout-file. */
static char *with_percents_doubled(const char *text)
{
    char *doubled = allocate(2 * strlen(text) + 1, 1);
    for (char *end = doubled; *text; *end++ = *text++)
        if (*text == '%')
            *end++ = '%';
    return doubled;
}

/* A path that was given to the launcher starts in its folder, wherever a wrapper has gone. */
static void anchor_path(const char *name, const char *value, const char *folder)
{
    static const enum option_id paths[] = {OPTION_STDOUT_FILE,  OPTION_STDERR_FILE, OPTION_EXPECT,
                                           OPTION_MACHINE,      OPTION_TRACE,       OPTION_REPORT,
                                           OPTION_SUPPRESS_FILE};
    for (size_t index = 0; index < COUNT_OF(paths); index++) {
        const struct option_row *row = &option_table[paths[index]];
        if (strcmp(name, row->variable) != 0 || *value == '/' || !strcmp(value, "-") ||
            option_is_switched_off(row, value))
            continue;
        char *doubled = with_percents_doubled(folder);
        char *path =
            format_text("%s/%s", row->parse == parse_output_pattern ? doubled : folder, value);
        if (paths[index] != OPTION_MACHINE || access(path, F_OK) == 0)
            setenv(name, path, true);
        free(path);
        free(doubled);
    }
}

/* A wrapper may change or unset an option, but one that clears the environment means no harm. */
static void take_options(char **settings, const char *folder)
{
    bool was_cleared = !getenv(TICKET_VARIABLE);
    char *here = getcwd(NULL, 0);
    unsetenv(TRANSCRIPT_VARIABLE);
    for (; *settings; settings++) {
        char *value = *settings;
        const char *name = strsep(&value, "=");
        if (was_cleared || !strcmp(name, TRANSCRIPT_VARIABLE) ||
            !strcmp(name, option_table[OPTION_NPES].variable))
            setenv(name, value, false);
        const char *own = getenv(name);
        if (own && !strcmp(own, value) && (!here || strcmp(here, folder) != 0))
            anchor_path(name, value, folder);
    }
    free(here);
}

/* What the process has only once must suffice for every rank. Each PE then narrows its own. */
static void widen_resources(void)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    for (int pe = 0; pe < host.terms.npes; pe++)
        CPU_OR(&cores, &cores, &host.records[pe].facts.cores);
    sched_setaffinity(0, sizeof cores, &cores);
    for (__rlimit_resource_t resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit own;
        getrlimit(resource, &own);
        struct rlimit widest = own;
        for (int pe = 0; pe < host.terms.npes; pe++) {
            const struct rlimit *limit = &host.records[pe].facts.limits[resource];
            widest.rlim_cur = MAX(widest.rlim_cur, limit->rlim_cur);
            widest.rlim_max = MAX(widest.rlim_max, limit->rlim_max);
        }
        if (memcmp(&widest, &own, sizeof own) != 0 && setrlimit(resource, &widest) != 0)
            setrlimit(resource, &(struct rlimit){MIN(widest.rlim_cur, own.rlim_max), own.rlim_max});
    }
}

void host_begin(uint32_t key, int link, struct packet *packet)
{
    message = *packet;
    host_pid = getpid();
    host = (struct host){.key = key, .link = link};
    packet_take(&message, &host.terms, sizeof host.terms);
    const char *folder = packet_take_text(&message);
    host.command = packet_take_list(&message);
    char **settings = packet_take_list(&message);
    host.records = allocate((size_t)host.terms.npes, sizeof *host.records);
    host.outcomes = allocate((size_t)host.terms.npes, sizeof *host.outcomes);
    for (int pe = 0; pe < host.terms.npes; pe++)
        rank_record_unpack(&message, &host.records[pe]);
    if (host.terms.is_forked)
        take_lifeline(message.descriptors[2]);
    take_streams();
    take_options(settings, folder);
    free(settings);
    widen_resources();
    ticket_drop();
}

static char *const *image_of(int pe)
{
    return host.records[pe].image;
}

bool host_load(void)
{
    for (int pe = 0; pe < job.npes; pe++) {
        job.pes[pe].section = host.records[pe].facts.section;
        job.pes[pe].argv = host.records[pe].argv;
    }
    return guests_load(image_of);
}

static bool prints_to_job(const struct rank_record *record)
{
    for (size_t index = 0; index < record->facts.descriptor_count; index++)
        if (record->descriptors[index].number == STDOUT_FILENO)
            return record->descriptors[index].origin == ORIGIN_STDOUT;
    return false;
}

bool host_keeps_input(const struct options *options, int pe)
{
    return pe == host.terms.host_rank &&
           (!host.terms.is_forked || options->explore || options->replay);
}

/* A writer must meet a broken pipe once the PE has exited. */
static void let_go_of_input(void)
{
    close(STDIN_FILENO);
    (void)open("/dev/null", O_RDONLY);
}

bool host_settle_options(struct options *options)
{
    if (host.terms.is_forked && !host_keeps_input(options, host.terms.host_rank))
        let_go_of_input();
    options->command = host.command;
    options->seconds_spent = options->explore ? 0 : host.terms.seconds_spent;
    bool compares = options->expect_pattern && (options->explore || options->replay);
    for (int pe = 0; compares && pe < host.terms.npes; pe++) {
        if (prints_to_job(&host.records[pe]))
            continue;
        fprintf(stderr,
                "shmemu: --expect cannot judge each schedule, since the wrapper of PE %d has "
                "redirected the program's output\n  help: leave the output as it is, or use "
                "--repeat, which runs the wrappers again each time\n",
                pe);
        return false;
    }
    return true;
}

/* The runs of a search go by without the wrappers. */
bool host_leaves_comparison(void)
{
    return host.terms.has_expectation && !job.options.explore && !job.options.replay;
}

/* Otherwise the job's verdict may yet be every PE's, or its files still to be written. */
static bool may_release_early(void)
{
    const struct options *options = &job.options;
    bool is_judged = options->check || options->chaos || options->explore || options->replay ||
                     options->transcript_path || options->expect_pattern;
    bool is_measured =
        model_is_on() || options->stats || options->trace_path || options->report_path;
    return !is_judged && !is_measured && host.terms.host_rank != NO_RANK &&
           (host.terms.is_forked || host.terms.host_rank != this_pe->number);
}

void host_note_pe_exit(int status)
{
    host.outcomes[this_pe->number].status = status & UINT8_MAX;
    bool ends_job = status & UINT8_MAX && (this_pe->open_apis || !this_pe->was_finalized);
    if (ends_job || !may_release_early() || job_end_is_requested())
        return;
    struct pe_address address;
    memset(&address, 0, sizeof address);
    address.job = host.terms.job;
    address.rank = this_pe->number;
    address.status = status & UINT8_MAX;
    int socket = rendezvous_connect(host.key, &(pid_t){0});
    if (socket < 0)
        return;
    packet_send_plain(socket, MESSAGE_PE_EXIT, &address, sizeof address);
    close(socket);
}

struct outcome host_finish(struct outcome outcome)
{
    if (!host.records || getpid() != host_pid) /* a run of a search */
        return outcome;
    bool is_in_order = job.pes && job_all_pes_exited() && !outcome.signal;
    bool is_some_pes = !outcome.status;
    for (int pe = 0; pe < host.terms.npes; pe++)
        is_some_pes |= host.outcomes[pe].status == outcome.status;
    struct job_ending ending;
    memset(&ending, 0, sizeof ending);
    ending.outcome = outcome;
    ending.is_cut_short = !is_in_order || !is_some_pes;
    ending.has_compared_output = !host_leaves_comparison();
    struct packet packet = {.kind = MESSAGE_FINISH};
    packet_add(&packet, &ending, sizeof ending);
    for (int pe = 0; pe < host.terms.npes; pe++)
        packet_add(&packet, ending.is_cut_short ? &outcome : &host.outcomes[pe], sizeof outcome);
    bool is_sent = packet_send(host.link, &packet);
    packet_free(&packet);
    if (is_sent && packet_receive(host.link, &packet))
        packet_take(&packet, &outcome, sizeof outcome);
    packet_free(&packet);
    return outcome;
}
