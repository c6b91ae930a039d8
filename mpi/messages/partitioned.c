/* Partitioned messages. The whole buffer goes as one persistent send, once its last partition is
 * ready. The standard promises no more, so a program that needs a partition sooner is in a
 * deadlock.
 *
 * Sends and receives pair up in the order in which they were made, not started. So each side counts
 * those it has made for a peer and a tag, and that number is part of their context. */
#include "core/findings/finding.h"
#include "core/job/repetition.h"
#include "mpi/messages/p2p.h"

#include <stdlib.h>
#include <uthash.h>

enum { MOST_PARTITIONS_NAMED = 4 };

struct series {
    struct series_key {
        int rank, tag, receives;
    } key;
    uint32_t made;
    UT_hash_handle hh;
};

struct pairing {
    struct object object;
    struct series *series;
};

struct partitioned {
    struct p2p_request p2p;
    int partitions;
    size_t count; /* in each */
    _Atomic bool is_launched;

    /* Of a send. */
    _Atomic bool *is_ready;
    _Atomic int unready;
    uint64_t loan; /* for observers: the request under which the ready partitions are in use */

    /* Any number of threads may ask MPI_Parrived at once, and one of them tells the observers. */
    _Atomic enum sighting { UNSEEN, BEING_SEEN, SEEN } sighting;
};

static void dispose_pairing(void *object)
{
    struct pairing *pairing = object;
    struct series *series = pairing->series;
    HASH_CLEAR(hh, pairing->series);
    for (struct series *next; series; series = next) {
        next = series->hh.next;
        free(series);
    }
}

static uint32_t take_turn(struct mpi_pe *pe, struct comm *comm, struct series_key key)
{
    pthread_mutex_lock(&pe->lock);
    if (!comm->pairing)
        comm->pairing = object_new(OBJECT_INTERNAL, sizeof *comm->pairing, dispose_pairing);
    struct series *series;
    HASH_FIND(hh, comm->pairing->series, &key, sizeof key, series);
    if (!series) {
        series = allocate(1, sizeof *series);
        series->key = key;
        HASH_ADD(hh, comm->pairing->series, key, sizeof key, series);
    }
    uint32_t turn = series->made = series->made % UINT32_MAX + 1;
    pthread_mutex_unlock(&pe->lock);
    return turn;
}

static void hand_over(struct call call, const struct partitioned *own, enum handover_step step)
{
    observe_notice((struct op){OP_HANDOVER, .call = call, .handover = {own, step}});
}

static bool is_launched(const struct mpi_request *request)
{
    return ((const struct partitioned *)request)->is_launched;
}

static bool is_due(const struct mpi_request *request)
{
    return is_launched(request) && p2p_class.is_due(request);
}

static bool advance(struct mpi_request *request)
{
    return is_launched(request) && p2p_class.advance(request);
}

static uint64_t number(const struct mpi_request *request)
{
    return is_launched(request) ? p2p_class.number(request) : 0;
}

static void buffer(struct mpi_request *request)
{
    if (is_launched(request))
        p2p_class.buffer(request);
}

static void print_unready(const struct partitioned *send, FILE *out)
{
    int unready = send->unready, named = 0;
    fprintf(out, "partition%s", unready == 1 ? "" : "s");
    for (int index = 0; index < send->partitions && named < MOST_PARTITIONS_NAMED; index++)
        if (!send->is_ready[index])
            fprintf(out, "%s %d", named++ ? "," : "", index);
    if (unready > named)
        fprintf(out, " and %d more", unready - named);
}

static void describe(const struct mpi_request *request, FILE *out)
{
    const struct partitioned *own = (const struct partitioned *)request;
    if (!own->is_launched) {
        fputs("for MPI_Pready of ", out);
        print_unready(own, out);
        fprintf(out, ", to rank %d with tag %d on %s", own->p2p.peer_rank, own->p2p.envelope.tag,
                comm_label(request->comm));
        return;
    }
    p2p_describe(request, out);
    if (own->p2p.mode == RECEIVE)
        fputs("\nit is partitioned, and MPI promises no partition until the sender has marked all "
              "of them ready",
              out);
}

struct sighting_wait {
    struct wait wait;
    const struct partitioned *own;
};

static bool is_seen(const struct wait *wait)
{
    return CONTAINER_OF(wait, struct sighting_wait, wait)->own->sighting == SEEN;
}

static void describe_sighting(const struct wait *wait, FILE *out)
{
    (void)wait;
    fputs("for another thread's test of the same request", out);
}

static COLD void conclude_observed(struct entry *entry, struct partitioned *own)
{
    if (atomic_compare_exchange_strong(&own->sighting, &(enum sighting){UNSEEN}, BEING_SEEN)) {
        p2p_class.conclude(entry, &own->p2p.request, NULL);
        if (own->loan)
            notice_completion(entry->call, own->loan, NULL, -1);
        hand_over(entry->call, own, HANDOVER_GIVES);
        own->sighting = SEEN;
        bell_ring_lightly(&this_pe->bell);
        return;
    }
    struct sighting_wait awaited = {
        {entry->call, is_seen, describe_sighting, &this_pe->bell, RUNG_SURELY}, own};
    if (own->sighting != SEEN)
        wait_until_over(&awaited.wait);
    hand_over(entry->call, own, HANDOVER_TAKES);
}

