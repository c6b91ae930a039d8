#include "process/join/join.h"

#include "core/launch/rendezvous.h"
#include "core/options/option_table.h"
#include "core/system/error_text.h"
#include "process/image/valgrind.h"
#include "process/join/host.h"
#include "process/join/proxy.h"
#include "process/state.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static _Noreturn void refuse(const char *name, int rank)
{
    bool is_stale = errno == ECONNREFUSED;
    const char *reason = is_stale ? "the launcher has ended, or is in another network namespace"
                         : errno == EACCES ? "the launcher is another user's"
                         : errno == 0 || errno == EPIPE || errno == ECONNRESET || errno == EPROTO
                             ? "the launcher has ended, or is another user's or another release's"
                             : error_text(errno);
    dprintf(STDERR_FILENO, "shmemu: %s cannot join its job as PE %d: %s\n", name, rank, reason);
    if (is_stale)
        dprintf(STDERR_FILENO, "  help: to run it as a job of its own, start it with oshrun, or "
                               "after `unset " TICKET_VARIABLE "; ulimit -x unlimited`\n");
    _exit(STATUS_REFUSED);
}

/* A wrapper that sets another number of PEs asks for a job of its own. */
static bool has_own_count(struct ticket ticket)
{
    const char *count = getenv(option_table[OPTION_NPES].variable);
    int npes;
    return count && (parse_pe_count(count, &npes) || npes != ticket.npes);
}

/* In the child, whose own connection tells the launcher its ID. */
static bool ask_to_host(uint32_t key, int *link, struct packet *answer)
{
    int number;
    packet_take(answer, &number, sizeof number);
    packet_free(answer);
    close(*link);
    job_pid = getpid();
    *link = rendezvous_connect(key, &(pid_t){0});
    return *link >= 0 && packet_send_plain(*link, MESSAGE_FORK, &number, sizeof number) &&
           packet_receive(*link, answer);
}

enum join_result join_arrive(char **argv, struct join_terms terms)
{
    struct ticket ticket;
    if (host.records)
        return JOIN_HOST;
    if (!ticket_find(&ticket))
        return JOIN_DIRECT;
    if (has_own_count(ticket)) {
        ticket_drop();
        options_drop_output_variables();
        return JOIN_DIRECT;
    }
    pid_t launcher;
    struct packet arrival = {.kind = MESSAGE_ARRIVAL}, answer;
    int link = description_pack(ticket.rank, argv, terms, &arrival)
                   ? rendezvous_connect(ticket.key, &launcher)
                   : -1;
    if (link < 0 || !packet_send(link, &arrival) || !proxy_await_answer(link, &answer))
        refuse(argv[0], ticket.rank);
    bool forks = answer.kind == MESSAGE_FORK;
    pid_t child = forks ? proxy_fork_host() : 0;
    if (child < 0)
        refuse(argv[0], ticket.rank);
    bool is_proxy = child || answer.kind == MESSAGE_PROXY;
    /* A reader must see the end of a pipe when the PE closes it. The first is the folder. */
    for (size_t index = 0; index < arrival.descriptor_count; index++)
        if (!index || is_proxy || (forks && arrival.descriptors[index] > STDERR_FILENO))
            close(arrival.descriptors[index]);
    if (forks && !child && !ask_to_host(ticket.key, &link, &answer))
        refuse(argv[0], ticket.rank);
    packet_free(&arrival);
    if (answer.kind == MESSAGE_HOST) {
        host_begin(ticket.key, link, &answer);
        return JOIN_HOST;
    }
    pid_t hosting = child;
    if (!forks)
        packet_take(&answer, &hosting, sizeof hosting);
    packet_free(&answer);
    if (is_proxy) {
        valgrind_refer_to(ticket.rank, hosting);
        proxy_serve(link, launcher);
    }
    close(link);
    return JOIN_ALONE;
}

const struct rank_record *join_record(int pe)
{
    return host.records ? &host.records[pe] : NULL;
}
