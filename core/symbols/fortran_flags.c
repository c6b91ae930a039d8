#include "core/symbols/fortran_flags.h"

#include "core/compiler.h"
#include "core/symbols/errand.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char compiler[] = "GNU Fortran";

const char *kind_flag_in(const char *producer, enum kind_class class)
{
    static const char *const starts[][2] = {
        [REAL_KINDS] = {" -fdefault-real-", " -freal-"},
        [INTEGER_KINDS] = {" -fdefault-integer-", " -finteger-"},
    };
    if (strncmp(producer, compiler, strlen(compiler)) != 0)
        return NULL;
    for (size_t index = 0; index < COUNT_OF(starts[class]); index++) {
        const char *flag = strstr(producer, starts[class][index]);
        if (flag)
            return flag + 1;
    }
    return NULL;
}

/* NULL unless the section is a table of strings that lies in the file. */
static const char *strings_of(const char *file, size_t size, const ElfW(Shdr) * section)
{
    bool is_inside = section->sh_size && section->sh_offset <= size &&
                     section->sh_size <= size - section->sh_offset;
    const char *strings = is_inside ? file + section->sh_offset : NULL;
    return strings && !strings[section->sh_size - 1] ? strings : NULL;
}

static bool has_kind_flag(const char *strings, size_t size)
{
    const char *at = strings, *end = strings + size;
    for (; (at = memmem(at, (size_t)(end - at), compiler, strlen(compiler))); at++)
        if (kind_flag_in(at, REAL_KINDS) || kind_flag_in(at, INTEGER_KINDS))
            return true;
    return false;
}

static bool may_have_kind_flag(const char *file, size_t size)
{
    const ElfW(Ehdr) *header = (const void *)file;
    if (size < sizeof *header || header->e_shoff > size || header->e_shoff % sizeof(long) ||
        header->e_shnum * sizeof(ElfW(Shdr)) > size - header->e_shoff ||
        header->e_shstrndx >= header->e_shnum)
        return false;
    const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff);
    const char *names = strings_of(file, size, &sections[header->e_shstrndx]);
    for (const ElfW(Shdr) *each = sections; names && each < sections + header->e_shnum; each++) {
        if (each->sh_name >= sections[header->e_shstrndx].sh_size ||
            strcmp(names + each->sh_name, ".debug_str") != 0)
            continue;
        const char *strings = strings_of(file, size, each);
        return each->sh_flags & SHF_COMPRESSED ||
               (strings && has_kind_flag(strings, each->sh_size));
    }
    return false;
}

struct search {
    const char *path;
    bool is_found;
};

static void search_file(void *argument)
{
    struct search *search = argument;
    int descriptor = open(search->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    struct stat status;
    size_t size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    void *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (file == MAP_FAILED)
        return;
    search->is_found = may_have_kind_flag(file, size);
    munmap(file, size);
}

bool file_may_have_kind_flag(const char *path)
{
    struct search search = {path, false};
    run_errand(search_file, &search);
    return search.is_found;
}
