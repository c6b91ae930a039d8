#include "tools/launcher/ranks/jobs.h"

#include "core/launch/messages.h"
#include "core/launch/rendezvous.h"
#include "core/output/handover.h"
#include "core/system/error_text.h"
#include "tools/launcher/ranks/arrivals.h"
#include "tools/launcher/ranks/descendants.h"
#include "tools/launcher/ranks/relay.h"
#include "tools/launcher/ranks/spawn.h"
#include "tools/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>
#include <utlist.h>

/* So long a rank whose PE has exited waits for the job's end, if it has a use for that: the host's
 * parent, so that `time` counts the job; and one that has failed, for the job's status. */
static const double lingering_time = 1;

struct joined_job {
    int number, host_rank;
    struct arrival **members; /* by rank; NULL once it has been released */
    bool *has_started;        /* by rank: its PE is ready for signals */
    struct arrival *host;     /* NULL until it is forked or gdb has run it, and once it has gone */
    bool forks_host, is_finished;
    bool *lingers;        /* by rank */
    double lingering_end; /* 0 while none does */
    int lifeline, early_signal;
    pid_t debugger;
    pid_t shown_run; /* the latest process whose PEs' output is shown */
    struct job_ending ending;
    struct outcome *outcomes;
    double start;
    int transcript_file;
    struct joined_job *next;
};

struct job_history job_history;

static const struct request *request;
static const struct options *options;
static struct transcript *transcript;
static struct watch listener;
static struct joined_job *jobs;
static int *sections;
static struct release *releases;
static struct arrival **candidates;
static pid_t orphaned_host; /* the latest whose parent was released before it */

#define LOST ((struct outcome){.status = EXIT_FAILURE})

static void note_mishap(const char *text)
{
    job_history.mishap = job_history.mishap ? job_history.mishap : text;
}

static void note_shortage(void)
{
    note_mishap("the launcher has run out of descriptors for the PEs' processes; the limit is "
                "`ulimit -Hn`");
}

static void release(struct joined_job *job, int rank, struct outcome outcome)
{
    struct arrival *member = job->members[rank];
    if (!member)
        return;
    releases[rank] = (struct release){outcome, job->ending.outcome};
    packet_close_descriptors(&member->packet);
    packet_send_plain(member->watch.descriptor,
                      job->is_finished ? MESSAGE_RELEASE : MESSAGE_EARLY_RELEASE, &outcome,
                      sizeof outcome);
    job->members[rank] = NULL;
    if (member != job->host)
        arrival_free(member);
}

static void expect_loss(struct joined_job *job, struct outcome outcome)
{
    job->ending = (struct job_ending){outcome, true, false};
    for (int rank = 0; rank < options->npes; rank++)
        job->outcomes[rank] = outcome;
}

static void collect_transcript(int file)
{
    struct transcript *printed = relay_keeps_pipes() ? NULL : transcript_read(file);
    if (printed)
        transcript_append(transcript, printed);
    transcript_free(printed);
    close(file);
}

static void finish(struct joined_job *job, bool is_explained)
{
    job->is_finished = true;
    if (transcript) {
        collect_transcript(job->transcript_file);
        job_history.has_compared_output |= job->ending.has_compared_output;
    }
    if (options->explore || job->debugger)
        job_history.seconds_unlimited += events_now() - job->start;
    if (job->ending.is_cut_short && !has_failed(job_history.failure)) {
        job_history.failure = job->ending.outcome;
        job_history.is_failure_explained = is_explained;
    }
    if (job->forks_host && job->host) {
        struct outcome own = job->outcomes[job->host_rank];
        if (!job->members[job->host_rank]) {
            orphaned_host = job->host->process;
            own = job->ending.is_cut_short ? own : (struct outcome){0};
        }
        packet_send_plain(job->host->watch.descriptor, MESSAGE_RELEASE, &own, sizeof own);
    }
    for (int rank = 0; rank < options->npes; rank++)
        release(job, rank, job->outcomes[rank]);
}

static void job_free(struct joined_job *job)
{
    LL_DELETE(jobs, job);
    if (job->lifeline)
        close(job->lifeline);
    free(job->members);
    free(job->lingers);
    free(job->has_started);
    free(job->outcomes);
    free(job);
}

/* A host says nothing if it is killed, if a sanitizer ends it, or if its only PE calls exec. */
static void lose_host(struct joined_job *job)
{
    job->host = NULL;
    if (job->debugger)
        return;
    if (!job->is_finished) {
        if (!job->forks_host)
            job->members[job->host_rank] = NULL;
        expect_loss(job, options->npes > 1 ? LOST : (struct outcome){0});
        finish(job, false);
        releases[job->host_rank] = (struct release){0};
    }
    job_free(job);
}

