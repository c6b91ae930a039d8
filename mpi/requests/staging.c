#include "mpi/requests/staging.h"

#include "core/heap/private_blocks.h"
#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

void *staged_add(struct staged **list, struct data original, bool is_written, struct call call)
{
    struct staged *staged = allocate(1, sizeof *staged);
    size_t size = data_size(&original);
    *staged = (struct staged){original, reallocate(NULL, size, 1),
                              is_written ? reallocate(NULL, size, 1) : NULL, .next = NULL};
    private_block_add(staged->copy, size, call.return_address);
    staged_copy_in(staged);
    staged->next = *list;
    *list = staged;
    return staged->copy;
}

/* Also those that are written, since the operation may leave parts of them alone. */
void staged_copy_in(struct staged *list)
{
    for (; list; list = list->next) {
        data_pack(list->copy, &list->original, 0, data_size(&list->original));
        if (list->as_copied_in)
            memcpy(list->as_copied_in, list->copy, data_size(&list->original));
        list->is_copied_out = false;
    }
}

struct changes {
    const char *before, *after;
};

static void store_changes(struct region region, void *context)
{
    struct changes *changes = context;
    const char *before = changes->before, *after = changes->after;
    for (size_t block = 0; block < region.blocks; block++) {
        char *bytes = region.start + (ptrdiff_t)block * region.stride;
        for (size_t index = 0; index < region.block_size; index++, before++, after++)
            if (*after != *before)
                bytes[index] = *after;
    }
    *changes = (struct changes){before, after};
}

void staged_copy_out(struct staged *list)
{
    for (; list; list = list->next) {
        if (list->as_copied_in && !list->is_copied_out)
            data_walk(&list->original, store_changes,
                      &(struct changes){list->as_copied_in, list->copy});
        list->is_copied_out = true;
    }
}

void staged_free(struct staged *list)
{
    for (struct staged *next; list; list = next) {
        next = list->next;
        object_release(list->original.type);
        private_block_remove(list->copy);
        free(list->copy);
        free(list->as_copied_in);
        free(list);
    }
}
