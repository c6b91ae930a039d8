#include "core/findings/blame.h"

#include "core/job/job.h"
#include "core/system/os.h"

#include <stdint.h>

struct blame {
    uintptr_t address;
    struct passed_buffer culprit;
    size_t doubt; /* of that choice */
};

THREAD_LOCAL struct buffers_in_use buffers_in_use;

/* The gaps of one buffer may span another, so the smallest that holds the address wins. A pointer
 * that is no address at all faults without one, and is known by its unmapped ends. */
void blame_consider(struct blame *blame, struct passed_buffer buffer)
{
    uintptr_t start = (uintptr_t)buffer.start;
    bool holds_address = blame->address - start < buffer.size;
    if (!buffer.size || (!holds_address && os_is_mapped(buffer.start) &&
                         os_is_mapped((const void *)(start + buffer.size - 1))))
        return;
    size_t doubt = holds_address ? buffer.size : SIZE_MAX;
    bool is_own = buffer.pe == this_pe->number && blame->culprit.pe != buffer.pe;
    if (!blame->culprit.role || doubt < blame->doubt || (doubt == blame->doubt && is_own)) {
        blame->culprit = buffer;
        blame->doubt = doubt;
    }
}

const void *blame_address(const struct blame *blame)
{
    return (const void *)blame->address;
}

struct passed_buffer blame_for_fault(const void *address)
{
    struct blame blame = {.address = (uintptr_t)address};
    struct buffers_in_use in_use = buffers_in_use;
    end_using_buffers(); /* the listing may fault too */
    if (in_use.list)
        in_use.list(in_use.context, &blame);
    return blame.culprit;
}
