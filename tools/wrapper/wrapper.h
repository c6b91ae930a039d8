/* A compiler wrapper runs the real compiler with the user's words as they came, and adds the flags
 * that the command's goal needs. */
#pragma once

#include "tools/words.h"

#include <stdbool.h>

struct language {
    const char *variable;          /* names another compiler */
    const char *find_mpi_variable; /* in which CMake's FindMPI names the project's compiler */
    const char *default_compiler;
    bool is_cxx, is_fortran;
};

/* wrapper.c */
_Noreturn void wrap_compiler(const struct language *language, char **argv);

/* compiler.c */
enum compiler_family { OTHER_COMPILER, GCC, CLANG };
struct compiler {
    const struct language *language;
    struct words command; /* it may be several words, as "ccache gcc" is */
    enum compiler_family family;
    bool adds_hooks; /* --check was given */
};
struct compiler choose_compiler(const struct language *language);

/* goal.c */
enum product {
    NO_PRODUCT, /* a question such as --version, or a command that lacks its last value */
    OBJECT,     /* or anything else short of a final link */
    SHARED_LIBRARY,
    PROGRAM,
};
struct goal {
    enum product product;
    const char *output;
    bool uses_sanitizer;
    bool changes_kinds; /* as -fdefault-real-8 does */
};
bool flag_takes_value(const char *flag); /* in the next word */
/* Refuses a link that cannot work. */
struct goal find_goal(char *const *arguments, bool assume_input);

/* flags.c. Defaults go before the user's words, which may override them; the rest go after. */
void add_default_flags(struct words *words, enum compiler_family family, enum product product);
void add_include_flags(struct words *words);
void add_compile_flags(struct words *words);
void add_library_flags(struct words *words);
void add_fortran_compile_flags(struct words *words);
void add_fortran_library_flags(struct words *words);
void add_program_flags(struct words *words, const struct compiler *compiler,
                       const struct goal *goal);

/* hook_flags.c: what --check adds. */
void add_hook_compile_flags(struct words *words, const struct compiler *compiler,
                            const struct goal *goal);
void add_hook_link_flags(struct words *words, const struct compiler *compiler);

/* other_mpi.c: a cluster's makefile, or a build system that found another MPI, names its files. */
bool names_other_library(const char *word, const char *previous);
bool names_other_headers(const char *word, const char *next);

/* find_mpi.c: CMake's FindMPI drops flags that a program needs, unless they are spelled for it. */
bool is_asked_by_find_mpi(const struct language *language);
const char *compile_flags_for_find_mpi(void);
const char *link_flags_for_find_mpi(const struct language *language);

/* commands.c */
/* Runs the link, prepares its output for the debugger, and returns the compiler's status. */
int link_program(char *const *words, const char *output);
