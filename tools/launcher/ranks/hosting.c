#include "tools/launcher/ranks/hosting.h"

#include "core/output/handover.h"
#include "tools/launcher/ranks/relay.h"
#include "tools/launcher/ranks/spawn.h"
#include "tools/tool.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct request *request;
static const struct options *options;
static struct arrival **candidates;

void hosting_open(const struct request *given_request, const struct options *given_options)
{
    request = given_request;
    options = given_options;
    candidates = allocate((size_t)options->npes, sizeof(struct arrival *));
}

static void add_options(struct packet *packet, const struct joined_job *job)
{
    struct words settings = {0};
    for (char **entry = environ; *entry; entry++)
        if (is_option_variable(*entry) && !has_prefix(*entry, TRANSCRIPT_VARIABLE "="))
            words_add(&settings, *entry);
    if (job->transcript_file >= 0)
        words_add(&settings,
                  format_text(TRANSCRIPT_VARIABLE "=%s", handover_file_path(job->transcript_file)));
    packet_add_list(packet, settings.items);
    free(settings.items);
}

bool hosting_appoint(struct joined_job *job, struct arrival *host)
{
    int lifeline[2] = {0};
    if (job->forks_host && pipe2(lifeline, O_CLOEXEC) != 0)
        jobs_note_shortage();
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
    struct joined_job *job = job_new(members);
    job->host_rank = request->wants_gdb ? NO_RANK : choose_host(members);
    job->forks_host =
        options->npes > 1 && !request->wants_gdb && !members[job->host_rank]->record.facts.watcher;
    pid_t host = request->wants_gdb || job->forks_host ? 0 : members[job->host_rank]->process;
    for (int rank = 0; rank < options->npes; rank++)
        if (rank != job->host_rank)
            packet_send_plain(members[rank]->watch.descriptor, MESSAGE_PROXY, &host, sizeof host);
    if (request->wants_gdb)
        job->debugger = spawn_debugger(&members[fittest_host(members, WATCHER_NONE)]->record);
    else if (job->forks_host)
        packet_send_plain(members[job->host_rank]->watch.descriptor, MESSAGE_FORK, &job->number,
                          sizeof job->number);
    else
        hosting_appoint(job, members[job->host_rank]);
}

/* What the wrappers have printed comes before what the PEs print. */
void hosting_review(void)
{
    if (!relay_is_idle() || !arrivals_match(candidates))
        return;
    relay_make_way();
    if (relay_is_idle())
        start_job(candidates);
}
