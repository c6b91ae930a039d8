/* Fuzzes the reading of loaded objects: sound tables of random shapes, and damaged ones. */
#include "process/image/relocations.h"

#include "core/memory.h"
#include "process/cpu.h"
#include "tests/support/harness.h"
#include "tests/support/mutation.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORDS = 700, WORDS_PER_BITMAP = 63, UNTOUCHED = -1 };

static int expected[WORDS], seen[WORDS]; /* each word's kind of relocation */

/* An object, whose first words are relocated. */
struct tables {
    void *words[WORDS];
    ElfW(Sym) symbols[2];
    ElfW(Addr) packed[WORDS];
    ElfW(Rela) data[WORDS], calls[WORDS];
    size_t packed_count, data_count, call_count;
    size_t bitmap_start; /* the word that the last packed entry's first bit stands for */
};

static void pack(struct tables *tables, size_t word)
{
    ElfW(Addr) *end = tables->packed + tables->packed_count;
    bool has_bitmap = tables->packed_count && end[-1] & 1;
    size_t next_start = tables->bitmap_start + (has_bitmap ? WORDS_PER_BITMAP : 0);
    if (has_bitmap && word < next_start) {
        end[-1] |= (ElfW(Addr))2 << (word - tables->bitmap_start);
        return;
    }
    bool fits_bitmap = tables->packed_count && word - next_start < WORDS_PER_BITMAP;
    *end = fits_bitmap ? (ElfW(Addr))2 << (word - next_start) | 1 : word * sizeof(void *);
    tables->bitmap_start = fits_bitmap ? next_start : word + 1;
    tables->packed_count++;
}

static void relocate_at_random(struct tables *tables, size_t word, uint64_t *seed)
{
    static const struct {
        unsigned type, symbol;
        int addend, kind;
    } forms[] = {
        {CPU_RELATIVE, 0, 16, RELOCATION_RELATIVE}, {CPU_GLOB_DAT, 1, 0, RELOCATION_POINTER},
        {CPU_ABSOLUTE, 1, 0, RELOCATION_POINTER},   {CPU_ABSOLUTE, 1, 4, RELOCATION_OTHER},
        {CPU_JUMP_SLOT, 1, 32, RELOCATION_CALL},    {CPU_COPY, 1, 0, RELOCATION_COPY},
        {CPU_COPY, 0, 0, RELOCATION_OTHER},         {0, 0, 0, UNTOUCHED},
    };
    size_t form = random_below(seed, 2 * COUNT_OF(forms));
    if (form >= COUNT_OF(forms)) {
        pack(tables, word);
        expected[word] = RELOCATION_RELATIVE;
        return;
    }
    ElfW(Rela) *entry = forms[form].kind == RELOCATION_CALL ? &tables->calls[tables->call_count++]
                                                            : &tables->data[tables->data_count++];
    *entry = (ElfW(Rela)){word * sizeof(void *), ELF64_R_INFO(forms[form].symbol, forms[form].type),
                          forms[form].addend};
    expected[word] = forms[form].kind;
}

static void note(const struct elf_object *object, const struct relocation *relocation)
{
    size_t word = (size_t)((char *)relocation->place - object->base) / sizeof(void *);
    assert_in_range(word, 0, WORDS - 1);
    assert_true(seen[word] == UNTOUCHED);
    if (relocation->symbol)
        assert_string_equal(relocation->name, "name");
    if (relocation->kind == RELOCATION_CALL)
        assert_int_equal(relocation->addend, 0);
    seen[word] = (int)relocation->kind;
}

static void visit(struct tables *tables)
{
    ElfW(Dyn) dynamic[] = {
        {CPU_DT_RELR, {(uintptr_t)tables->packed}},
        {CPU_DT_RELRSZ, {tables->packed_count * sizeof *tables->packed}},
        {DT_RELA, {(uintptr_t)tables->data}},
        {DT_RELASZ, {tables->data_count * sizeof *tables->data}},
        {DT_JMPREL, {(uintptr_t)tables->calls}},
        {DT_PLTRELSZ, {tables->call_count * sizeof *tables->calls}},
        {DT_NULL, {0}},
    };
    ElfW(Phdr) all = {.p_type = PT_LOAD, .p_flags = PF_R | PF_W, .p_memsz = sizeof *tables};
    struct elf_object object = {.loaded = {.dlpi_phdr = &all, .dlpi_phnum = 1},
                                .base = (char *)tables,
                                .dynamic = dynamic,
                                .symbols = offsetof(struct tables, symbols),
                                .strings = "\0name",
                                .strings_size = sizeof "\0name"};
    object_visit_relocations(&object, note);
}

