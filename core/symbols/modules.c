/* The loader's list of ELF files, as a sorted table of segments. A copy is known by having the same
 * layout and build ID as a file that was loaded before it. */
#include "core/symbols/modules.h"

#include "core/job/job.h"
#include "core/memory.h"
#include "core/symbols/debug_info.h"

#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <utarray.h>
#include <uthash.h>
#include <utstring.h>

struct original {
    const char *path;
    UT_string *identity;
    UT_hash_handle hh;
};

struct loaded_segment {
    uintptr_t start, size, base;
    const char *path;
    bool is_in_program, is_writable;
};

const char program_path[] = "/proc/self/exe";
_Atomic unsigned image_changes;

static struct original *originals;
static UT_array *segments;
static unsigned long long changes_seen;

static UT_string *identity_of(const struct dl_phdr_info *module)
{
    UT_string *identity;
    utstring_new(identity);
    for (int index = 0; index < module->dlpi_phnum; index++) {
        const ElfW(Phdr) *header = &module->dlpi_phdr[index];
        if (header->p_type == PT_LOAD)
            utstring_printf(identity, "%lx+%lx ", header->p_vaddr, header->p_memsz);
        if (header->p_type == PT_NOTE)
            utstring_bincpy(identity, (void *)(module->dlpi_addr + header->p_vaddr),
                            header->p_filesz);
    }
    return identity;
}

const char *modules_executable_path(int executable)
{
    return executable ? job.executable_paths[executable] : program_path;
}

/* The same pointer, if it is that of one of the job's executables. */
static const char *as_executable(const char *path)
{
    for (int executable = 0; executable < job.executable_count || !executable; executable++)
        if (strcmp(path, modules_executable_path(executable)) == 0)
            return modules_executable_path(executable);
    return NULL;
}

static const char *original_path_of(const struct dl_phdr_info *module)
{
    UT_string *identity = identity_of(module);
    struct original *original;
    HASH_FIND(hh, originals, utstring_body(identity), utstring_len(identity), original);
    if (original) {
        utstring_free(identity);
        return original->path;
    }
    original = allocate(1, sizeof *original);
    original->identity = identity;
    original->path = originals ? as_executable(module->dlpi_name) : program_path;
    if (!original->path)
        original->path = format_text("%s", module->dlpi_name);
    HASH_ADD_KEYPTR(hh, originals, utstring_body(identity), utstring_len(identity), original);
    return original->path;
}

static int add_segments(struct dl_phdr_info *module, size_t size __attribute__((unused)),
                        void *table)
{
    const char *path = original_path_of(module);
    bool is_in_program = as_executable(path);
    for (int index = 0; index < module->dlpi_phnum; index++) {
        const ElfW(Phdr) *header = &module->dlpi_phdr[index];
        struct loaded_segment segment = {module->dlpi_addr + header->p_vaddr,
                                         header->p_memsz,
                                         module->dlpi_addr,
                                         path,
                                         is_in_program,
                                         header->p_flags & PF_W};
        if (header->p_type == PT_LOAD)
            utarray_push_back((UT_array *)table, &segment);
    }
    return 0;
}

static int count_changes(struct dl_phdr_info *module, size_t size __attribute__((unused)),
                         void *changes)
{
    *(unsigned long long *)changes = module->dlpi_adds + module->dlpi_subs;
    return 1;
}

/* Segments never overlap, so one that does is the one looked for. */
static int compare_segments(const void *left, const void *right)
{
    const struct loaded_segment *one = left, *other = right;
    return (one->start >= other->start + other->size) - (other->start >= one->start + one->size);
}

static void refresh(void)
{
    static const UT_icd segment_type = {.sz = sizeof(struct loaded_segment)};
    unsigned long long changes = 0;
    dl_iterate_phdr(count_changes, &changes);
    changes += image_changes;
    if (segments && changes == changes_seen)
        return;
    changes_seen = changes;
    utarray_renew(segments, &segment_type);
    dl_iterate_phdr(add_segments, segments);
    utarray_sort(segments, compare_segments);
}

bool modules_find(const void *address, struct loaded_address *found)
{
    refresh();
    struct loaded_segment wanted = {.start = (uintptr_t)address, .size = 1};
    const struct loaded_segment *segment = utarray_find(segments, &wanted, compare_segments);
    if (!segment || wanted.start - segment->start >= segment->size)
        return false;
    *found = (struct loaded_address){segment->path, wanted.start - segment->base,
                                     segment->is_in_program, segment->is_writable};
    return true;
}

struct thread_local_search {
    uintptr_t address, offset;
    const void *headers; /* of the file whose block holds it */
};

/* The last one counts: another executable's block lies over that of the process's own. */
static int note_thread_local(struct dl_phdr_info *module, size_t size __attribute__((unused)),
                             void *argument)
{
    struct thread_local_search *search = argument;
    uintptr_t offset = search->address - (uintptr_t)module->dlpi_tls_data;
    for (int index = 0; module->dlpi_tls_data && index < module->dlpi_phnum; index++)
        if (module->dlpi_phdr[index].p_type == PT_TLS && offset < module->dlpi_phdr[index].p_memsz)
            *search = (struct thread_local_search){search->address, offset, module->dlpi_phdr};
    return 0;
}

bool modules_find_thread_local(const void *address, struct loaded_address *found)
{
    struct thread_local_search search = {.address = (uintptr_t)address};
    dl_iterate_phdr(note_thread_local, &search);
    if (!search.headers || !modules_find(search.headers, found))
        return false;
    found->offset = THREAD_LOCAL_OFFSET + search.offset;
    found->is_writable = true;
    return true;
}
