/* A private library's file: what its copies cost, and a file that is damaged or replaced. */

#include "tests/support/harness.h"
#include "tests/support/mutation.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROGRAMS "tests/process/programs/"
#define LINK_TO " -L$SCRATCH -Wl,-rpath,$SCRATCH,--no-as-needed"

/* Nothing in it runs, so damage can harm only those who read it. */
static void build_inert_library(int number)
{
    run_cleanly("oshcc -shared -nostartfiles -Wl,--build-id -DNUMBER=%d " PROGRAMS "inert.c "
                "-o $SCRATCH/libinert.so",
                number);
}

static void damage(char *file, size_t *size, uint64_t *seed)
{
    static const unsigned types[] = {SHT_DYNAMIC, SHT_DYNSYM, SHT_RELA, SHT_GNU_versym,
                                     SHT_GNU_verneed};
    const Elf64_Ehdr header = *(Elf64_Ehdr *)(void *)file;
    const Elf64_Shdr *sections = (void *)(file + header.e_shoff);
    size_t part = random_below(seed, COUNT_OF(types) + 3);
    if (part == COUNT_OF(types))
        *size = random_below(seed, *size);
    else if (part > COUNT_OF(types))
        mutate(file, header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr), seed);
    for (int index = 0; part < COUNT_OF(types) && index < header.e_shnum; index++)
        if (sections[index].sh_type == types[part])
            mutate(file + sections[index].sh_offset, sections[index].sh_size, seed);
}

/* Damage that the loader itself does not survive is beyond us: the program says if it has. */
TEST(a_damaged_library_is_copied_or_refused)
{
    build_inert_library(1);
    const char *job = build("oshcc", PROGRAMS "loaded.c" LINK_TO " -linert");
    char *path = NULL;
    assert_true(asprintf(&path, "%s/libinert.so", scratch_folder()) > 0);
    size_t sound_size, refusals = 0, successes = 0;
    char *sound = read_whole_file(path, &sound_size), *file = malloc(sound_size);
    for (uint64_t round = 0; round < fuzz_rounds(200); round++) {
        uint64_t seed = round;
        size_t size = sound_size;
        damage(memcpy(file, sound, size), &size, &seed);
        write_scratch_file("libinert.so", file, size);
        struct result result = run("ulimit -c 0; SHMEMU_NPES=2 exec %s # fuzzed", job);
        bool is_refused = result.status == 2 && strstr(result.err, "shmemu: ");
        if (*result.out && result.status != 0 && !is_refused)
            fail_msg("round %d ends with status %d: %s", (int)round, result.status, result.err);
        refusals += is_refused;
        successes += result.status == 0;
    }
    assert_true(refusals && successes);
    free(file);
    free(sound);
    free(path);
}

/* The program's own hook runs after the loader has mapped the library, and before it is copied. */
static struct result run_after_change(const char *command)
{
    build_inert_library(2);
    run_cleanly("cd $SCRATCH; mv libinert.so rebuilt.so");
    build_inert_library(1);
    const char *job = build("oshcc", PROGRAMS "loaded.c" LINK_TO " -linert");
    return run("cd $SCRATCH; oshrun -np 2 %s '%s'", job, command);
}

TEST(a_library_that_is_replaced_after_loading_is_refused)
{
    static const char *const changes[] = {"mv rebuilt.so libinert.so", "rm libinert.so",
                                          "head -c 2000 libinert.so >half; mv half libinert.so"};
    assert_clean(run_after_change("cp libinert.so same; mv same libinert.so"));
    for (size_t index = 0; index < COUNT_OF(changes); index++) {
        struct result result = run_after_change(changes[index]);
        assert_status(result, 2);
        assert_contains(result.err, "libinert.so again for each PE");
    }
}

/* Only the first gets the address that both ask for. The other's base lies below its neighbours. */
TEST(a_library_need_not_begin_at_its_base)
{
    run_cleanly(
        "for name in inert library; do oshcc -shared -Wl,-Ttext-segment=0x10000000 " PROGRAMS
        "$name.c -o $SCRATCH/libhigh_$name.so; done");
    const char *program =
        build("oshcc", PROGRAMS "library_user.c" LINK_TO " -lhigh_inert -lhigh_library");
    assert_contains(run_cleanly("oshrun -np 2 %s", program), "112 10\n");
}

TEST(text_relocations_point_into_each_pes_copy)
{
    run_cleanly("cd $SCRATCH; oshcc -shared -Wl,-z,notext -xassembler - -o libtext.so <<END\n"
                ".section .note.GNU-stack, \"\", %%progbits\n"
                ".text\n.balign 8\n.globl in_text\n.type in_text, %%object\n.size in_text, "
                "8\nin_text: .quad in_text\nEND\n"
                "oshcc -xc - -o text" LINK_TO " -ltext <<END\n"
                "extern void *in_text; int main(void) { return in_text != &in_text; }\nEND\n"
                "oshrun -np 3 ./text");
}

/* Each PE has a copy of libstdc++ too. */
TEST(the_bulk_of_a_cpp_library_is_not_multiplied)
{
    enum { NPES = 128, PAGES_PER_PE = 64 };
    run_cleanly("oshc++ -shared -xc++ -include iostream -DBULKY " PROGRAMS "inert.c "
                "-o $SCRATCH/libbulky.so");
    const char *program = build("oshcc", PROGRAMS "job.c" LINK_TO " -lbulky");
    int kibibytes = atoi(run_cleanly("ulimit -n 16; oshrun -np %d %s idle", NPES, program));
    assert_in_range(kibibytes / NPES, 1, PAGES_PER_PE * getpagesize() / 1024);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_damaged_library_is_copied_or_refused),
        CASE(a_library_that_is_replaced_after_loading_is_refused),
        CASE(a_library_need_not_begin_at_its_base),
        CASE(text_relocations_point_into_each_pes_copy),
        CASE(the_bulk_of_a_cpp_library_is_not_multiplied),
    };
    return RUN_CASES(cases);
}
