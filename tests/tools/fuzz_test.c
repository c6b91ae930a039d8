/* Damaged command lines and files never crash the launcher or a wrapper: each does its work, or
 * refuses with a message. They are started with no shell, so this runs under the sanitizers too.
 * All that they could find to run is a script in the scratch folder. */
#include "core/memory.h"
#include "core/options/option_table.h"
#include "core/system/text_file.h"
#include "tests/support/harness.h"
#include "tests/support/mutation.h"

#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 150, MOST_WORDS = 6, WORD_ROOM = 64, STATUS_OF_JOB = 7 };

static int status_of(char *const *words, char *variable)
{
    static const char job[] = "#!/bin/sh\nexit 7\n";
    write_scratch_file("job", job, sizeof job - 1);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, scratch_folder());
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "said", O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    int how;
    char *const environment[] = {"PATH=/nowhere", variable, NULL};
    assert_int_equal(posix_spawnp(&child, words[0], &actions, NULL, words, environment), 0);
    posix_spawn_file_actions_destroy(&actions);
    assert_int_equal(waitpid(child, &how, 0), child);
    return WIFEXITED(how) ? WEXITSTATUS(how) : 128 + WTERMSIG(how);
}

/* Anything but that or a success fails the test. */
static bool is_refused(uint64_t round, char *const *words, char *variable)
{
    int status = status_of(words, variable);
    char *path = format_text("%s/said", scratch_folder()), *said = read_text_file(path);
    bool has_refused = status == 2 && said && strncmp(said, "shmemu: ", strlen("shmemu: ")) == 0;
    if (status != 0 && status != STATUS_OF_JOB && !has_refused)
        fail_msg("round %d ends with status %d: %s", (int)round, status, said ? said : "");
    free(said);
    free(path);
    return has_refused;
}

static void fuzz(bool (*try_round)(uint64_t round, uint64_t *seed))
{
    uint64_t rounds = fuzz_rounds(ROUNDS), refusals = 0;
    for (uint64_t round = 0; round < rounds; round++) {
        harness_begin_step(case_text("round %d", (int)round));
        refusals += try_round(round, &(uint64_t){round});
    }
    assert_in_range(refusals, 1, rounds - 1);
}

static char *perhaps_damaged(char room[WORD_ROOM], const char *word, uint64_t *seed)
{
    snprintf(room, WORD_ROOM, "%s", word);
    if (random_below(seed, 6) == 0)
        mutate(room, strlen(room), seed);
    return room;
}

static void write_damaged(const char *name, const char *text, uint64_t *seed)
{
    size_t size = strlen(text);
    char *copy = format_text("%s", text);
    for (uint64_t count = random_below(seed, 3); count--;)
        mutate(copy, size, seed);
    write_scratch_file(name, copy, random_below(seed, 4) ? size : random_below(seed, size));
    free(copy);
}

static bool try_flags(uint64_t round, uint64_t *seed)
{
    static const char *const flags[] = {"-n",    "-N",       "--map-by", "-H", "-f", "-genv",
                                        "-wdir", "--stdin",  "--mca",    "-l", "--", "-",
                                        "-np=",  "--chaos=", "-:",       ":",  "--="};
    static const char *const values[] = {
        "2",     "2",   "",      "-1",         "99999999999999999999",          "1.5G",
        "1e999", "a=b", "a.c:4", "ppr:2:node", "ppr:12345678901234567890:node", "localhost:2,::1",
        "@:",    ".",   "%s%n"};
    char rooms[MOST_WORDS][WORD_ROOM], *words[MOST_WORDS + 3] = {"oshrun"};
    size_t count = 0;
    for (size_t wanted = 1 + random_below(seed, MOST_WORDS); count < wanted; count++) {
        const char *own = option_table[random_below(seed, OPTION_COUNT)].flag;
        const char *word = count % 2                      ? PICK(values, seed)
                           : own && random_below(seed, 2) ? own
                                                          : PICK(flags, seed);
        words[1 + count] = perhaps_damaged(rooms[count], word, seed);
    }
    words[1 + count] = random_below(seed, 8) ? "job" : NULL;
    return is_refused(round, words, NULL);
}