static void conclude(struct entry *entry, struct mpi_request *request, MPI_Status *status)
{
    if (UNLIKELY(job.is_observed))
        conclude_observed(entry, (struct partitioned *)request);
    p2p_class.conclude(entry, request, status);
}

/* Another thread may be waiting for the request already, and free it at once. */
static void launch(struct entry *entry, struct partitioned *own)
{
    p2p_start(entry, &own->p2p);
    own->is_launched = true;
    bell_ring_lightly(&this_pe->bell);
}

static void start(struct entry *entry, struct mpi_request *request)
{
    struct partitioned *own = (struct partitioned *)request;
    own->is_launched = false;
    own->sighting = UNSEEN;
    own->unready = own->is_ready ? own->partitions : 0;
    for (int index = 0; own->is_ready && index < own->partitions; index++)
        atomic_store_explicit(&own->is_ready[index], false, memory_order_relaxed);
    own->loan = own->unready && job.is_observed ? new_request_id() : 0;
    if (!own->unready)
        launch(entry, own);
}

static bool let_go(struct entry *entry, struct mpi_request *request)
{
    struct partitioned *own = (struct partitioned *)request;
    hand_over(entry->call, own, HANDOVER_ENDS);
    if (!request->is_active)
        return true;
    reject_leniently(entry, MPI_ERR_REQUEST,
                     "a partitioned request cannot be freed while it is active");
    if (own->loan)
        observe_notice((struct op){OP_REQUEST_FREED, .call = entry->call, .request = own->loan});
    return !own->is_launched || p2p_class.let_go(entry, request);
}

static const struct request_class partitioned_class = {
    is_due, advance,          describe,         conclude,
    start,  .let_go = let_go, .number = number, .buffer = buffer};

static void dispose_partitioned(void *object)
{
    free((void *)((struct partitioned *)object)->is_ready);
    p2p_dispose(object);
}

static MPI_Count total_count(struct entry *entry, int partitions, MPI_Count count)
{
    MPI_Count total = 0;
    if (partitions < 0)
        reject(entry, MPI_ERR_ARG, "the number of partitions is negative (%d)", partitions);
    if (require_count(entry, count) && __builtin_mul_overflow(count, partitions, &total))
        reject(entry, MPI_ERR_COUNT, "%d partitions of %lld elements are too many", partitions,
               (long long)count);
    return entry->error ? 0 : total;
}

static int make_partitioned(struct entry *entry, enum p2p_mode mode, const void *buffer,
                            int partitions, MPI_Count count, MPI_Datatype datatype, int rank,
                            int tag, MPI_Comm handle, MPI_Info info, MPI_Request *request)
{
    struct comm *comm = comm_of(entry, handle);
    MPI_Count total = total_count(entry, partitions, count);
    hints_of(entry, info);
    if (rank == MPI_ANY_SOURCE || tag == MPI_ANY_TAG)
        reject(entry, rank == MPI_ANY_SOURCE ? MPI_ERR_RANK : MPI_ERR_TAG,
               "a partitioned message takes no wildcard");
    struct data data =
        rank == MPI_PROC_NULL ? packed_data(NULL, 0) : data_of(entry, buffer, total, datatype);
    struct partitioned model = {.partitions = partitions, .count = data.count ? (size_t)count : 0};
    p2p_prepare(entry, &model.p2p, mode, comm, data, rank, tag);
    if (!require_pointer(entry, request, "request"))
        return entry->error;
    model.p2p.request.class = &partitioned_class;
    model.p2p.request.is_persistent = true;
    model.p2p.envelope.context = partitioned_context(
        comm, take_turn(entry->pe, comm, (struct series_key){rank, tag, mode == RECEIVE}));
    if (mode != RECEIVE)
        model.is_ready = allocate((size_t)partitions + 1, sizeof *model.is_ready);
    object_retain(data.type);
    struct object *kept = request_keep(&model.p2p.request, sizeof model, dispose_partitioned);
    kept->made_by = entry->call;
    *request = kept->handle;
    return MPI_SUCCESS;
}

ROUTINE(MPI_Psend_init, const void *buf, int partitions, MPI_Count count, MPI_Datatype datatype,
        int dest, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return make_partitioned(ENTER(), SEND_STANDARD, buf, partitions, count, datatype, dest, tag,
                            comm, info, request);
}

ROUTINE(MPI_Precv_init, void *buf, int partitions, MPI_Count count, MPI_Datatype datatype,
        int source, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return make_partitioned(ENTER(), RECEIVE, buf, partitions, count, datatype, source, tag, comm,
                            info, request);
}

