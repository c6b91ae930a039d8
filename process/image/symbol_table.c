#include "process/image/symbol_table.h"

#include "process/image/thread_locals.h"

#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>

enum { VERSION_INDEX_MASK = 0x7fff, VERSION_IS_HIDDEN = 0x8000 };

static int version_entry(const struct elf_object *object, size_t number)
{
    if (!object_tag(object, DT_VERSYM))
        return VER_NDX_GLOBAL;
    return OBJECT_ARRAY(object, object_offset(object, DT_VERSYM), number + 1, ElfW(Half))[number];
}

/* The versions that one library is to provide are a chain, and so are the libraries. */
static const char *find_needed_version(const struct elf_object *object, size_t offset, int wanted)
{
    for (;;) {
        const ElfW(Vernaux) *version = OBJECT_ARRAY(object, offset, 1, ElfW(Vernaux));
        if (version->vna_other == wanted)
            return object_string(object, version->vna_name);
        if (!version->vna_next)
            return NULL;
        offset += version->vna_next;
    }
}

const char *symbol_needed_version(const struct elf_object *object, size_t number)
{
    if (!object_tag(object, DT_VERSYM) || !object_tag(object, DT_VERNEED))
        return NULL;
    int index = version_entry(object, number) & VERSION_INDEX_MASK;
    for (size_t offset = object_value(object, DT_VERNEED);;) {
        const ElfW(Verneed) *library = OBJECT_ARRAY(object, offset, 1, ElfW(Verneed));
        const char *version = find_needed_version(object, offset + library->vn_aux, index);
        if (version && !*version)
            object_refuse(object, "a symbol's version has no name"); /* which would crash dlvsym */
        if (version || !library->vn_next)
            return version;
        offset += library->vn_next;
    }
}

const char *symbol_version(const struct elf_object *object, size_t number)
{
    int index = version_entry(object, number) & VERSION_INDEX_MASK;
    if (index <= VER_NDX_GLOBAL)
        return NULL;
    for (size_t offset = object_value(object, DT_VERDEF); offset;) {
        const ElfW(Verdef) *version = OBJECT_ARRAY(object, offset, 1, ElfW(Verdef));
        if (version->vd_ndx == index)
            return object_string(
                object, OBJECT_ARRAY(object, offset + version->vd_aux, 1, ElfW(Verdaux))->vda_name);
        offset = version->vd_next ? offset + version->vd_next : 0;
    }
    return symbol_needed_version(object, number);
}

struct query {
    const struct elf_object *object;
    const char *name, *version;
};

/* A definition without a version answers for any. */
static const ElfW(Sym) * match(const struct query *query, size_t number)
{
    const struct elf_object *object = query->object;
    const ElfW(Sym) *symbol = OBJECT_ARRAY(object, object->symbols, number + 1, ElfW(Sym)) + number;
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
        strcmp(object_string(object, symbol->st_name), query->name) != 0)
        return NULL;
    const char *version = query->version ? symbol_version(object, number) : NULL;
    bool is_match = version ? strcmp(version, query->version) == 0
                            : !(version_entry(object, number) & VERSION_IS_HIDDEN);
    return is_match ? symbol : NULL;
}

static uint32_t word_of(const struct elf_object *object, size_t table, size_t index)
{
    return OBJECT_ARRAY(object, table, index + 1, uint32_t)[index];
}

/* Four words, a Bloom filter, the buckets, and for each symbol its hash, which is odd for the last
 * of a bucket. */
static const ElfW(Sym) * find_by_gnu_hash(const struct query *query, size_t table)
{
    const uint32_t *header = OBJECT_ARRAY(query->object, table, 4, uint32_t);
    size_t bucket_count = header[0], first_symbol = header[1];
    size_t buckets = 4 + header[2] * (sizeof(ElfW(Addr)) / sizeof *header);
    uint32_t hash = 5381;
    for (const char *letter = query->name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    size_t number = bucket_count ? word_of(query->object, table, buckets + hash % bucket_count) : 0;
    for (; number && number >= first_symbol; number++) {
        uint32_t entry =
            word_of(query->object, table, buckets + bucket_count + number - first_symbol);
        const ElfW(Sym) *symbol = (entry | 1) == (hash | 1) ? match(query, number) : NULL;
        if (symbol || entry & 1)
            return symbol;
    }
    return NULL;
}

/* Two counts, the buckets, and for each symbol the next of its bucket. */
static const ElfW(Sym) * find_by_system_v_hash(const struct query *query, size_t table)
{
    const uint32_t *header = OBJECT_ARRAY(query->object, table, 2, uint32_t);
    size_t bucket_count = header[0], steps = header[1];
    uint32_t hash = 0;
    for (const char *letter = query->name; *letter; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    size_t number = bucket_count ? word_of(query->object, table, 2 + hash % bucket_count) : 0;
    for (; number && steps--; number = word_of(query->object, table, 2 + bucket_count + number)) {
        const ElfW(Sym) *symbol = match(query, number);
        if (symbol)
            return symbol;
    }
    return NULL;
}

const ElfW(Sym) *
    symbol_table_find(const struct elf_object *object, const char *name, const char *version)
{
    struct query query = {object, name, version};
    if (object_tag(object, DT_GNU_HASH))
        return find_by_gnu_hash(&query, object_offset(object, DT_GNU_HASH));
    if (object_tag(object, DT_HASH))
        return find_by_system_v_hash(&query, object_offset(object, DT_HASH));
    return NULL;
}

void *symbol_address(const struct elf_object *object, const ElfW(Sym) * symbol)
{
    typedef void *resolver(unsigned long capabilities);
    if (symbol->st_shndx == SHN_ABS)
        return (void *)symbol->st_value;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_TLS)
        return thread_local_address(object, symbol->st_value);
    void *address = object->base + symbol->st_value;
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC
               ? ((resolver *)address)(getauxval(AT_HWCAP))
               : address;
}
