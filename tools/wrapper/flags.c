/* The flags that a wrapper adds. tools/install/shmemu.pc.in holds those that suit any compiler. */
#include "tools/children.h"
#include "tools/tool.h"
#include "tools/wrapper/wrapper.h"

#include <string.h>
#include <unistd.h>

/* A finding takes its line from the call's return address. An optimizer spoils that when it turns a
 * last call into a jump, or lets two lines share one call. */
static const char *const flags_that_keep_lines[] = {
    [OTHER_COMPILER] = "",
    [GCC] = "-fno-crossjumping -fno-tree-tail-merge -fno-ipa-icf -fno-code-hoisting",
    [CLANG] = ("-Qunused-arguments -mllvm -enable-tail-merge=false "
               "-mllvm -simplifycfg-sink-common=false -mllvm -simplifycfg-hoist-common=false"),
};

void add_default_flags(struct words *words, enum compiler_family family, enum product product)
{
    /* Probes keep a large frame from leaping over its guard page onto another PE's stack. */
    words_add_split(words, "-g -fstack-clash-protection -fno-optimize-sibling-calls");
    words_add_split(words, flags_that_keep_lines[family]);
    /* A call into shmemu is one jump shorter. But no call is bound lazily, which a library with
     * undefined functions may count on. */
    if (product != SHARED_LIBRARY)
        words_add(words, "-fno-plt");
    /* Or -fPIC would stop gcc from inlining any function that is not static. */
    if (family == GCC)
        words_add(words, "-fno-semantic-interposition");
}

void add_include_flags(struct words *words)
{
    words_add(words, format_text("-I%s", installed_path("include")));
    words_add(words, format_text("-I%s", installed_path("include/shmemu")));
}

void add_compile_flags(struct words *words)
{
    add_include_flags(words);
    words_add_split(words, "-fPIC -pthread");
}

static void add_run_path(struct words *words, const char *folder)
{
    if (strchr(folder, ','))
        words_add_all(words, (char *[]){"-Xlinker", format_text("-rpath=%s", folder), NULL});
    else
        words_add(words, format_text("-Wl,-rpath,%s", folder));
}

/* Not -loshmem: a folder of the user's, searched first, may hold Open MPI's. */
void add_library_flags(struct words *words)
{
    const char *folder = installed_path("lib");
    words_add(words, format_text("-L%s", folder));
    add_run_path(words, folder);
    words_add_split(words, "-Wl,-u,shmemu_start_anchor -lshmemu_start -lshmemu -pthread");
}

/* With mpif.h, one routine takes buffers of different types, which gfortran would refuse. Its own
 * report of a crash would replace the finding, and name no PE. The copy of an array
 * section is to be made by its library, where its end is seen (bindings/fortran/copies.h). */
void add_fortran_compile_flags(struct words *words)
{
    words_add_split(words, "-fallow-argument-mismatch -fno-backtrace -fno-inline-arg-packing");
}

/* With -u, these may come before the objects that need them. */
void add_fortran_library_flags(struct words *words)
{
    words_add_split(words, "-Wl,--wrap=_gfortran_internal_unpack "
                           "-Wl,-u,__wrap__gfortran_internal_unpack -lshmemu_fortran");
}

static const char *ask(const struct compiler *compiler, const char *flag)
{
    struct words question = {0};
    words_add_all(&question, compiler->command.items);
    words_add(&question, flag);
    char *answer = output_of(question.items);
    return strsep(&answer, "\n");
}

/* clang would link a sanitizer's runtime into the program, and so copy it for every PE. The folder
 * that it names for its runtimes may be missing: Debian keeps them in the older layout. */
static void share_sanitizer_runtime(struct words *words, const struct compiler *compiler)
{
    const char *folder = ask(compiler, "-print-runtime-dir");
    if (access(folder, F_OK) != 0)
        folder = format_text("%s/lib/linux", ask(compiler, "-print-resource-dir"));
    words_add(words, "-shared-libsan");
    add_run_path(words, folder);
}

void add_program_flags(struct words *words, const struct compiler *compiler,
                       const struct goal *goal)
{
    words_add(words, "-pie");
    /* Copying all of the shared C++ library for each PE costs time and memory. */
    if (compiler->language->is_cxx)
        words_add(words, "-static-libstdc++");
    if (compiler->family == CLANG && goal->uses_sanitizer)
        share_sanitizer_runtime(words, compiler);
    /* Some clusters' wrappers bring the math library, and their users' makefiles rely on it. */
    words_add_split(words, "-Wl,--push-state,--as-needed -lm -Wl,--pop-state");
}
