/* Queries, pointers, and the routines that have nothing to do. */
#include "core/heap/partition.h"
#include "core/job/ending.h"
#include "core/job/observer.h"
#include "shmem/entry.h"
#include "shmem/teams.h"

#include <string.h>

static const struct pe *queried_pe(struct call call)
{
    thread_stop_if_job_is_over();
    if (!is_initialized())
        tolerate_after_finalize(call);
    return this_pe;
}

static int count_pes(struct call call)
{
    queried_pe(call);
    return job.npes;
}

static bool is_accessible(struct call call, int pe)
{
    initialized_state(call);
    return pe >= 0 && pe < job.npes;
}

static void *pointer_to(struct call call, shmem_team_t handle, const void *address, int pe)
{
    const struct team *team = queried_team(call, handle);
    if (!team)
        return NULL;
    int peer = valid_pe(call, team, pe);
    if (job_node_of(peer) != job_node_of(this_pe->number))
        return NULL;
    char *remote = translate_or_null(address, 0, peer, ACCESS_READ);
    if (remote && job.is_observed) {
        struct op op;
        begin_op(&op, OP_POINTER, call, NULL);
        op.peer = peer;
        op.pointer.remote = remote;
        observe(&op);
    }
    return remote;
}

ENTRY(int, shmem_my_pe, void)
{
    return queried_pe(THIS_CALL)->number;
}

ENTRY(int, shmem_n_pes, void)
{
    return count_pes(THIS_CALL);
}

OLD_ENTRY(int, _my_pe, void)
{
    return queried_pe(THIS_CALL)->number;
}

OLD_ENTRY(int, _num_pes, void)
{
    return count_pes(THIS_CALL);
}

ENTRY(void, shmem_query_initialized, int *initialized)
{
    require_pointer(THIS_CALL, "result", initialized);
    *initialized = is_initialized();
}

ENTRY(void, shmem_query_thread, int *provided)
{
    require_pointer(THIS_CALL, "result", provided);
    *provided = is_initialized() ? (int)this_pe->shmem->threading.level : SHMEM_THREAD_SINGLE;
}

ENTRY(int, shmem_pe_accessible, int pe)
{
    return is_accessible(THIS_CALL, pe);
}

ENTRY(int, shmem_addr_accessible, const void *addr, int pe)
{
    return is_accessible(THIS_CALL, pe) && translate_or_null(addr, 0, pe, ACCESS_READ);
}

ENTRY(void *, shmem_ptr, const void *dest, int pe)
{
    return pointer_to(THIS_CALL, SHMEM_TEAM_WORLD, dest, pe);
}

ENTRY(void *, shmem_team_ptr, shmem_team_t team, const void *dest, int pe)
{
    return pointer_to(THIS_CALL, team, dest, pe);
}

ENTRY(void, shmem_info_get_version, int *major, int *minor)
{
    require_pointer(THIS_CALL, "major version", major);
    require_pointer(THIS_CALL, "minor version", minor);
    *major = SHMEM_MAJOR_VERSION;
    *minor = SHMEM_MINOR_VERSION;
}

ENTRY(void, shmem_info_get_name, char *name)
{
    require_pointer(THIS_CALL, "name", name);
    memcpy(name, SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING);
}

/* The standard has the library ignore it: it is there for profilers to replace. */
ENTRY(void, shmem_pcontrol, int level, ...)
{
    (void)level;
}

/* Caches are coherent. */
#define CACHE_ROUTINES(whole, line)   \
    OLD_ENTRY(void, whole, void)      \
    {                                 \
    }                                 \
    OLD_ENTRY(void, line, void *dest) \
    {                                 \
        (void)dest;                   \
    }

CACHE_ROUTINES(shmem_clear_cache_inv, shmem_clear_cache_line_inv)
CACHE_ROUTINES(shmem_set_cache_inv, shmem_set_cache_line_inv)
CACHE_ROUTINES(shmem_udcflush, shmem_udcflush_line)
