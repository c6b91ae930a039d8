#include "process/image/memory_files.h"

#include "core/compiler.h"
#include "core/memory.h"
#include "process/image/objects.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <unistd.h>

static int close_on_failure(int file, bool has_succeeded)
{
    if (has_succeeded || file < 0)
        return file;
    int error = errno;
    close(file);
    errno = error;
    return -1;
}

static bool read_exactly(int file, void *bytes, size_t size, size_t offset)
{
    errno = ENOEXEC;
    return pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool write_exactly(int file, const void *bytes, size_t size, size_t offset)
{
    errno = ENOSPC;
    return pwrite(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

/* The loader makes nothing of a library's DT_DEBUG. */
static bool edit_dynamic_section(int file, const ElfW(Phdr) * segment)
{
    ElfW(Dyn) entry;
    for (size_t place = 0; place + sizeof entry <= segment->p_filesz; place += sizeof entry) {
        if (!read_exactly(file, &entry, sizeof entry, segment->p_offset + place))
            return false;
        if (entry.d_tag == DT_FLAGS_1)
            entry.d_un.d_val &= ~(ElfW(Xword))DF_1_PIE;
        else if (entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH)
            entry.d_tag = DT_DEBUG;
        else
            continue;
        if (!write_exactly(file, &entry, sizeof entry, segment->p_offset + place))
            return false;
    }
    return true;
}

static bool shrink_thread_locals(int file, ElfW(Phdr) segment, size_t place)
{
    segment.p_filesz = 0;
    segment.p_memsz = segment.p_align = 1;
    return write_exactly(file, &segment, sizeof segment, place);
}

/* Debug sections come after the segments, and are left behind. */
static bool copy_segments(int from, int to, ElfW(Phdr) * thread_locals)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment, dynamic = {0};
    if (!read_exactly(from, &header, sizeof header, 0))
        return false;
    size_t end = header.e_phoff + header.e_phnum * sizeof segment, thread_locals_place = 0;
    for (size_t index = 0; index < header.e_phnum; index++) {
        size_t place = header.e_phoff + index * sizeof segment;
        if (!read_exactly(from, &segment, sizeof segment, place))
            return false;
        if (segment.p_type == PT_TLS && segment.p_memsz) {
            *thread_locals = segment;
            thread_locals_place = place;
        }
        end = MAX(end, segment.p_offset + segment.p_filesz);
        dynamic = segment.p_type == PT_DYNAMIC ? segment : dynamic;
    }
    for (off_t copied = 0; (size_t)copied < end;) {
        errno = ENOEXEC;
        if (sendfile(to, from, &copied, end - (size_t)copied) <= 0)
            return false;
    }
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    return write_exactly(to, &header, sizeof header, 0) && edit_dynamic_section(to, &dynamic) &&
           (!thread_locals_place || shrink_thread_locals(to, *thread_locals, thread_locals_place));
}

int memory_file_of_executable(const char *path, ElfW(Phdr) * thread_locals)
{
    int original = open(path, O_RDONLY | O_CLOEXEC);
    int file = original < 0 ? -1 : memfd_create("executable", MFD_CLOEXEC);
    file = close_on_failure(file, file >= 0 && copy_segments(original, file, thread_locals));
    close_on_failure(original, false);
    return file;
}

/* The entries of its dynamic section are followed by its names. */
struct group {
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[3];
    ElfW(Sym) no_symbol;
    void (*constructor)(void);
    ElfW(Dyn) dynamic[];
};

static void write_headers(struct group *group, size_t size, size_t dynamic_size)
{
    const ElfW(Ehdr) *model = (const void *)object_at(&objects)->base;
    size_t dynamic = offsetof(struct group, dynamic);
    group->header = (ElfW(Ehdr)){.e_type = ET_DYN,
                                 .e_machine = model->e_machine,
                                 .e_version = EV_CURRENT,
                                 .e_phoff = offsetof(struct group, segments),
                                 .e_ehsize = sizeof group->header,
                                 .e_phentsize = sizeof *group->segments,
                                 .e_phnum = COUNT_OF(group->segments)};
    memcpy(group->header.e_ident, model->e_ident, EI_NIDENT);
    group->segments[0] = (ElfW(Phdr)){.p_type = PT_LOAD,
                                      .p_flags = PF_R | PF_W,
                                      .p_filesz = size,
                                      .p_memsz = size,
                                      .p_align = page_ceiling(1)};
    group->segments[1] = (ElfW(Phdr)){.p_type = PT_DYNAMIC,
                                      .p_flags = PF_R | PF_W,
                                      .p_offset = dynamic,
                                      .p_vaddr = dynamic,
                                      .p_filesz = dynamic_size,
                                      .p_memsz = dynamic_size};
    group->segments[2] = (ElfW(Phdr)){.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W};
}

int memory_file_of_group(const char *const *paths, size_t count, const char *search_path,
                         void (*first_constructor)(void))
{
    enum { OTHER_ENTRIES = 9 };
    size_t dynamic_size = (count + OTHER_ENTRIES) * sizeof(ElfW(Dyn));
    size_t names = sizeof(struct group) + dynamic_size,
           names_size = sizeof GROUP_SONAME + strlen(search_path) + 2;
    for (size_t index = 0; index < count; index++)
        names_size += strlen(paths[index]) + 1;
    struct group *group = allocate(1, names + names_size);
    char *first_name = (char *)group + names,
         *name = stpcpy(stpcpy(first_name + 1, GROUP_SONAME) + 1, search_path) + 1;
    for (size_t index = 0; index < count; index++) {
        group->dynamic[index] = (ElfW(Dyn)){DT_NEEDED, {(size_t)(name - first_name)}};
        name = stpcpy(name, paths[index]) + 1;
    }
    const ElfW(Dyn) others[OTHER_ENTRIES] = {
        {DT_SONAME, {1}},
        {DT_RPATH, {1 + sizeof GROUP_SONAME}},
        {DT_STRTAB, {names}},
        {DT_STRSZ, {names_size}},
        {DT_SYMTAB, {offsetof(struct group, no_symbol)}},
        {DT_INIT_ARRAY, {offsetof(struct group, constructor)}},
        {DT_INIT_ARRAYSZ, {sizeof group->constructor}},
        {DT_FLAGS_1, {DF_1_INITFIRST}},
        {DT_NULL, {0}},
    };
    memcpy(&group->dynamic[count], others, sizeof others);
    group->constructor = first_constructor;
    write_headers(group, names + names_size, dynamic_size);
    int file = memfd_create("group", MFD_CLOEXEC);
    file = close_on_failure(file, file >= 0 && write_exactly(file, group, names + names_size, 0));
    free(group);
    return file;
}
