/* dlopen would need a file and a descriptor for each copy, and time that grows with the square of
 * their number. Here a copy is the original's file mapped once more, so its code and whatever it
 * never writes to cost no memory.
 *
 *     an object's area:  | PE 1's copy | PE 2's copy | ...
 *                         <- stride ->
 */
#include "process/image/copies.h"

#include "core/job/job.h"
#include "core/memory.h"
#include "core/system/os.h"
#include "process/image/executables.h"
#include "process/image/mapping.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

static pthread_mutex_t hold = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL volatile int hold_depth;

void copies_hold(void)
{
    if (hold_depth++ == 0)
        pthread_mutex_lock(&hold);
}

void copies_let_go(void)
{
    if (hold_depth == 1)
        pthread_mutex_unlock(&hold);
    hold_depth--;
}

static size_t area_size(const struct copies *copies)
{
    return (size_t)(job.npes - copies->first_pe) * copies->stride;
}

bool copies_reserve(struct elf_object *object)
{
    struct copies *copies = allocate(1, sizeof *copies);
    struct stat file;
    copies->stride = round_up(object->size, mapping_alignment(object));
    copies->first_pe = object->role == ROLE_PRIVATE && !object->is_late && !job.pes->executable;
    copies->is_used = allocate((size_t)job.executable_count, sizeof *copies->is_used);
    copies->fixups = allocate((size_t)job.executable_count, sizeof *copies->fixups);
    copies->is_mapped = allocate((size_t)job.npes, sizeof *copies->is_mapped);
    copies->path = area_size(copies) ? mapping_path(object) : NULL;
    copies->area = area_size(copies) ? mapping_reserve(object, area_size(copies)) : NULL;
    if (object->is_late && stat(copies->path, &file) == 0) {
        copies->device = file.st_dev;
        copies->inode = file.st_ino;
    }
    object->copies = copies;
    return copies->area || !area_size(copies);
}

bool copies_map(const struct elf_object *object, int first, int end)
{
    const struct copies *copies = object->copies;
    first = first < copies->first_pe ? copies->first_pe : first;
    if (first == end)
        return true;
    if (copies->is_mapped[first]) /* for its .bss */
        madvise(copy_base(object, first), copies->stride, MADV_DONTNEED);
    if (!mapping_repeat(object, object == objects ? NULL : copies->path, copy_base(object, first),
                        copies->stride, (size_t)(end - first)))
        return false;
    for (int pe = first; pe < end; pe++)
        copies->is_mapped[pe] = true;
    return true;
}

void copies_release(const struct elf_object *object)
{
    for (int pe = 0; pe < job.npes; pe++)
        object->copies->is_mapped[pe] = false;
    os_release(object->copies->area, area_size(object->copies));
}

bool copy_is_mapped(const struct elf_object *object, int pe)
{
    return object->copies && object->copies->is_mapped[pe];
}

bool object_is_in_pe(const struct elf_object *object, int pe)
{
    return object->copies && (pe < object->copies->first_pe || object->copies->is_mapped[pe]);
}

char *copy_base(const struct elf_object *object, int pe)
{
    const struct copies *copies = object->copies;
    if (!copies || pe < copies->first_pe)
        return object->base;
    return copies->area + (size_t)(pe - copies->first_pe) * copies->stride;
}

void *copy_of(const void *original, int pe)
{
    const struct elf_object *object = object_at(original);
    if (!object)
        return (void *)original;
    return (void *)((uintptr_t)copy_base(object, pe) +
                    ((uintptr_t)original - (uintptr_t)object->base));
}

void *original_of(const void *address)
{
    FOR_EACH_OBJECT(object) {
        const struct copies *copies = object->copies;
        size_t offset = copies ? (uintptr_t)address - (uintptr_t)copies->area : 0;
        if (copies && offset < area_size(copies))
            return object->base + offset % copies->stride;
    }
    return (void *)address;
}
