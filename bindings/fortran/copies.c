#include "bindings/fortran/copies.h"

#include "bindings/fortran/sections.h"
#include "core/findings/finding.h"
#include "core/job/memo.h"
#include "core/symbols/symbols.h"
#include "mpi/requests/request.h"

#include <string.h>

enum { REMEMBERED = 4 };

struct kept_buffers {
    struct kept_buffer buffers[REMEMBERED];
    unsigned count;
};

void note_kept_buffer(struct kept_buffer buffer)
{
    struct kept_buffers *recent = thread_memo(MEMO_KEPT_BUFFERS, sizeof *recent);
    recent->buffers[recent->count++ % REMEMBERED] = buffer;
}

/* NULL once the program has completed or freed it. */
static struct mpi_request *request_of(const struct kept_buffer *buffer)
{
    struct mpi_request *request =
        handle_find(&this_pe->mpi->tables[OBJECT_REQUEST], (uintptr_t)buffer->request);
    return request && request->object.handed_out ? request : NULL;
}

static bool is_same_statement(const void *one, const void *other)
{
    const struct location *first = symbols_locate(one), *second = symbols_locate(other);
    return first->path && second->path && first->line == second->line &&
           strcmp(first->path, second->path) == 0;
}

/* The copy may also be that of an argument of the program's own subroutine, which made the call. */
static bool is_still_needed(const struct kept_buffer *buffer, const void *return_address)
{
    const struct mpi_request *request = request_of(buffer);
    if (buffer->request && (!request || request->is_active))
        return request;
    return is_same_statement(buffer->call.return_address, return_address);
}

static void report(const struct kept_buffer *buffer, const void *return_address)
{
    struct mpi_request *request = request_of(buffer);
    /* Libraries copy small data at once, so such programs often work. */
    bool is_past_reading = !buffer->is_written &&
                           (request ? !request->is_persistent && request->class->advance(request)
                                    : !strstr(buffer->call.routine, "_begin"));
    if (is_past_reading && finding_is_repeat(FINDING_BAD_ARGUMENT, buffer->call))
        return;
    struct finding *finding =
        finding_new(FINDING_BAD_ARGUMENT, "the buffer of %s is a copy that is gone too soon",
                    buffer->call.routine);
    finding_site(finding, this_pe->number, buffer->call);
    if (!is_same_statement(buffer->call.return_address, return_address))
        finding_site_noted(finding, this_pe->number, (struct call){"", return_address},
                           "passes the section");
    finding_detail(finding, "the compiler passes a copy of an array section that has gaps, and "
                            "frees it when that call returns");
    finding_help(finding, "pass a contiguous array, or the first element with a datatype from "
                          "MPI_Type_vector");
    if (is_past_reading)
        finding_tolerate(finding);
    else
        finding_stop_unless_suppressed(finding);
}

void shmemu_fortran_copy_ends(const void *section, const void *copy, const void *return_address)
{
    struct kept_buffers *recent = this_thread ? this_thread->memos[MEMO_KEPT_BUFFERS] : NULL;
    if (!recent)
        return;
    size_t size = size_of_section(section);
    for (struct kept_buffer *each = recent->buffers; each < recent->buffers + REMEMBERED; each++) {
        if ((uintptr_t)each->address - (uintptr_t)copy >= size)
            continue;
        if (is_still_needed(each, return_address))
            report(each, return_address);
        each->address = NULL;
    }
}
