#include "tools/launcher/ranks/server.h"

#include "core/launch/rendezvous.h"
#include "core/system/error_text.h"
#include "tools/launcher/ranks/descendants.h"
#include "tools/launcher/ranks/hosting.h"
#include "tools/launcher/ranks/relay.h"
#include "tools/tool.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

static int npes;
static int *sections;

static bool take_forked_host(struct arrival *host, struct packet *packet)
{
    int number;
    packet_take(packet, &number, sizeof number);
    struct joined_job *job = jobs_find(number);
    return job && job->forks_host && !job->host && hosting_appoint(job, host);
}

static void keep_descriptors_for_pe(struct arrival *arrival)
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
        facts->rank >= npes || arrival->packet.descriptor_count != facts->descriptor_count + 1)
        return false;
    struct joined_job *job = jobs_find_debugged(arrival->process);
    if (job) {
        job_start_over(job);
        packet_close_descriptors(&arrival->packet);
        return hosting_appoint(job, arrival);
    }
    facts->section = sections[facts->rank];
    facts->watcher = facts->watcher ? facts->watcher : watcher_of(arrival->process);
    keep_descriptors_for_pe(arrival);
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
    packet_take(packet, &address, sizeof address);
    struct joined_job *job = jobs_find(address.job);
    if (!job || address.rank < 0 || address.rank >= npes || !job->members[address.rank])
        return;
    struct packet *held = &job->members[address.rank]->packet;
    if (packet->kind == MESSAGE_PE_EXIT) {
        job_note_exit_of_pe(job, address);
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

/* Unlike kill, this fails when too many signals are pending. */
static void send_courier(pid_t host, int rank, struct passed_signal passed)
{
    if (sigqueue(host, COURIER_SIGNAL, courier_value(rank, passed)) != 0 && errno != ESRCH)
        relay_say_now(
            format_text("cannot pass signal %d on to PE %d (%s); the limit is `ulimit -i`",
                        passed.number, rank, error_text(errno)));
}

/* A search, or a job that is still loading, takes it as a whole. */
static void pass_signal_on(const struct arrival *proxy, struct packet *packet)
{
    struct joined_job *job = proxy->job;
    struct passed_signal passed;
    int rank = proxy->record.facts.rank;
    packet_take(packet, &passed, sizeof passed);
    if (job->host && job->has_started[rank])
        send_courier(job->host->process, rank, passed);
    else if (job->host)
        kill(job->host->process, passed.number);
    else if (job->forks_host)
        job->early_signal = passed.number;
}

static void take_ending(struct joined_job *job, struct packet *packet)
{
    packet_take(packet, &job->ending, sizeof job->ending);
    packet_take(packet, job->outcomes, (size_t)npes * sizeof *job->outcomes);
    if (job->debugger) /* which may run it again */
        packet_send_plain(job->host->watch.descriptor, MESSAGE_RELEASE, &job->ending.outcome,
                          sizeof job->ending.outcome);
    else
        job_finish(job, true);
}

static void handle_message(struct watch *watch)
{
    struct arrival *arrival = (struct arrival *)watch;
    struct joined_job *job = arrival->job;
    struct packet packet;
    bool is_new = !arrival->has_arrived && !job, stays = packet_receive(watch->descriptor, &packet);
    if (!stays) {
        if (errno == EMFILE)
            jobs_note_shortage();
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
        jobs_lose(arrival);
}

static void handle_connection(struct watch *watch)
{
    pid_t process;
    int socket = rendezvous_accept(watch->descriptor, &process);
    if (socket < 0 && (errno == EMFILE || errno == ENFILE)) {
        jobs_note_shortage();
        watch_stop(watch);
    }
    if (socket < 0)
        return;
    struct arrival *arrival = allocate(1, sizeof *arrival);
    *arrival = (struct arrival){{socket, handle_message, false}, .process = process};
    watch_start(&arrival->watch, EPOLLIN);
}

uint32_t server_open(int given_npes)
{
    static struct watch listener;
    npes = given_npes;
    sections = allocate((size_t)npes, sizeof *sections);
    arrivals_open(npes);
    uint32_t key;
    listener = (struct watch){rendezvous_listen(&key), handle_connection, false};
    if (listener.descriptor < 0)
        refuse("cannot open a socket for the PEs' processes: %s", error_text(errno));
    watch_start(&listener, EPOLLIN);
    return key;
}

void server_set_section(int rank, int section)
{
    sections[rank] = section;
}