static void lose(struct arrival *arrival)
{
    struct joined_job *job = arrival->job;
    int rank = arrival->record.facts.rank;
    if (job && job->host == arrival) {
        lose_host(job);
    } else if (job) {
        job->members[rank] = NULL;
        job_history.has_killed_proxy |= !job_history.mishap;
        note_mishap(format_text("the process that stood for PE %d was killed", rank));
    } else if (arrival->has_arrived) {
        arrivals_remove(arrival);
    }
    arrival_free(arrival);
}

static void add_options(struct packet *packet, const struct joined_job *job)
{
    struct words settings = {0};
    for (char **entry = environ; *entry; entry++)
        if (is_option_variable(*entry) && !has_prefix(*entry, TRANSCRIPT_VARIABLE "="))
            words_add(&settings, *entry);
    if (transcript)
        words_add(&settings,
                  format_text(TRANSCRIPT_VARIABLE "=%s", handover_file_path(job->transcript_file)));
    packet_add_list(packet, settings.items);
    free(settings.items);
}

static bool appoint(struct joined_job *job, struct arrival *host)
{
    int lifeline[2] = {0};
    if (job->forks_host && pipe2(lifeline, O_CLOEXEC) != 0)
        note_shortage();
    if (job_history.mishap)
        return false;
    struct job_terms terms = {job->number,
                              options->npes,
                              job->host_rank,
                              job->debugger ? 0 : events_now() - job_history.seconds_unlimited,
                              job->forks_host,
                              options->expect_pattern,
                              options->stdout_pattern || options->stderr_pattern,
                              relay_keeps_pipes()};
    struct packet packet = {.kind = MESSAGE_HOST};
    char *folder = get_current_dir_name();
    packet_add(&packet, &terms, sizeof terms);
    packet_add_text(&packet, folder ? folder : ".");
    packet_add_list(&packet, command_to_repeat(request, options->npes));
    add_options(&packet, job);
    for (int rank = 0; rank < options->npes; rank++)
        rank_record_pack(&job->members[rank]->record, &packet);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        packet_add_descriptor(&packet, job->debugger ? stream : relay_job_stream(stream));
    if (job->forks_host)
        packet_add_descriptor(&packet, lifeline[0]);
    job->lifeline = lifeline[1];
    job->host = host;
    host->job = job;
    memset(job->has_started, 0, (size_t)options->npes * sizeof *job->has_started);
    packet_send(host->watch.descriptor, &packet);
    packet_free(&packet);
    free(folder);
    if (job->forks_host)
        close(lifeline[0]);
    if (job->early_signal)
        kill(host->process, job->early_signal);
    return true;
}

static int fittest_host(struct arrival *const *members, enum watcher watcher)
{
    int chosen = -1;
    for (int rank = 0; rank < options->npes; rank++) {
        const struct rank_facts *facts = &members[rank]->record.facts;
        if (facts->watcher >= watcher &&
            (chosen < 0 || facts->fitness_as_host > members[chosen]->record.facts.fitness_as_host))
            chosen = rank;
    }
    return chosen;
}

/* The job runs where a tool watches, or the tool would see nothing of it. */
static int choose_host(struct arrival *const *members)
{
    int chosen = 0, watched = 0;
    bool is_mixed = false;
    for (int rank = 0; rank < options->npes; rank++) {
        enum watcher own = members[rank]->record.facts.watcher;
        enum watcher best = members[chosen]->record.facts.watcher;
        watched += own != WATCHER_NONE;
        is_mixed |= own && best && own != best;
        chosen = own > best ? rank : chosen;
    }
    chosen = fittest_host(members, members[chosen]->record.facts.watcher);
    if (is_mixed || (watched > 1 && watched < options->npes))
        relay_say(format_text("all PEs run in the process of PE %d, so its tool sees them all, "
                              "and those of the other PEs see nothing",
                              chosen));
    return chosen;
}

static void start_job(struct arrival *const *members)
{
    size_t npes = (size_t)options->npes;
    struct joined_job *job = allocate(1, sizeof *job);
    *job = (struct joined_job){.number = ++job_history.count,
                               .host_rank = request->wants_gdb ? NO_RANK : choose_host(members),
                               .members = allocate(npes, sizeof(struct arrival *)),
                               .has_started = allocate(npes, sizeof *job->has_started),
                               .lingers = allocate(npes, sizeof *job->lingers),
                               .outcomes = allocate(npes, sizeof *job->outcomes),
                               .start = events_now(),
                               .transcript_file = transcript ? handover_file_new() : -1};
    LL_PREPEND(jobs, job);
    job->forks_host =
        npes > 1 && !request->wants_gdb && !members[job->host_rank]->record.facts.watcher;
    pid_t host = request->wants_gdb || job->forks_host ? 0 : members[job->host_rank]->process;
    for (int rank = 0; rank < options->npes; rank++) {
        arrivals_remove(job->members[rank] = members[rank]);
        members[rank]->job = job;
        if (rank != job->host_rank)
            packet_send_plain(members[rank]->watch.descriptor, MESSAGE_PROXY, &host, sizeof host);
    }
    if (request->wants_gdb)
        job->debugger = spawn_debugger(&members[fittest_host(members, WATCHER_NONE)]->record);
    else if (job->forks_host)
        packet_send_plain(members[job->host_rank]->watch.descriptor, MESSAGE_FORK, &job->number,
                          sizeof job->number);
    else
        appoint(job, members[job->host_rank]);
}

