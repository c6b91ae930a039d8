#include "mpi/requests/compound.h"

#include "mpi/requests/status.h"

#include <stdlib.h>

enum { MOST_PARTS_DESCRIBED = 2 };

struct compound {
    struct mpi_request request;
    struct mpi_request **parts;
    size_t count;
    _Atomic size_t complete; /* so many at the front are */
};

static bool is_due(const struct mpi_request *request)
{
    const struct compound *whole = (const struct compound *)request;
    size_t next = whole->complete;
    return next == whole->count || whole->parts[next]->class->is_due(whole->parts[next]);
}

static bool advance(struct mpi_request *request)
{
    struct compound *whole = (struct compound *)request;
    size_t next = whole->complete;
    while (next < whole->count && whole->parts[next]->class->advance(whole->parts[next]))
        whole->complete = ++next;
    return next == whole->count;
}

static void describe(const struct mpi_request *request, FILE *out)
{
    const struct compound *whole = (const struct compound *)request;
    int described = 0;
    for (size_t index = 0; index < whole->count && described < MOST_PARTS_DESCRIBED; index++) {
        const struct mpi_request *part = whole->parts[index];
        if (part->class->is_due(part))
            continue;
        fputs(described++ ? "\nand " : "", out);
        part->class->describe(part, out);
    }
}

static void describe_part(const void *whole, size_t index, struct awaited *awaited)
{
    request_describe_awaited(((const struct compound *)whole)->parts[index], awaited);
}

static void list_parts(const struct mpi_request *request, struct awaited *awaited)
{
    awaited->parts = ((const struct compound *)request)->count;
    awaited->describe_part = describe_part;
    awaited->whole = request;
}

static void make_parts_complete(struct mpi_request *request)
{
    struct compound *whole = (struct compound *)request;
    for (size_t index = 0; index < whole->count; index++)
        request_make_complete(whole->parts[index]);
}

static void conclude_own(struct entry *entry, struct mpi_request *request, MPI_Status *status)
{
    struct compound *whole = (struct compound *)request;
    for (size_t index = whole->count; index--;)
        whole->parts[index]->class->conclude(entry, whole->parts[index], index ? NULL : status);
}

static void cancel_own(struct entry *entry, struct mpi_request *request)
{
    struct compound *whole = (struct compound *)request;
    for (size_t index = 0; index < whole->count; index++)
        whole->parts[index]->class->cancel(entry, whole->parts[index]);
}

static bool let_go_of_own(struct entry *entry, struct mpi_request *request)
{
    struct compound *whole = (struct compound *)request;
    bool may_go = true;
    for (size_t index = 0; index < whole->count; index++) {
        struct mpi_request *part = whole->parts[index];
        part->is_active = request->is_active;
        part->is_listed_open = false;
        may_go &= part->class->let_go(entry, part);
    }
    return may_go;
}

static void conclude_buffered(struct entry *entry, struct mpi_request *request, MPI_Status *status)
{
    (void)entry;
    struct compound *whole = (struct compound *)request;
    for (size_t index = 0; index < whole->count; index++)
        whole->parts[index]->is_flushed = true;
    status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, false);
}

static const struct request_class classes[] = {
    [COMPOUND_OF_OWN] = {is_due, advance, describe, conclude_own, .cancel = cancel_own,
                         .let_go = let_go_of_own, .buffer = make_parts_complete,
                         .list_parts = list_parts},
    [COMPOUND_OF_BUFFERED] = {is_due, advance, describe, conclude_buffered,
                              .list_parts = list_parts},
};

static void dispose_compound(void *object)
{
    struct compound *whole = object;
    for (size_t index = 0; index < whole->count; index++)
        object_release(whole->parts[index]);
    free(whole->parts);
    object_release(whole->request.comm);
}

void give_compound(struct entry *entry, enum compound_kind kind, struct mpi_request **parts,
                   size_t count)
{
    struct compound *whole = object_new(OBJECT_REQUEST, sizeof *whole, dispose_compound);
    whole->request.class = &classes[kind];
    whole->request.comm = entry->comm;
    object_retain(entry->comm);
    whole->parts = parts;
    whole->count = count;
    request_activate(entry, &whole->request);
    for (size_t index = 0; kind == COMPOUND_OF_OWN && index < count; index++) {
        parts[index]->object.handed_out = 0;
        parts[index]->is_active = true;
        parts[index]->is_listed_open = whole->request.is_listed_open;
    }
    *entry->request = whole->request.object.handle;
}
