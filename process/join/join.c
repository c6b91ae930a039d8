#include "process/join/join.h"

#include "core/launch/rendezvous.h"
#include "core/options/option_table.h"
#include "core/system/error_text.h"
#include "process/image/valgrind.h"
#include "process/join/host.h"
#include "process/join/proxy.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static _Noreturn void refuse(const char *name, int rank)
{
    const char *reason = errno == ECONNREFUSED
                             ? "the launcher has ended, or is in another network namespace"
                         : errno == EACCES ? "the launcher is another user's"
                         : errno == 0 || errno == EPIPE || errno == ECONNRESET || errno == EPROTO
                             ? "the launcher has ended, or is another user's or another release's"
                             : error_text(errno);
    dprintf(STDERR_FILENO, "shmemu: %s cannot join its job as PE %d: %s\n", name, rank, reason);
    _exit(STATUS_REFUSED);
}

/* A wrapper that sets another number of PEs asks for a job of its own. */
static bool has_own_count(struct ticket ticket)
{
    const char *count = getenv(option_table[OPTION_NPES].variable);
    int npes;
    return count && (parse_pe_count(count, &npes) || npes != ticket.npes);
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
    /* A reader must see the end of a pipe when the PE closes it. */
    if (answer.kind == MESSAGE_PROXY)
        packet_close_descriptors(&arrival);
    else
        close(arrival.descriptors[0]);
    packet_free(&arrival);
    if (answer.kind == MESSAGE_HOST) {
        host_begin(ticket.key, link, &answer);
        return JOIN_HOST;
    }
    bool is_proxy = answer.kind == MESSAGE_PROXY;
    pid_t hosting;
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
