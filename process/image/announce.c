/* Unwinders and sanitizers ask the loader's functions, which process/start/queries.c routes here.
 * A debugger reads the loader's lists, one for each namespace. It gets one more list for each PE,
 * and so, stopped in a PE, looks for a name in that PE's objects. */
#include "process/image/announce.h"

#include "core/job/job.h"
#include "core/memory.h"
#include "core/symbols/modules.h"
#include "process/image/copies.h"
#include "process/start.h"

#include <stdlib.h>
#include <string.h>

/* How libthread_db learns where a field of the loader's private structures is. */
struct field {
    uint32_t bits, count, offset;
};

extern const struct field _thread_db_link_map_l_tls_modid __attribute__((weak));

static struct r_debug_extended *lists; /* by PE */

/* The loader calls only the first object that it lists "", so its copies go by this name. */
static const char *announced_executable = "";

int shmemu_process_visit_copies(object_visitor *visit, void *context)
{
    FOR_EACH_OBJECT(object) {
        for (int pe = 0; object->copies && pe < job.npes; pe++) {
            if (!copy_is_mapped(object, pe))
                continue;
            struct dl_phdr_info copy = object->loaded;
            copy.dlpi_addr = (uintptr_t)copy_base(object, pe);
            copy.dlpi_name = copy.dlpi_name[0] ? copy.dlpi_name : announced_executable;
            copy.dlpi_phdr = copy_of(copy.dlpi_phdr, pe);
            copy.dlpi_tls_data = NULL;
            int result = visit(&copy, sizeof copy, context);
            if (result)
                return result;
        }
    }
    return 0;
}

static void *moved(void *answer, const void *original, const void *copy)
{
    return answer ? (void *)((uintptr_t)answer - (uintptr_t)original + (uintptr_t)copy) : NULL;
}

int shmemu_process_dladdr(__typeof__(&dladdr) ask, const void *address, Dl_info *result)
{
    const void *original = original_of(address);
    if (!ask(original, result))
        return 0;
    result->dli_fbase = moved(result->dli_fbase, original, address);
    result->dli_saddr = moved(result->dli_saddr, original, address);
    return 1;
}

int shmemu_process_find_object(__typeof__(&_dl_find_object) ask, void *address,
                               struct dl_find_object *result)
{
    void *original = original_of(address);
    if (ask(original, result) != 0)
        return -1;
    result->dlfo_map_start = moved(result->dlfo_map_start, original, address);
    result->dlfo_map_end = moved(result->dlfo_map_end, original, address);
    result->dlfo_eh_frame = moved(result->dlfo_eh_frame, original, address);
    return 0;
}

/* With the original's module number in its place, a debugger finds thread-local variables too. */
static struct link_map *new_entry(const struct elf_object *object)
{
    const struct field *module = &_thread_db_link_map_l_tls_modid;
    size_t number = object->loaded.dlpi_tls_modid;
    if (!number || !module)
        return allocate(1, sizeof(struct link_map));
    char *entry = allocate(1, module->offset + sizeof number);
    memcpy(entry + module->offset, &number, sizeof number);
    return (struct link_map *)(void *)entry;
}

static void add_lists(void)
{
    const ElfW(Dyn) *tag = object_tag(objects, DT_DEBUG);
    struct r_debug_extended *first = tag ? (void *)tag->d_un.d_ptr : NULL;
    lists = allocate((size_t)job.npes, sizeof *lists);
    if (!first)
        return;
    first->base.r_version = 2; /* the one with r_next */
    for (int pe = 0; pe < job.npes; pe++) {
        lists[pe].base = first->base;
        lists[pe].base.r_map = NULL;
        lists[pe].r_next = pe + 1 < job.npes ? &lists[pe + 1] : first->r_next;
    }
    first->r_next = lists;
}

void announce_copy(const struct elf_object *object, int pe)
{
    if (!lists)
        add_lists();
    struct r_debug *list = &lists[pe].base;
    struct link_map *entry = new_entry(object);
    entry->l_addr = (uintptr_t)copy_base(object, pe);
    entry->l_name = object->copies->path;
    entry->l_ld = copy_of(object->dynamic, pe);
    entry->l_next = list->r_map;
    if (list->r_map)
        list->r_map->l_prev = entry;
    list->r_map = entry;
    if (object == objects)
        announced_executable = entry->l_name;
}

void announce_removal(const struct elf_object *object, int pe)
{
    struct link_map **link = &lists[pe].base.r_map;
    while ((*link)->l_name != object->copies->path)
        link = &(*link)->l_next;
    struct link_map *entry = *link;
    *link = entry->l_next;
    if (entry->l_next)
        entry->l_next->l_prev = entry->l_prev;
    free(entry);
}

void announce_changes(void)
{
    image_changes++;
    if (lists->base.r_brk)
        ((void (*)(void))lists->base.r_brk)(); /* where the debugger keeps a breakpoint */
}