TEST(random_tables_yield_each_relocation_once)
{
    for (uint64_t round = 0; round < 500; round++) {
        uint64_t seed = round, sparseness = (uint64_t)1 << random_below(&seed, 11);
        struct tables tables = {.symbols[1] = {.st_name = 1, .st_size = 8}};
        for (size_t word = 0; word < WORDS; word++) {
            expected[word] = seen[word] = UNTOUCHED;
            if (random_below(&seed, sparseness) == 0)
                relocate_at_random(&tables, word, &seed);
        }
        visit(&tables);
        assert_memory_equal(seen, expected, sizeof seen);
    }
}

static struct dl_phdr_info copy_to_heap(const struct elf_object *object)
{
    static const int tables[] = {DT_STRTAB, DT_SYMTAB, DT_RELA, DT_JMPREL, DT_VERSYM, CPU_DT_RELR};
    struct elf_object copy = *object;
    copy.base = allocate(object->size, 1);
    copy.dynamic = (void *)(copy.base + ((char *)object->dynamic - object->base));
    copy.loaded.dlpi_addr = (uintptr_t)copy.base;
    for (int index = 0; index < object->loaded.dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &object->loaded.dlpi_phdr[index];
        if (segment->p_type == PT_LOAD)
            memcpy(copy.base + segment->p_vaddr, object->base + segment->p_vaddr,
                   segment->p_filesz);
    }
    for (size_t index = 0; index < COUNT_OF(tables); index++)
        if (object_tag(&copy, tables[index]))
            object_tag(&copy, tables[index])->d_un.d_ptr =
                (uintptr_t)copy.base + object_offset(object, tables[index]);
    return copy.loaded;
}

/* The dynamic section keeps its last entry, without which the loader would not have got through. */
static void damage(const struct dl_phdr_info *loaded, uint64_t *seed)
{
    struct elf_object sound = object_read(loaded);
    size_t tables_end = object_offset(&sound, DT_JMPREL) + object_value(&sound, DT_PLTRELSZ);
    size_t tag_count = 0;
    while (sound.dynamic[tag_count].d_tag != DT_NULL)
        tag_count++;
    for (uint64_t count = 1 + random_below(seed, 4); count--;) {
        if (random_below(seed, 2))
            mutate(sound.dynamic, tag_count * sizeof *sound.dynamic, seed);
        else
            mutate(sound.base + sound.symbols, tables_end - sound.symbols, seed);
    }
}

static void use(const struct elf_object *object, const struct relocation *relocation)
{
    size_t offset = (uintptr_t)relocation->place - (uintptr_t)object->base;
    if (offset > object->size || relocation->size > object->size - offset)
        abort();
    if (relocation->kind == RELOCATION_CALL)
        object_resolve(object, relocation, RTLD_DEFAULT);
}

/* A refusal ends the process, so each round has one of its own. */
static int status_of_reading(const struct dl_phdr_info *loaded, uint64_t seed)
{
    pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, SIG_DFL); /* cmocka's handlers would go on with the tests */
        signal(SIGBUS, SIG_DFL);
        signal(SIGALRM, SIG_DFL);
        alarm(TEST_SECONDS);
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        damage(loaded, &seed);
        struct elf_object object = object_read(loaded);
        object_needs(&object, objects);
        object_visit_symbols(&object, use);
        object_visit_relocations(&object, use);
        object_hold_back(&object);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

TEST(damaged_tables_are_read_or_refused)
{
    objects_find();
    struct dl_phdr_info loaded = copy_to_heap(object_at(dlsym(RTLD_NEXT, "_fail")));
    uint64_t rounds = fuzz_rounds(500), refusals = 0;
    for (uint64_t round = 0; round < rounds; round++) {
        int status = status_of_reading(&loaded, round);
        if (status != 0 && status != 2)
            fail_msg("round %d ends with status %d", (int)round, status);
        refusals += status == 2;
    }
    assert_in_range(refusals, 1, rounds - 1);
    free((void *)loaded.dlpi_addr);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(random_tables_yield_each_relocation_once),
        CASE(damaged_tables_are_read_or_refused),
    };
    return RUN_CASES(cases);
}