static bool take_forked_host(struct arrival *host, struct packet *packet)
{
    int number;
    struct joined_job *job;
    packet_take(packet, &number, sizeof number);
    LL_SEARCH_SCALAR(jobs, job, number, number);
    return job && job->forks_host && !job->host && appoint(job, host);
}

static void end_lingering(struct joined_job *job)
{
    if (job->lingering_end <= 0 || !events_time_has_come(job->lingering_end))
        return;
    job->lingering_end = 0;
    for (int rank = 0; rank < options->npes; rank++)
        if (job->lingers[rank])
            release(job, rank, job->outcomes[rank]);
}

static void note_pe_exit(struct joined_job *job, struct pe_address address)
{
    struct outcome outcome = job->outcomes[address.rank] =
        (struct outcome){.status = address.status};
    if (!has_failed(job->ending.outcome))
        job->ending.outcome = outcome;
    job->lingers[address.rank] = address.status || address.rank == job->host_rank;
    if (!job->lingers[address.rank])
        release(job, address.rank, outcome);
    else if (job->lingering_end <= 0)
        job->lingering_end = events_now() + lingering_time;
}

/* What the wrappers have printed comes before what the PEs print. */
void jobs_review(void)
{
    struct joined_job *job;
    LL_FOREACH(jobs, job)
        end_lingering(job);
    if (!relay_is_idle() || !arrivals_match(candidates))
        return;
    relay_make_way();
    if (relay_is_idle())
        start_job(candidates);
}

static void keep_wrappers_descriptors(struct arrival *arrival)
{
    struct rank_record *record = &arrival->record;
    int *descriptors = arrival->packet.descriptors;
    size_t kept = 1;
    for (size_t index = 0; index < record->facts.descriptor_count; index++) {
        struct rank_descriptor *descriptor = &record->descriptors[index];
        int own = descriptors[index + 1];
        descriptor->origin = relay_origin(record->facts.rank, own, descriptor->number);
        if (descriptor->origin == ORIGIN_WRAPPER || relay_keeps_pipes())
            descriptors[kept++] = own;
        else
            close(own);
    }
    arrival->packet.descriptor_count = kept;
}

static bool take_arrival(struct arrival *arrival, struct packet *packet)
{
    struct rank_facts *facts = &arrival->record.facts;
    arrival->packet = *packet;
    *packet = (struct packet){0};
    if (!rank_record_unpack(&arrival->packet, &arrival->record) || facts->rank < 0 ||
        facts->rank >= options->npes ||
        arrival->packet.descriptor_count != facts->descriptor_count + 1)
        return false;
    struct joined_job *job;
    LL_FOREACH(jobs, job) {
        if (!job->debugger || !descends_from(arrival->process, job->debugger))
            continue;
        if (job->host)
            lose(job->host);
        packet_close_descriptors(&arrival->packet);
        expect_loss(job, LOST);
        return appoint(job, arrival);
    }
    facts->section = sections[facts->rank];
    facts->watcher = facts->watcher ? facts->watcher : watcher_of(arrival->process);
    keep_wrappers_descriptors(arrival);
    arrival->has_arrived = true;
    arrivals_add(arrival);
    return true;
}

/* A search shows its first run, and later the one that fails. Their output must not mix. */
static void note_shown_run(struct joined_job *job, pid_t run)
{
    if (job->shown_run && job->shown_run != run && relay_keeps_pipes())
        relay_start_over();
    job->shown_run = run;
}

static void serve_pe(const struct arrival *pe, struct packet *packet)
{
    struct pe_address address;
    struct joined_job *job;
    packet_take(packet, &address, sizeof address);
    LL_SEARCH_SCALAR(jobs, job, number, address.job);
    if (!job || address.rank < 0 || address.rank >= options->npes || !job->members[address.rank])
        return;
    struct packet *held = &job->members[address.rank]->packet;
    if (packet->kind == MESSAGE_PE_EXIT) {
        note_pe_exit(job, address);
        return;
    }
    if (!address.is_unseen)
        note_shown_run(job, pe->process);
    packet_send(pe->watch.descriptor,
                &(struct packet){MESSAGE_FETCH, .descriptors = held->descriptors,
                                 .descriptor_count = held->descriptor_count});
    job->has_started[address.rank] = !address.runs_again || job->debugger;
    if (!address.runs_again)
        packet_close_descriptors(held);
}

