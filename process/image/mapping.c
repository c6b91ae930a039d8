#include "process/image/mapping.h"

#include "core/heap/partition.h"
#include "core/job/job.h"
#include "core/memory.h"
#include "core/system/error_text.h"
#include "core/system/os.h"
#include "process/image/valgrind.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Whole pages, by their offsets in the object and in its file. */
struct range {
    size_t start, end, file_offset;
    int protection;
    bool is_all_written;
};

static const char *openable_path(const struct elf_object *object)
{
    if (object != objects)
        return object->loaded.dlpi_name;
    bool is_argument_of_loader = !getauxval(AT_BASE);
    return is_argument_of_loader ? program_invocation_name : "/proc/self/exe";
}

char *mapping_path(const struct elf_object *object)
{
    bool is_final = object != objects && !object->is_late && *object->loaded.dlpi_name == '/';
    char *path = is_final ? NULL : realpath(openable_path(object), NULL);
    return path ? path : format_text("%s", openable_path(object));
}

size_t mapping_alignment(const struct elf_object *object)
{
    size_t alignment = page_ceiling(1);
    for (int index = 0; index < object->loaded.dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &object->loaded.dlpi_phdr[index];
        bool is_power_of_two = !(segment->p_align & (segment->p_align - 1));
        if (segment->p_type == PT_LOAD && is_power_of_two && segment->p_align > alignment)
            alignment = segment->p_align;
    }
    return alignment;
}

char *mapping_reserve(const struct elf_object *object, size_t size)
{
    char *start = os_reserve(size, mapping_alignment(object));
    if (start && job.npes > MOST_PES_WITH_HUGE_PAGES)
        os_avoid_huge_pages(start, size);
    if (start && os_make_usable(start, size))
        return start;
    fprintf(stderr,
            "shmemu: no room for %d copies of %s (%zu MiB); the limits are `ulimit -v`, "
            "`ulimit -d` and vm.overcommit_memory\n",
            job.npes, object_name(object), size >> 20);
    return NULL;
}