TEST(the_launchers_flags)
{
    fuzz(try_flags);
}

static bool try_host_file(uint64_t round, uint64_t *seed)
{
    write_damaged("hosts",
                  "# ours\r\nlocalhost slots=3 max_slots=4\r\n\nme@127.0.0.1:2\n::1 slots=*", seed);
    return is_refused(round, (char *[]){"oshrun", "--hostfile", "hosts", "job", NULL}, NULL);
}

TEST(host_files)
{
    fuzz(try_host_file);
}

static void damage_executable(char *file, size_t *size, uint64_t *seed)
{
    const Elf64_Ehdr header = *(Elf64_Ehdr *)(void *)file;
    Elf64_Shdr *sections = (void *)(file + header.e_shoff);
    for (int index = 0; index < header.e_shnum; index++) {
        unsigned type = sections[index].sh_type;
        if (type != SHT_DYNAMIC && type != SHT_DYNSYM && type != SHT_STRTAB)
            continue;
        mutate(file + sections[index].sh_offset, sections[index].sh_size, seed);
        mutate(&sections[index], sizeof *sections, seed);
    }
    mutate(file, header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr), seed);
    mutate(file, sizeof header, seed);
    *size = random_below(seed, 8) ? *size : random_below(seed, *size);
}

/* As an argument it is read, but not run. It names an MPI library, to be refused for. */
static bool try_executable(uint64_t round, uint64_t *seed)
{
    size_t size;
    char *file = read_whole_file("/bin/sh", &size), *name = memmem(file, size, "libc.so.6", 9);
    assert_non_null(name);
    memcpy(name, "libmpi.so", sizeof "libmpi.so");
    damage_executable(file, &size, seed);
    write_scratch_file("damaged", file, size);
    free(file);
    return is_refused(round, (char *[]){"oshrun", "job", "./damaged", NULL}, NULL);
}

TEST(executables)
{
    fuzz(try_executable);
}

static bool try_compiler_command(uint64_t round, uint64_t *seed)
{
    static const char *const choices[] = {"a.c",
                                          "a.h",
                                          "-c",
                                          "-o",
                                          "-x",
                                          "-xnone",
                                          "-Xlinker",
                                          "-Wl,",
                                          "-Wl,,-no-pie,",
                                          "-shared",
                                          "-static",
                                          "-l",
                                          "-lc",
                                          "-lmpi",
                                          "--check",
                                          "-fsanitize=address",
                                          "--output",
                                          "@",
                                          "@flags",
                                          "@flags",
                                          "",
                                          "-",
                                          "--",
                                          "--showme:",
                                          "--showme:libs",
                                          "-compile-info",
                                          "-I a"};
    static const char *const compilers[] = {"gcc", "ccache 'clang", "\"\" -", " ", "\\", "./job"};
    char rooms[MOST_WORDS + 1][WORD_ROOM], *words[MOST_WORDS + 3] = {"oshcc", "-show"};
    write_damaged("flags", "-o 'a b' \"c\\\"d.c\"\r\n-Xlinker -pie e\\ f.o @flags\\", seed);
    for (size_t count = random_below(seed, MOST_WORDS + 1); count--;)
        words[2 + count] = perhaps_damaged(rooms[count], PICK(choices, seed), seed);
    char *variable = format_text("SHMEMU_CC=%s",
                                 perhaps_damaged(rooms[MOST_WORDS], PICK(compilers, seed), seed));
    bool has_refused = is_refused(round, words, variable);
    free(variable);
    return has_refused;
}

TEST(compiler_commands_and_response_files)
{
    fuzz(try_compiler_command);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(the_launchers_flags),
        CASE(host_files),
        CASE(executables),
        CASE(compiler_commands_and_response_files),
    };
    return RUN_CASES(cases);
}