/* A search, or a job that is still loading, takes it as a whole. */
static void pass_signal_on(const struct arrival *proxy, struct packet *packet)
{
    struct joined_job *job = proxy->job;
    struct passed_signal passed;
    int rank = proxy->record.facts.rank;
    packet_take(packet, &passed, sizeof passed);
    if (job->host && job->has_started[rank])
        sigqueue(job->host->process, COURIER_SIGNAL, courier_value(rank, passed));
    else if (job->host)
        kill(job->host->process, passed.number);
    else if (job->forks_host)
        job->early_signal = passed.number;
}

static void take_ending(struct joined_job *job, struct packet *packet)
{
    packet_take(packet, &job->ending, sizeof job->ending);
    packet_take(packet, job->outcomes, (size_t)options->npes * sizeof *job->outcomes);
    if (job->debugger) /* which may run it again */
        packet_send_plain(job->host->watch.descriptor, MESSAGE_RELEASE, &job->ending.outcome,
                          sizeof job->ending.outcome);
    else
        finish(job, true);
}

static void handle_message(struct watch *watch)
{
    struct arrival *arrival = (struct arrival *)watch;
    struct joined_job *job = arrival->job;
    struct packet packet;
    bool is_new = !arrival->has_arrived && !job, stays = packet_receive(watch->descriptor, &packet);
    if (!stays) {
        if (errno == EMFILE)
            note_shortage();
    } else if (is_new && packet.kind == MESSAGE_ARRIVAL) {
        stays = take_arrival(arrival, &packet);
    } else if (is_new && packet.kind == MESSAGE_FORK) {
        stays = take_forked_host(arrival, &packet);
    } else if (is_new && (packet.kind == MESSAGE_FETCH || packet.kind == MESSAGE_PE_EXIT)) {
        serve_pe(arrival, &packet);
        stays = false;
    } else if (job && packet.kind == MESSAGE_SIGNAL) {
        pass_signal_on(arrival, &packet);
    } else if (job && job->host == arrival && packet.kind == MESSAGE_FINISH) {
        take_ending(job, &packet);
    }
    packet_close_descriptors(&packet);
    packet_free(&packet);
    if (!stays)
        lose(arrival);
}

static void handle_connection(struct watch *watch)
{
    pid_t process;
    int socket = rendezvous_accept(watch->descriptor, &process);
    if (socket < 0 && (errno == EMFILE || errno == ENFILE)) {
        note_shortage();
        watch_stop(watch);
    }
    if (socket < 0)
        return;
    struct arrival *arrival = allocate(1, sizeof *arrival);
    *arrival = (struct arrival){{socket, handle_message, false}, .process = process};
    watch_start(&arrival->watch, EPOLLIN);
}

uint32_t jobs_open(const struct request *given_request, const struct options *given_options,
                   struct transcript *given_transcript)
{
    request = given_request;
    options = given_options;
    transcript = given_transcript;
    sections = allocate((size_t)options->npes, sizeof *sections);
    releases = allocate((size_t)options->npes, sizeof *releases);
    candidates = allocate((size_t)options->npes, sizeof(struct arrival *));
    arrivals_open(options->npes);
    uint32_t key;
    listener = (struct watch){rendezvous_listen(&key), handle_connection, false};
    if (listener.descriptor < 0)
        refuse("cannot open a socket for the PEs' processes: %s", error_text(errno));
    watch_start(&listener, EPOLLIN);
    return key;
}

void jobs_set_section(int rank, int section)
{
    sections[rank] = section;
}

void jobs_note_exit(pid_t process, struct outcome outcome)
{
    if (process == orphaned_host) { /* in which a sanitizer may have found a leak */
        orphaned_host = 0;
        job_history.is_failure_explained |= !has_failed(job_history.failure);
        job_history.failure = has_failed(job_history.failure) ? job_history.failure : outcome;
    }
    struct joined_job *job;
    LL_SEARCH_SCALAR(jobs, job, debugger, process);
    if (!job)
        return;
    if (job->host)
        lose(job->host);
    finish(job, true);
    job_free(job);
}

bool jobs_are_running(void)
{
    struct joined_job *job;
    LL_SEARCH_SCALAR(jobs, job, is_finished, false);
    return job;
}

bool jobs_have_host(void)
{
    return jobs;
}

void jobs_kill_hosts(void)
{
    const struct joined_job *job;
    LL_FOREACH(jobs, job)
        if (job->host)
            kill(job->host->process, SIGKILL);
}

struct release jobs_last_release(int rank)
{
    return releases[rank];
}
