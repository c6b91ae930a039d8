/* Chooses the real compiler. Its family is told from its name, since asking it would double the
 * time of a small compilation. */
#include "tools/tool.h"
#include "tools/wrapper/wrapper.h"

#include <stdlib.h>
#include <string.h>

static enum compiler_family family_of_name(const char *path)
{
    const char *name = basename(path);
    if (strstr(name, "clang"))
        return CLANG;
    return strstr(name, "gcc") || strstr(name, "g++") || strstr(name, "gfortran") ? GCC
                                                                                  : OTHER_COMPILER;
}

static bool is_wrapper(const char *real_path)
{
    return !strcmp(real_path, installed_path("bin/oshcc")) ||
           !strcmp(real_path, installed_path("bin/oshc++")) ||
           !strcmp(real_path, installed_path("bin/shmemu-fortran"));
}

/* The real file's name comes first: cc, and even gcc, may be a link to clang. */
static enum compiler_family family_of(const struct language *language, const char *word)
{
    const char *path = find_command(word);
    const char *real_path = path ? realpath(path, NULL) : NULL;
    if (real_path && is_wrapper(real_path))
        refuse("%s names %s, which is this wrapper; it must name a real compiler, such as %s",
               language->variable, word, language->default_compiler);
    enum compiler_family family = real_path ? family_of_name(real_path) : OTHER_COMPILER;
    return family ? family : family_of_name(word);
}

struct compiler choose_compiler(const struct language *language)
{
    struct compiler compiler = {.language = language};
    const char *chosen = getenv(language->variable);
    if (chosen && find_command(chosen))
        words_add(&compiler.command, chosen);
    else if (chosen)
        words_add_split(&compiler.command, chosen);
    if (!compiler.command.count)
        words_add(&compiler.command, language->default_compiler);
    for (char **word = compiler.command.items; *word && **word != '-' && !compiler.family; word++)
        compiler.family = family_of(language, *word);
    return compiler;
}
