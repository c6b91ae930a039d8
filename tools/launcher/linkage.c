/* Reads the ELF file directly, since loading libelf would lengthen every launch. */
#include "tools/launcher/linkage.h"

#include "tools/launcher/launcher.h"
#include "tools/tool.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct bytes {
    const char *start;
    size_t size;
};

/* Empty unless it lies wholly inside. */
static struct bytes part_of(struct bytes whole, uint64_t offset, uint64_t size)
{
    if (offset > whole.size || size > whole.size - offset)
        return (struct bytes){NULL, 0};
    return (struct bytes){whole.start + offset, size};
}

static bool read_element(struct bytes table, size_t index, void *element, size_t size)
{
    struct bytes found = part_of(table, index * size, size);
    if (found.size)
        memcpy(element, found.start, size);
    return found.size != 0;
}

static const char *name_at(struct bytes names, uint64_t offset)
{
    bool is_inside = offset < names.size && !names.start[names.size - 1];
    return is_inside ? names.start + offset : "";
}

static bool is_runtime(const char *stem)
{
    return has_prefix(stem, "ld-linux") ||
           is_one_of(stem, "libc libm libmvec libdl librt libpthread libgcc_s libstdc++ libgomp "
                           "libatomic libgfortran libquadmath");
}

static void scan_libraries(struct bytes table, struct bytes names, void *result)
{
    struct linkage *linkage = result;
    Elf64_Dyn entry;
    for (size_t i = 0; read_element(table, i, &entry, sizeof entry); i++) {
        if (entry.d_tag != DT_NEEDED)
            continue;
        const char *library = name_at(names, entry.d_un.d_val);
        const char *stem = format_text("%.*s", (int)strcspn(library, "."), library);
        const char *stand_in = has_prefix(stem, "libmpi") ? stand_in_for(library) : NULL;
        if (!strcmp(stem, "libshmemu"))
            linkage->uses_shmemu = true;
        else if (stand_in)
            words_add(&linkage->stand_ins, stand_in);
        else if (!is_runtime(stem))
            linkage->needs_more_libraries = true;
        if (!linkage->other_library && !stand_in &&
            is_one_of(stem, "liboshmem libsma libshmem libopenshmem libmpi libmpich "
                            "libmpi_abi libmpi_cray"))
            linkage->other_library = format_text("%s", library);
    }
}

static void scan_symbols(struct bytes table, struct bytes names, void *result)
{
    struct linkage *linkage = result;
    Elf64_Sym symbol;
    for (size_t i = 0; read_element(table, i, &symbol, sizeof symbol); i++) {
        const char *name = name_at(names, symbol.st_name);
        if (symbol.st_shndx != SHN_UNDEF &&
            is_one_of(name, "shmem_init shmem_init_thread start_pes MPI_Init MPI_Init_thread"))
            linkage->other_library = format_text("it has its own %s", name);
    }
}

/* A profiling tool defines MPI_Init too, but only a whole library defines PMPI_Init. */
static void scan_definitions(struct bytes table, struct bytes names, void *result)
{
    struct linkage *linkage = result;
    Elf64_Sym symbol;
    for (size_t i = 0; read_element(table, i, &symbol, sizeof symbol); i++) {
        const char *name = name_at(names, symbol.st_name);
        linkage->defines_mpi_routine |= symbol.st_shndx != SHN_UNDEF && has_prefix(name, "MPI_") &&
                                        ELF64_ST_TYPE(symbol.st_info) == STT_FUNC;
        if (symbol.st_shndx != SHN_UNDEF && is_one_of(name, "pshmem_init PMPI_Init"))
            linkage->other_library = format_text("it has its own %s", name);
    }
}

static bool read_header(struct bytes file, Elf64_Ehdr *header)
{
    return read_element(file, 0, header, sizeof *header) &&
           !memcmp(header->e_ident, ELFMAG, SELFMAG) && header->e_ident[EI_CLASS] == ELFCLASS64;
}

static bool is_cut_short(struct bytes file)
{
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    if (!read_header(file, &header))
        return false;
    struct bytes segments = part_of(file, header.e_phoff, header.e_phnum * sizeof segment);
    for (size_t i = 0; read_element(segments, i, &segment, sizeof segment); i++)
        if (segment.p_type == PT_LOAD &&
            part_of(file, segment.p_offset, segment.p_filesz).size != segment.p_filesz)
            return true;
    return false;
}

static void scan_sections(struct bytes file, uint32_t type,
                          void (*scan)(struct bytes, struct bytes, void *), void *result)
{
    Elf64_Ehdr header;
    if (!read_header(file, &header))
        return;
    Elf64_Shdr section, names;
    struct bytes sections = part_of(file, header.e_shoff, header.e_shnum * sizeof section);
    for (size_t i = 0; read_element(sections, i, &section, sizeof section); i++)
        if (section.sh_type == type &&
            read_element(sections, section.sh_link, &names, sizeof names))
            scan(part_of(file, section.sh_offset, section.sh_size),
                 part_of(file, names.sh_offset, names.sh_size), result);
}

static struct bytes map_file(const char *path)
{
    struct bytes file = {NULL, 0};
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return file;
    if (!fstat(descriptor, &status)) {
        void *start = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (start != MAP_FAILED)
            file = (struct bytes){start, (size_t)status.st_size};
    }
    close(descriptor);
    return file;
}

static void unmap_file(struct bytes file)
{
    if (file.size)
        munmap((void *)file.start, file.size);
}

struct linkage read_linkage(const char *path, bool is_program)
{
    struct bytes file = map_file(path);
    struct linkage linkage = {.is_cut_short = is_cut_short(file)};
    scan_sections(file, SHT_DYNAMIC, scan_libraries, &linkage);
    /* A library that was linked statically, or has a name that we do not know. */
    if (!linkage.other_library)
        scan_sections(file, SHT_DYNSYM, scan_definitions, &linkage);
    static const uint32_t symbol_tables[] = {SHT_DYNSYM, SHT_SYMTAB};
    for (size_t i = 0; i < COUNT_OF(symbol_tables); i++)
        if (is_program && !linkage.uses_shmemu && !linkage.stand_ins.count &&
            !linkage.other_library)
            scan_sections(file, symbol_tables[i], scan_symbols, &linkage);
    unmap_file(file);
    return linkage;
}

bool is_at_fixed_address(const char *path)
{
    struct bytes file = map_file(path);
    Elf64_Ehdr header;
    bool is_fixed = read_header(file, &header) && header.e_type == ET_EXEC;
    unmap_file(file);
    return is_fixed;
}

/* Sets the wanted name to NULL when it meets it. */
static void scan_for_name(struct bytes table, struct bytes names, void *result)
{
    const char **wanted = result;
    Elf64_Sym symbol;
    for (size_t i = 0; *wanted && read_element(table, i, &symbol, sizeof symbol); i++)
        if (!strcmp(name_at(names, symbol.st_name), *wanted))
            *wanted = NULL;
}

bool names_symbol(const char *path, const char *name)
{
    struct bytes file = map_file(path);
    scan_sections(file, SHT_DYNSYM, scan_for_name, (void *)&name);
    unmap_file(file);
    return !name;
}
