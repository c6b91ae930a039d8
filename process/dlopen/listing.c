/* What a PE is told of its own executable and libraries. */
#include "process/dlopen/uses.h"

#include "core/symbols/modules.h"
#include "process/image/copies.h"
#include "process/image/relocations.h"
#include "process/libc/replacement.h"
#include "process/start.h"
#include "process/state.h"

#include <sys/auxv.h>

struct listing {
    struct dl_phdr_info *entries; /* the first is kept for the executable */
    size_t count, room;
};

static void add(struct listing *listing, struct dl_phdr_info entry)
{
    if (listing->count < listing->room)
        listing->entries[listing->count] = entry;
    listing->count++;
}

static bool is_kernels(const struct dl_phdr_info *loaded)
{
    return page_floor((uintptr_t)loaded->dlpi_phdr) == getauxval(AT_SYSINFO_EHDR);
}

/* The original libc has frames on the PE's stack too. */
static int add_if_own(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    struct listing *listing = context;
    const struct elf_object *object = objects;
    while (object && object->loaded.dlpi_phdr != loaded->dlpi_phdr)
        object = object->next;
    struct dl_phdr_info entry = *loaded, copy;
    entry.dlpi_adds += image_changes;
    entry.dlpi_subs += image_changes;
    if (object && object->copies && (is_linked(object) || is_open(object))) {
        copy = entry;
        copy.dlpi_addr = (uintptr_t)copy_base(object, this_pe->number);
        copy.dlpi_phdr = copy_of(copy.dlpi_phdr, this_pe->number);
        if (object == own_executable()->object) {
            copy.dlpi_name = "";
            listing->entries[0] = copy;
        } else {
            add(listing, copy);
        }
    }
    if (object ? object->role != ROLE_PRIVATE : is_kernels(loaded))
        add(listing, entry);
    return 0;
}

/* The visitor runs without the loader's lock, since it may call dlopen while another PE does. */
static int own_dl_iterate_phdr(object_visitor *visit, void *context)
{
    __typeof__(&dl_iterate_phdr) iterate =
        (__typeof__(iterate))object_define(libc_object, "dl_iterate_phdr", NULL);
    if (!has_own_state())
        return iterate(visit, context);
    for (size_t room = 16;;) {
        struct dl_phdr_info entries[room]; /* a profiler asks in a signal handler */
        struct listing listing = {entries, 1, room};
        iterate(add_if_own, &listing);
        int result = 0;
        for (size_t index = 0; listing.count <= room && !result && index < listing.count; index++)
            result = visit(&entries[index], sizeof *entries, context);
        if (listing.count <= room)
            return result;
        room = listing.count;
    }
}

static bool is_own_code(const void *address)
{
    const struct elf_object *object = has_own_state() ? object_at(original_of(address)) : NULL;
    return object && object->role == ROLE_PRIVATE && object_is_in_pe(object, this_pe->number);
}

struct iteration {
    __typeof__(&dl_iterate_phdr) ask;
    object_visitor *visit;
    void *context;
    int result;
};

/* As a visitor, it runs under the loader's lock, which is recursive. An unwinder that predates
 * _dl_find_object counts on that lock for its cache, and would otherwise loop for ever in it. */
static int visit_all(struct dl_phdr_info *first, size_t size, void *context)
{
    (void)first;
    (void)size;
    struct iteration *each = context;
    each->result = each->ask(each->visit, each->context);
    if (!each->result)
        each->result = shmemu_process_visit_copies(each->visit, each->context);
    return 1;
}

/* The unwinder, a sanitizer and the runtime are told of every PE's objects. */
int shmemu_process_iterate(__typeof__(&dl_iterate_phdr) ask, object_visitor *visit, void *context)
{
    if (is_own_code((const void *)visit))
        return own_dl_iterate_phdr(visit, context);
    struct iteration iteration = {ask, visit, context, 0};
    ask(visit_all, &iteration);
    return iteration.result;
}

static unsigned long own_getauxval(unsigned long type)
{
    const struct elf_object *object = own_executable()->object;
    if (!has_own_state() || !copy_is_mapped(object, this_pe->number))
        return getauxval(type);
    const ElfW(Ehdr) *header = (const void *)(object->base + object->start);
    if (type == AT_PHDR)
        return (uintptr_t)copy_of(object->loaded.dlpi_phdr, this_pe->number);
    if (type == AT_PHNUM)
        return object->loaded.dlpi_phnum;
    if (type == AT_ENTRY)
        return (uintptr_t)this_pe->image + header->e_entry;
    if (type == AT_EXECFN && this_pe->executable)
        return (uintptr_t)job.executable_paths[this_pe->executable];
    return getauxval(type);
}

const struct replacement listing_replacements[] = {
    REPLACE(dl_iterate_phdr, own_dl_iterate_phdr),
    REPLACE(getauxval, own_getauxval),
    {0},
};
