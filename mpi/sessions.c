#include "mpi/sessions.h"

#include "core/memory.h"
#include "mpi/communicators/group.h"
#include "mpi/errors.h"
#include "mpi/leftovers.h"
#include "mpi/lifetime.h"
#include "mpi/messages/p2p.h"

#include <stdlib.h>
#include <strings.h>

static const char *const process_sets[] = {"mpi://WORLD", "mpi://SELF"};

#define LEVEL(name) \
    {               \
#name, name \
    }

static const struct thread_level {
    const char *name;
    int value;
} levels[] = {LEVEL(MPI_THREAD_MULTIPLE), LEVEL(MPI_THREAD_SERIALIZED), LEVEL(MPI_THREAD_FUNNELED),
              LEVEL(MPI_THREAD_SINGLE)};

struct comm *session_of(struct entry *entry, MPI_Session handle)
{
    struct comm *session = object_of(entry, OBJECT_SESSION, handle);
    return entry->comm = session ? session : entry->pe->world;
}

struct process_set process_set_named(const char *name)
{
    if (strcasecmp(name, process_sets[0]) == 0)
        return (struct process_set){0, job.npes};
    return (struct process_set){this_pe->number, strcasecmp(name, process_sets[1]) == 0};
}

static void dispose_session(void *object)
{
    struct comm *session = object;
    object_release(session->errhandler);
    object_release(session->hints);
    object_release(session->send_buffer);
}

/* A session that asks for no level, or for one that does not exist, gets the highest. */
static const struct thread_level *level_asked_for(const struct info *hints)
{
    const char *name = info_value(hints, "thread_level");
    for (size_t index = 0; name && index < COUNT_OF(levels); index++)
        if (strcasecmp(name, levels[index].name) == 0)
            return &levels[index];
    return levels;
}

ROUTINE(MPI_Session_init, MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session)
{
    struct entry *entry = ENTER_ANY_TIME();
    struct comm *made = object_new(OBJECT_SESSION, sizeof *made, dispose_session);
    made->session = made;
    made->errhandler = &errors_are_fatal;
    comm_take_handler(entry, made, errhandler);
    entry->comm = made;
    const struct thread_level *level = level_asked_for(hints_of(entry, info));
    if (!require_pointer(entry, session, "new session")) {
        object_take_back(made);
        return entry->error;
    }
    put_off_mpi_leftovers();
    add_mpi_user(entry, level->value);
    made->object.made_by = entry->call;
    made->hints = info_new();
    info_set(made->hints, "thread_level", level->name);
    info_set(made->hints, "mpi_memory_alloc_kinds", MEMORY_KINDS);
    *session = made->object.handle;
    return MPI_SUCCESS;
}

/* A send that works from a copy needs nothing more of this PE. */
static bool uses_buffer_in_session(const struct mpi_request *request, const void *session)
{
    return request->comm && request->comm->session == session &&
           !(request->class == &p2p_class && ((const struct p2p_request *)request)->original_type);
}

static void finalize(struct entry *entry, void *session)
{
    bool is_last = audit_if_last_user(entry);
    if (!is_last)
        report_open_requests(entry, session);
    await_orphans(entry, uses_buffer_in_session, session);
    if (is_last && job.is_observed)
        observe_completion(entry, NULL, -1, false);
}

ROUTINE(MPI_Session_finalize, MPI_Session *session)
{
    struct entry *entry = ENTER_ANY_TIME();
    struct comm *ended =
        require_pointer(entry, session, "session") ? session_of(entry, *session) : NULL;
    if (perform_call(entry, -1, 0, finalize, ended))
        return entry->error;
    object_take_back(ended);
    *session = MPI_SESSION_NULL;
    remove_mpi_user(entry->pe);
    return MPI_SUCCESS;
}

ROUTINE(MPI_Session_get_info, MPI_Session session, MPI_Info *info_used)
{
    struct entry *entry = ENTER();
    return give_info(entry, info_used, session_of(entry, session)->hints);
}

ROUTINE(MPI_Session_get_num_psets, MPI_Session session, MPI_Info info, int *npset_names)
{
    struct entry *entry = ENTER();
    session_of(entry, session);
    hints_of(entry, info);
    return give_int(entry, npset_names, COUNT_OF(process_sets));
}

ROUTINE(MPI_Session_get_nth_pset, MPI_Session session, MPI_Info info, int n, int *pset_len,
        char *pset_name)
{
    struct entry *entry = ENTER();
    session_of(entry, session);
    hints_of(entry, info);
    if (n < 0 || n >= (int)COUNT_OF(process_sets))
        return reject(entry, MPI_ERR_ARG, "there is no process set number %d", n);
    return give_sized_text(entry, pset_name, pset_len, process_sets[n]);
}

static struct process_set process_set_of(struct entry *entry, MPI_Session session, const char *name)
{
    session_of(entry, session);
    if (!require_pointer(entry, name, "name"))
        return (struct process_set){0};
    struct process_set set = process_set_named(name);
    if (!set.size)
        reject(entry, MPI_ERR_ARG, "there is no process set \"%s\", only %s and %s", name,
               process_sets[0], process_sets[1]);
    return set;
}

ROUTINE(MPI_Session_get_pset_info, MPI_Session session, const char *pset_name, MPI_Info *info)
{
    struct entry *entry = ENTER();
    char *size = format_text("%d", process_set_of(entry, session, pset_name).size);
    give_hints(entry, info, (const struct hint[]){{"mpi_size", size}, {NULL, NULL}}, NULL);
    free(size);
    return entry->error;
}

ROUTINE(MPI_Group_from_session_pset, MPI_Session session, const char *pset_name,
        MPI_Group *newgroup)
{
    struct entry *entry = ENTER();
    struct process_set set = process_set_of(entry, session, pset_name);
    return give_group_of(entry, newgroup,
                         set.size == job.npes ? entry->pe->everyone : entry->pe->self);
}
