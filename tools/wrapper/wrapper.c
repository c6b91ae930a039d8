/* Builds the compiler's command and runs it, or answers a build system's question about it in the
 * spellings of Open MPI and MPICH. */
#include "tools/wrapper/wrapper.h"

#include "core/options/shell_words.h"
#include "shmemu.h"
#include "tools/tool.h"

#include <stdlib.h>
#include <string.h>

/* Returns what a flag asks to see ("" for the whole command), or NULL if it is the compiler's. */
static const char *question_in(const char *word)
{
    if (!has_prefix(word, "-"))
        return NULL;
    const char *name = word + (word[1] == '-' ? 2 : 1);
    if (is_one_of(name, "show showme link-info link_info"))
        return "";
    if (is_one_of(name, "compile-info compile_info"))
        return "compile-info";
    return has_prefix(name, "showme:") ? name + strlen("showme:") : NULL;
}

static struct words whole_command(const struct compiler *compiler, char *const *arguments,
                                  struct goal goal)
{
    struct words command = {0};
    words_add_all(&command, compiler->command.items);
    if (goal.product != NO_PRODUCT)
        add_default_flags(&command, compiler->family, goal.product);
    if (goal.product != NO_PRODUCT && compiler->language->is_fortran)
        add_fortran_compile_flags(&command);
    /* The start-up archive stands in for parts of libc, so the linker must meet it first. */
    struct words libc = {0};
    for (; arguments && *arguments; arguments++) {
        if (goal.product != NO_PRODUCT && names_other_headers(arguments[0], arguments[1]))
            add_include_flags(&command);
        words_add(strcmp(*arguments, "-lc") ? &command : &libc, *arguments);
    }
    if (goal.product != NO_PRODUCT)
        add_compile_flags(&command);
    /* The runtime needs these to see which arguments no longer suit MPI's types. */
    if (goal.product != NO_PRODUCT && goal.changes_kinds)
        words_add_split(&command, "-g -grecord-gcc-switches");
    if (goal.product != NO_PRODUCT && compiler->adds_hooks)
        add_hook_compile_flags(&command, compiler, &goal);
    if (goal.product == SHARED_LIBRARY || goal.product == PROGRAM) {
        if (compiler->adds_hooks)
            add_hook_link_flags(&command, compiler);
        add_library_flags(&command);
        if (compiler->language->is_fortran)
            add_fortran_library_flags(&command);
    }
    if (goal.product == PROGRAM)
        add_program_flags(&command, compiler, &goal);
    words_add_all(&command, libc.items);
    return command;
}

/* CMake's FindMPI understands a path with spaces only as -I"a b", which a shell reads too. */
static void print_flag(const char *word)
{
    int prefix = has_prefix(word, "-Wl,")                           ? 4
                 : has_prefix(word, "-I") || has_prefix(word, "-L") ? 2
                                                                    : 0;
    if (prefix && strchr(word, ' ') && !strpbrk(word, "\"$`\\!"))
        printf("%.*s\"%s\"", prefix, word, word + prefix);
    else
        print_shell_word(stdout, word);
}

/* The last flags are printed as they are. */
static _Noreturn void print_flags(struct words words, const char *last)
{
    for (size_t i = 0; i < words.count; i++) {
        fputs(i ? " " : "", stdout);
        print_flag(words.items[i]);
    }
    printf("%s%s\n", *last ? " " : "", last);
    exit_after_printing();
}

static const char *answer_for_find_mpi(const char *question, const struct language *language)
{
    if (!is_asked_by_find_mpi(language))
        return "";
    if (!strcmp(question, "compile"))
        return compile_flags_for_find_mpi();
    return strcmp(question, "link") ? "" : link_flags_for_find_mpi(language);
}

/* What follows the prefix, in each of the words that have it. */
static struct words values_of(const char *prefix, struct words words)
{
    struct words values = {0};
    for (size_t i = 0; i < words.count; i++)
        if (has_prefix(words.items[i], prefix))
            words_add(&values, words.items[i] + strlen(prefix));
    return values;
}

static struct words answer(const char *question, const struct compiler *compiler,
                           char *const *arguments)
{
    /* Flags alone may be given to any compiler, so they hold nothing of one family's. Those for
     * Fortran suit only gfortran in any case. */
    struct words compile = {0}, link = {0}, version = {0};
    add_default_flags(&compile, compiler->language->is_fortran ? GCC : OTHER_COMPILER, OBJECT);
    add_compile_flags(&compile);
    add_library_flags(&link);
    if (compiler->language->is_fortran) {
        add_fortran_compile_flags(&compile);
        add_fortran_library_flags(&link);
    }
    words_add_split(&version, "shmemu " SHMEMU_VERSION);
    if (!*question)
        return whole_command(compiler, arguments, find_goal(arguments, true));
    if (!strcmp(question, "compile-info"))
        return whole_command(compiler, arguments, (struct goal){.product = OBJECT});
    if (!strcmp(question, "command"))
        return compiler->command;
    if (!strcmp(question, "compile"))
        return compile;
    if (!strcmp(question, "link"))
        return link;
    if (!strcmp(question, "incdirs"))
        return values_of("-I", compile);
    if (!strcmp(question, "libdirs"))
        return values_of("-L", link);
    if (!strcmp(question, "libs"))
        return values_of("-l", link);
    if (!strcmp(question, "version"))
        return version;
    refuse("--showme:%s is not one of compile, link, command, incdirs, libdirs, libs and version",
           question);
}

void wrap_compiler(const struct language *language, char **argv)
{
    const char *question = NULL;
    struct words arguments = {0};
    struct compiler compiler = choose_compiler(language);
    for (char **word = argv + 1; *word; word++) {
        if (question_in(*word))
            question = question_in(*word);
        else if (!strcmp(*word, "--check"))
            compiler.adds_hooks = true;
        else if (!names_other_library(*word, word[-1]))
            words_add(&arguments, *word);
    }
    if (question)
        print_flags(answer(question, &compiler, arguments.items),
                    answer_for_find_mpi(question, language));
    struct goal goal = find_goal(arguments.items, false);
    struct words command = whole_command(&compiler, arguments.items, goal);
    const char *file = find_command(command.items[0]);
    if (!file)
        refuse("cannot find the compiler \"%s\"; install it, or name another in %s",
               command.items[0], language->variable);
    if (goal.product == PROGRAM)
        exit(link_program(command.items, goal.output));
    execute(file, command.items);
}
