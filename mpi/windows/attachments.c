#include "mpi/windows/attachments.h"

#include "core/memory.h"

#include <search.h>
#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

struct attachment {
    uintptr_t start;
    size_t size;
    struct call call;
    struct attachment *earlier;     /* with the same start, whose place in the table it has taken */
    struct attachment *prev, *next; /* among the overlapping ones; else prev is NULL */
    UT_hash_handle hh;
};

/* Two that share a byte are equal. Neither is empty. */
static int by_address(const void *left, const void *right)
{
    const struct attachment *one = left, *other = right;
    if (one->start < other->start)
        return other->start - one->start < one->size ? 0 : -1;
    return one->start - other->start < other->size ? 0 : 1;
}

void attachments_add(struct attachments *attachments, uintptr_t start, size_t size,
                     struct call call)
{
    struct attachment *added = allocate(1, sizeof *added);
    added->start = start;
    added->size = size;
    added->call = call;
    HASH_REPLACE(hh, attachments->by_start, start, sizeof start, added, added->earlier);
    if (!size)
        return;
    void *const *node = tsearch(added, &attachments->disjoint, by_address);
    if (!node || *node != added)
        DL_PREPEND(attachments->overlapping, added);
}

bool attachments_remove(struct attachments *attachments, uintptr_t start)
{
    struct attachment *removed;
    HASH_FIND(hh, attachments->by_start, &start, sizeof start, removed);
    if (!removed)
        return false;
    HASH_DEL(attachments->by_start, removed);
    if (removed->earlier)
        HASH_ADD(hh, attachments->by_start, start, sizeof start, removed->earlier);
    if (removed->prev)
        DL_DELETE(attachments->overlapping, removed);
    else if (removed->size)
        tdelete(removed, &attachments->disjoint, by_address);
    free(removed);
    return true;
}

const struct call *attachments_cover(const struct attachments *attachments, uintptr_t address)
{
    const struct attachment byte = {.start = address, .size = 1}, *attachment;
    void *const *node = tfind(&byte, &attachments->disjoint, by_address);
    if (node)
        attachment = *node;
    else
        DL_SEARCH(attachments->overlapping, attachment, &byte, by_address);
    return attachment ? &attachment->call : NULL;
}

void attachments_clear(struct attachments *attachments)
{
    while (attachments->by_start)
        attachments_remove(attachments, attachments->by_start->start);
}
