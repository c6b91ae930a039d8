/* Works out what a compiler command will do, response files included. It matters because link
 * flags make a compiler link, even when it was only asked for its version. */
#include "core/system/text_file.h"
#include "tools/tool.h"
#include "tools/wrapper/wrapper.h"

#include <string.h>
#include <sys/stat.h>

/* Past this a response file surely names itself, and the compiler will say so. */
enum { MOST_RESPONSE_FILES = 2000 };

static const char flags_with_value[] =
    "-o -x -I -L -l -D -U -A -B -T -u -e -z -MF -MT -MQ -MJ -include -imacros -isystem -iquote "
    "-idirafter -iprefix -iwithprefix -iwithprefixbefore -isysroot -imultilib -include-pch "
    "-Xlinker -Xassembler -Xpreprocessor -Xclang -Xanalyzer -mllvm -target -aux-info -dumpbase "
    "-dumpbase-ext -dumpdir -wrapper -specs --param --sysroot --output --language";

bool flag_takes_value(const char *flag)
{
    return is_one_of(flag, flags_with_value);
}

struct survey {
    const char *language; /* from -x, or NULL */
    const char *output;
    bool uses_sanitizer;
    bool has_input, has_linkable_input, stops_early, is_shared, lacks_value;
    const char *static_flag, *fixed_address_flag, *narrow_flag, *thread_sanitizer_flag;
};

/* Only a regular file: reading a pipe would leave nothing for the compiler. */
static char *read_response_file(const char *word)
{
    struct stat status;
    bool is_file = word[0] == '@' && !stat(word + 1, &status) && S_ISREG(status.st_mode);
    return is_file ? read_text_file(word + 1) : NULL;
}

static void expand(struct words *expanded, char *const *words, int *files_left)
{
    for (; words && *words; words++) {
        const char *text = *files_left ? read_response_file(*words) : NULL;
        if (text) {
            struct words inner = {0};
            words_add_split(&inner, text);
            --*files_left;
            expand(expanded, inner.items, files_left);
        } else {
            words_add(expanded, *words);
        }
    }
}

static void note_input(struct survey *survey, const char *file)
{
    const char *extension = strrchr(file, '.');
    bool is_header = survey->language
                         ? strstr(survey->language, "-header") != NULL
                         : extension && is_one_of(extension, ".h .hh .hp .hpp .hxx .h++ .H .tcc");
    survey->has_input = true;
    survey->has_linkable_input |= !is_header;
}

static void note_linker_flag(struct survey *survey, const char *flag)
{
    survey->stops_early |= is_one_of(flag, "-r --relocatable");
    survey->is_shared |= is_one_of(flag, "-shared --shared");
    if (is_one_of(flag, "-no-pie --no-pie -nopie"))
        survey->fixed_address_flag = flag;
    if (is_one_of(flag, "-pie --pie"))
        survey->fixed_address_flag = NULL;
}

static void note_flag(struct survey *survey, const char *flag, const char *value)
{
    survey->stops_early |= is_one_of(flag, "-c -S -E -M -MM -fsyntax-only --compile --assemble "
                                           "--preprocess --analyze --precompile");
    if (is_one_of(flag, "-static --static -static-pie"))
        survey->static_flag = flag;
    if (is_one_of(flag, "-m16 -m32 -mx32 -m64"))
        survey->narrow_flag = strcmp(flag, "-m64") ? flag : NULL;
    if (has_prefix(flag, "-fsanitize=") && strstr(flag, "thread"))
        survey->thread_sanitizer_flag = flag;
    survey->uses_sanitizer |= has_prefix(flag, "-fsanitize=");
    if (has_prefix(flag, "-o") || !strcmp(flag, "--output"))
        survey->output = value ? value : flag + strlen("-o");
    if (has_prefix(flag, "-x") || !strcmp(flag, "--language")) {
        const char *language = value ? value : flag + strlen("-x");
        survey->language = strcmp(language, "none") ? language : NULL;
    }
    if (has_prefix(flag, "-l") || has_prefix(flag, "-Wl,") || !strcmp(flag, "-Xlinker"))
        survey->has_input = survey->has_linkable_input = true;
    if (has_prefix(flag, "-Wl,"))
        for (char *rest = format_text("%s", flag); rest;)
            note_linker_flag(survey, strsep(&rest, ","));
    note_linker_flag(survey, strcmp(flag, "-Xlinker") ? flag : value);
}

static struct survey take_survey(char *const *words)
{
    struct survey survey = {.output = "a.out"};
    for (; words && *words; words++) {
        const char *word = *words;
        if (word[0] != '-' || !word[1])
            note_input(&survey, word);
        else if (!flag_takes_value(word))
            note_flag(&survey, word, NULL);
        else if (words[1])
            note_flag(&survey, word, *++words);
        else
            survey.lacks_value = true;
    }
    return survey;
}

static void refuse_impossible_link(const struct survey *survey)
{
    if (survey->narrow_flag)
        refuse("%s cannot work: the heaps of all PEs share one address space, which takes 64 bits",
               survey->narrow_flag);
    if (survey->is_shared)
        return;
    if (survey->thread_sanitizer_flag)
        refuse("%s cannot work: ThreadSanitizer does not see how PEs start and synchronize\n"
               "  help: to find races, build with `oshcc --check` and run with `oshrun --check`",
               survey->thread_sanitizer_flag);
    if (survey->static_flag)
        refuse("%s cannot work: each PE gets its own globals from a copy of the program that the "
               "dynamic loader loads, and a static program has no loader\n"
               "  help: leave it out; to link one library statically, name its .a file",
               survey->static_flag);
    if (survey->fixed_address_flag)
        refuse("%s cannot work: each PE gets its own globals from a copy of the program at another "
               "address, so the program must be position-independent\n"
               "  help: leave it out",
               survey->fixed_address_flag);
}

static enum product product_of(const struct survey *survey, bool assume_input)
{
    if (survey->lacks_value || !(survey->has_input || assume_input))
        return NO_PRODUCT;
    if (survey->stops_early || (survey->has_input && !survey->has_linkable_input))
        return OBJECT;
    refuse_impossible_link(survey);
    return survey->is_shared ? SHARED_LIBRARY : PROGRAM;
}

struct goal find_goal(char *const *arguments, bool assume_input)
{
    struct words expanded = {0};
    expand(&expanded, arguments, &(int){MOST_RESPONSE_FILES});
    struct survey survey = take_survey(expanded.items);
    return (struct goal){product_of(&survey, assume_input), survey.output, survey.uses_sanitizer};
}
