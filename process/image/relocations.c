#include "process/image/relocations.h"

#include "process/cpu.h"
#include "process/image/symbol_table.h"

#include <dlfcn.h>

static void **place_at(const struct elf_object *object, size_t offset, size_t size)
{
    if (!object_has(object, offset, size, object->has_text_relocations ? PF_R : PF_W))
        object_refuse(object, "a relocation points outside its variables");
    return (void **)(object->base + offset);
}

static struct relocation decode(const struct elf_object *object, const ElfW(Rela) * entry)
{
    struct relocation relocation = {.kind = RELOCATION_OTHER,
                                    .size = sizeof(void *),
                                    .addend = (size_t)entry->r_addend,
                                    .number = ELF64_R_SYM(entry->r_info)};
    if (relocation.number) {
        relocation.symbol =
            OBJECT_ARRAY(object, object->symbols, relocation.number + 1, ElfW(Sym)) +
            relocation.number;
        relocation.name = object_string(object, relocation.symbol->st_name);
    }
    size_t type = relocation.type = ELF64_R_TYPE(entry->r_info);
    if (type == CPU_RELATIVE) {
        relocation.kind = RELOCATION_RELATIVE;
    } else if (type == CPU_GLOB_DAT || (type == CPU_ABSOLUTE && !entry->r_addend)) {
        relocation.kind = RELOCATION_POINTER;
    } else if (type == CPU_JUMP_SLOT && relocation.symbol) {
        relocation.kind = RELOCATION_CALL;
        relocation.addend = 0; /* `ld -z mark-plt` keeps the stub's offset there, for tools */
    } else if (type == CPU_COPY && relocation.symbol) {
        relocation.kind = RELOCATION_COPY;
        relocation.size = relocation.symbol->st_size;
    } else if (type == CPU_IRELATIVE) {
        relocation.kind = RELOCATION_RESOLVED;
    } else if (type == CPU_TLSDESC) {
        relocation.size = 2 * sizeof(void *);
    }
    relocation.place = place_at(object, entry->r_offset, relocation.size);
    return relocation;
}

static void visit_table(const struct elf_object *object, ElfW(Sxword) table_tag,
                        ElfW(Sxword) size_tag, size_t first, relocation_visitor *visit)
{
    size_t count = object_value(object, size_tag) / sizeof(ElfW(Rela));
    const ElfW(Rela) *table =
        OBJECT_ARRAY(object, object_offset(object, table_tag), count, ElfW(Rela));
    for (size_t index = first; index < count; index++) {
        if (ELF64_R_TYPE(table[index].r_info)) {
            struct relocation relocation = decode(object, &table[index]);
            visit(object, &relocation);
        }
    }
}

/* Packed relocations: an even entry is an offset, an odd one a bitmap of the words after it. */
static void visit_packed_table(const struct elf_object *object, relocation_visitor *visit)
{
    enum { WORD = sizeof(void *), WORDS_PER_BITMAP = 63 };
    size_t count = object_value(object, CPU_DT_RELRSZ) / WORD, next = 0;
    const ElfW(Addr) *table =
        OBJECT_ARRAY(object, object_offset(object, CPU_DT_RELR), count, ElfW(Addr));
    for (size_t index = 0; index < count; index++) {
        bool is_bitmap = table[index] & 1;
        size_t offset = is_bitmap ? next : table[index];
        next = offset + (size_t)(is_bitmap ? WORDS_PER_BITMAP : 1) * WORD;
        for (size_t bits = is_bitmap ? table[index] >> 1 : 1; bits; bits >>= 1, offset += WORD)
            if (bits & 1)
                visit(object, &(struct relocation){.kind = RELOCATION_RELATIVE,
                                                   .place = place_at(object, offset, WORD),
                                                   .size = WORD,
                                                   .is_packed = true});
    }
}

void object_visit_symbols(const struct elf_object *object, relocation_visitor *visit)
{
    visit_table(object, DT_RELA, DT_RELASZ, object_value(object, DT_RELACOUNT), visit);
    visit_table(object, DT_JMPREL, DT_PLTRELSZ, 0, visit);
}

void object_visit_relocations(const struct elf_object *object, relocation_visitor *visit)
{
    visit_packed_table(object, visit);
    visit_table(object, DT_RELA, DT_RELASZ, 0, visit);
    visit_table(object, DT_JMPREL, DT_PLTRELSZ, 0, visit);
}

static void *find(void *scope, const char *name, const char *version)
{
    void *first = dlsym(scope, name), *exact = version ? dlvsym(scope, name, version) : NULL;
    if (!first || (version && !exact))
        dlerror(); /* not for the program to find */

    /* The loader takes the earlier. dlvsym passes over a definition without a version, such as a
     * sanitizer's, and dlsym over one that is not the default, as in libc_malloc_debug. */
    const struct elf_object *object = exact && first ? object_at(exact) : NULL;
    while (object && object != object_at(first))
        object = object->next;
    return object || !first ? exact : first;
}

void *object_resolve(const struct elf_object *object, const struct relocation *relocation,
                     void *scope)
{
    return find(scope, relocation->name, symbol_needed_version(object, relocation->number));
}

/* A library's handle also finds what the libraries that it needs define. */
void *object_define(const struct elf_object *object, const char *name, const char *version)
{
    void *handle = dlopen(object->loaded.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    void *found = find(handle, name, version);
    dlclose(handle);
    return object_at(found) == object ? found : NULL;
}