static struct range range_of(const ElfW(Phdr) * segment)
{
    int protection = (segment->p_flags & PF_R ? PROT_READ : 0) |
                     (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    return (struct range){page_floor(segment->p_vaddr),
                          page_ceiling(segment->p_vaddr + segment->p_filesz),
                          page_floor(segment->p_offset), protection, false};
}

static bool can_merge(const struct range *first, const struct range *second)
{
    return first->end >= second->start &&
           first->start - first->file_offset == second->start - second->file_offset &&
           (first->protection & PROT_WRITE) == (second->protection & PROT_WRITE);
}

/* Mappings are what a large job runs out of first, so code and constants share one. */
static size_t plan_ranges(const struct elf_object *object, bool may_merge, struct range *ranges)
{
    size_t count = 0;
    for (int index = 0; index < object->loaded.dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &object->loaded.dlpi_phdr[index];
        if (segment->p_type != PT_LOAD || !segment->p_filesz)
            continue;
        struct range range = range_of(segment);
        range.is_all_written = object == libc_object && range.protection & PROT_WRITE;
        range.protection |= object->has_text_relocations ? PROT_WRITE : 0;
        if (may_merge && count && can_merge(&ranges[count - 1], &range)) {
            ranges[count - 1].end = range.end;
            ranges[count - 1].protection |= range.protection;
        } else {
            ranges[count++] = range;
        }
    }
    return count;
}

long mapping_count(const struct elf_object *object)
{
    struct range *ranges = allocate(object->loaded.dlpi_phnum, sizeof *ranges);
    size_t range_count = plan_ranges(object, true, ranges), covered = 0;
    long count = 0;
    for (const struct range *range = ranges; range < ranges + range_count; range++) {
        count += 1 + (range > ranges && range->start > covered); /* a gap takes one too */
        covered = range->end;
    }
    free(ranges);
    return count + (covered < round_up(object->size, mapping_alignment(object)) || object->start);
}

/* A page that is copied once other threads run interrupts their cores, so it is done now. */
static bool map_ranges(const struct range *ranges, size_t count, int file, char *base)
{
    for (const struct range *range = ranges; range < ranges + count; range++)
        if (mmap(base + range->start, range->end - range->start, range->protection,
                 MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE |
                     (range->is_all_written ? MAP_POPULATE : 0),
                 file, (off_t)range->file_offset) == MAP_FAILED)
            return false;
    return true;
}

static bool file_has(int file, size_t offset, const void *bytes, size_t size)
{
    char *found = allocate(size + 1, 1);
    bool has =
        pread(file, found, size, (off_t)offset) == (ssize_t)size && !memcmp(found, bytes, size);
    free(found);
    return has;
}

/* A library is opened by its name, which a build may have given to another file by now. The notes
 * hold the build ID. */
static bool is_file_of(const struct elf_object *object, int file)
{
    const ElfW(Phdr) *segments = object->loaded.dlpi_phdr;
    const ElfW(Phdr) *end = segments + object->loaded.dlpi_phnum;
    ElfW(Ehdr) header;
    struct stat status;
    if (fstat(file, &status) || pread(file, &header, sizeof header, 0) != sizeof header ||
        !file_has(file, header.e_phoff, segments, (size_t)(end - segments) * sizeof *segments))
        return false;
    for (const ElfW(Phdr) *segment = segments; segment < end; segment++) {
        size_t start = segment->p_vaddr, size = segment->p_filesz;
        if (segment->p_type == PT_LOAD && size && segment->p_offset + size > (size_t)status.st_size)
            return false;
        if (segment->p_type == PT_NOTE && object_has(object, start, size, PF_R) &&
            !file_has(file, segment->p_offset, object->base + start, size))
            return false;
    }
    return true;
}

static int open_again(const struct elf_object *object, const char *path)
{
    int file = open(path ? path : openable_path(object), O_RDONLY | O_CLOEXEC);
    if (file >= 0 && is_file_of(object, file))
        return file;
    fprintf(stderr, "shmemu: cannot load %s again for each PE: %s\n", object_name(object),
            file < 0 ? error_text(errno) : "the file is damaged, or has changed since the start");
    if (file >= 0)
        close(file);
    return -1;
}

static bool map_copy(const struct range *ranges, size_t count, int file, char *base, bool is_first)
{
    int twin = valgrind_is_running() ? valgrind_open_under_new_name(file, is_first) : -1;
    bool is_mapped = twin >= 0 && map_ranges(ranges, count, twin, base);
    if (twin >= 0)
        close(twin);
    return is_mapped || map_ranges(ranges, count, file, base);
}

bool mapping_repeat(const struct elf_object *object, const char *path, char *first_base,
                    size_t stride, size_t count)
{
    int file = open_again(object, path);
    if (file < 0)
        return false;
    struct range *ranges = allocate(object->loaded.dlpi_phnum, sizeof *ranges);
    size_t range_count = plan_ranges(object, !valgrind_is_running(), ranges), mapped = 0;
    while (mapped < count &&
           map_copy(ranges, range_count, file, first_base + mapped * stride, !mapped))
        mapped++;
    if (mapped < count)
        fprintf(stderr, "shmemu: cannot load %s for each of %d PEs (%s)%s\n", object_name(object),
                job.npes, strerror(errno),
                errno == ENOMEM ? "; the limit is vm.max_map_count" : "");
    close(file);
    free(ranges);
    return mapped == count;
}

void mapping_clear_tail(const struct elf_object *object, char *base)
{
    for (int index = 0; index < object->loaded.dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &object->loaded.dlpi_phdr[index];
        size_t end = segment->p_vaddr + segment->p_filesz;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W &&
            segment->p_memsz > segment->p_filesz)
            memset(base + end, 0, page_ceiling(end) - end);
    }
}