ROUTINE(MPI_Psend_init_c, const void *buf, int partitions, MPI_Count count, MPI_Datatype datatype,
        int dest, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return shmemu_MPI_Psend_init(this_call, buf, partitions, count, datatype, dest, tag, comm, info,
                                 request);
}

ROUTINE(MPI_Precv_init_c, void *buf, int partitions, MPI_Count count, MPI_Datatype datatype,
        int source, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return shmemu_MPI_Precv_init(this_call, buf, partitions, count, datatype, source, tag, comm,
                                 info, request);
}

/* NULL on an error. */
static struct partitioned *partitioned_of(struct entry *entry, MPI_Request handle, bool receives)
{
    struct partitioned *own = object_of(entry, OBJECT_REQUEST, handle);
    if (!own)
        return NULL;
    entry->comm = own->p2p.request.comm;
    if (own->p2p.request.class == &partitioned_class && (own->p2p.mode == RECEIVE) == receives)
        return own;
    reject(entry, MPI_ERR_REQUEST, "the request is not from %s",
           receives ? "MPI_Precv_init" : "MPI_Psend_init");
    return NULL;
}

static bool require_partition(struct entry *entry, const struct partitioned *own, int partition)
{
    if (partition < 0 || partition >= own->partitions)
        reject(entry, MPI_ERR_ARG, "there is no partition %d among the request's %d", partition,
               own->partitions);
    return !entry->error;
}

/* Consecutive partitions, or with a list, those at these places in it. */
struct readiness {
    struct partitioned *send;
    int first, last;
    const int *list;
};

static int partition_at(const struct readiness *readiness, int place)
{
    return readiness->list ? readiness->list[place] : place;
}

/* From now on the program may not change it. */
static COLD void lend(struct call call, const struct partitioned *send, int partition)
{
    struct data data = data_slice(&send->p2p.data, partition * (MPI_Aint)send->count, send->count);
    observe_notice((struct op){OP_BUFFER_USED, .call = call, .is_nonblocking = true,
                               .request = send->loan, .use = {data_buffer(&data), false}});
}

static void mark_ready(struct entry *entry, void *arguments)
{
    const struct readiness *readiness = arguments;
    struct partitioned *send = readiness->send;
    int marked = 0;
    for (int place = readiness->first; place <= readiness->last; place++) {
        int partition = partition_at(readiness, place);
        if (atomic_exchange(&send->is_ready[partition], true)) {
            reject(entry, MPI_ERR_ARG, "partition %d has been marked ready before", partition);
            continue;
        }
        marked++;
        if (UNLIKELY(job.is_observed))
            lend(entry->call, send, partition);
    }
    if (!marked)
        return;
    hand_over(entry->call, send, HANDOVER_GIVES);
    if (atomic_fetch_sub(&send->unready, marked) == marked) {
        hand_over(entry->call, send, HANDOVER_TAKES);
        launch(entry, send);
    }
}

static int make_ready(struct entry *entry, MPI_Request handle, int first, int last, const int *list)
{
    struct readiness readiness = {partitioned_of(entry, handle, false), first, last, list};
    if (!readiness.send)
        return entry->error;
    if (!readiness.send->p2p.request.is_active)
        reject(entry, MPI_ERR_REQUEST, "the request is not active; call MPI_Start first");
    for (int place = first; place <= last && !entry->error; place++)
        require_partition(entry, readiness.send, partition_at(&readiness, place));
    return perform_call(entry, readiness.send->p2p.peer, 0, mark_ready, &readiness);
}

ROUTINE(MPI_Pready, int partition, MPI_Request request)
{
    return make_ready(ENTER_NONBLOCKING(NULL), request, partition, partition, NULL);
}

ROUTINE(MPI_Pready_range, int partition_low, int partition_high, MPI_Request request)
{
    return make_ready(ENTER_NONBLOCKING(NULL), request, partition_low, partition_high, NULL);
}

ROUTINE(MPI_Pready_list, int length, const int array_of_partitions[], MPI_Request request)
{
    struct entry *entry = ENTER_NONBLOCKING(NULL);
    if (partitioned_of(entry, request, false) &&
        require_array(entry, array_of_partitions, length, "partitions"))
        make_ready(entry, request, 0, length - 1, array_of_partitions);
    return entry->error;
}

ROUTINE(MPI_Parrived, MPI_Request request, int partition, int *flag)
{
    struct entry *entry = ENTER();
    if (request == MPI_REQUEST_NULL)
        return give_int(entry, flag, true);
    const struct partitioned *receive = partitioned_of(entry, request, true);
    if (!receive || !require_partition(entry, receive, partition))
        return entry->error;
    if (active_repetition && receive->partitions > 1)
        active_repetition->note_unexplored(
            "MPI_Parrived asks for one partition, and here all arrive at once");
    return shmemu_MPI_Request_get_status(this_call, request, flag, MPI_STATUS_IGNORE);
}
