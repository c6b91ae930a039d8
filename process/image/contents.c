#include "process/image/contents.h"

#include "core/job/job.h"
#include "process/image/copies.h"
#include "process/image/executables.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct visiting {
    region_visitor *visit;
    void *context;
};

static int visit_thread_locals(struct dl_phdr_info *loaded, size_t size, void *argument)
{
    (void)size;
    const struct visiting *visiting = argument;
    const struct elf_object *object = object_at(loaded->dlpi_phdr);
    const ElfW(Phdr) *segment = object ? object_segment(object, PT_TLS) : NULL;
    if (segment && loaded->dlpi_tls_data && object->role == ROLE_PRIVATE &&
        (object != objects || !this_pe->executable))
        visiting->visit(region_of(loaded->dlpi_tls_data, 1, segment->p_memsz), visiting->context);
    return 0;
}

void contents_visit_variables(region_visitor *visit, void *context)
{
    FOR_EACH_OBJECT(object) {
        if (!object_is_in_pe(object, this_pe->number))
            continue;
        const ElfW(Phdr) *relro = object_segment(object, PT_GNU_RELRO);
        size_t relro_end = relro ? relro->p_vaddr + relro->p_memsz : 0;
        for (int index = 0; index < object->loaded.dlpi_phnum; index++) {
            const ElfW(Phdr) *segment = &object->loaded.dlpi_phdr[index];
            size_t end = segment->p_vaddr + segment->p_memsz;
            size_t start = segment->p_vaddr > relro_end ? segment->p_vaddr : relro_end;
            if (segment->p_type == PT_LOAD && segment->p_flags & PF_W && start < end)
                visit(region_of(copy_base(object, this_pe->number) + start, 1, end - start),
                      context);
        }
    }
    dl_iterate_phdr(visit_thread_locals, &(struct visiting){visit, context});
}

static uint64_t add_file(uint64_t hash, const char *path)
{
    uint64_t words[1024];
    int file = open(path, O_RDONLY | O_CLOEXEC);
    for (ssize_t count; (count = read(file, memset(words, 0, sizeof words), sizeof words)) > 0;)
        for (size_t index = 0; index * sizeof *words < (size_t)count; index++)
            hash = ((hash ^ hash >> 31) + words[index]) * 0x9e3779b97f4a7c15;
    if (file >= 0)
        close(file);
    return hash;
}

uint64_t contents_fingerprint(void)
{
    uint64_t hash = add_file(1, "/proc/self/exe");
    FOR_EACH_OBJECT(object) {
        const char *path = object->loaded.dlpi_name;
        if (*path && object->role == ROLE_PRIVATE && strncmp(path, "/lib", 4) != 0 &&
            strncmp(path, "/usr/lib", 8) != 0)
            hash = add_file(hash, path);
    }
    return hash >> 8;
}
