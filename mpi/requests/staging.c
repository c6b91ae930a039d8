#include "mpi/requests/staging.h"

#include "core/heap/private_blocks.h"
#include "core/memory.h"

#include <stdlib.h>

void *staged_add(struct staged **list, struct data original, bool is_written, struct call call)
{
    struct staged *staged = allocate(1, sizeof *staged);
    *staged = (struct staged){original, reallocate(NULL, data_size(&original), 1), is_written,
                              .next = NULL};
    private_block_add(staged->copy, data_size(&original), call.return_address);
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
        list->is_copied_out = false;
    }
}

void staged_copy_out(struct staged *list)
{
    for (; list; list = list->next) {
        if (list->is_written && !list->is_copied_out)
            data_unpack(&list->original, list->copy, 0, data_size(&list->original));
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
        free(list);
    }
}
