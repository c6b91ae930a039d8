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

struct command_summary {
    const char *language; /* from -x, or NULL */
    const char *output;
    bool uses_sanitizer, changes_kinds;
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

static void note_input(struct command_summary *summary, const char *file)
{
    const char *extension = strrchr(file, '.');
    bool is_header = summary->language
                         ? strstr(summary->language, "-header") != NULL
                         : extension && is_one_of(extension, ".h .hh .hp .hpp .hxx .h++ .H .tcc");
    summary->has_input = true;
    summary->has_linkable_input |= !is_header;
}

static void note_linker_flag(struct command_summary *summary, const char *flag)
{
    summary->stops_early |= is_one_of(flag, "-r --relocatable");
    summary->is_shared |= is_one_of(flag, "-shared --shared");
    if (is_one_of(flag, "-no-pie --no-pie -nopie"))
        summary->fixed_address_flag = flag;
    if (is_one_of(flag, "-pie --pie"))
        summary->fixed_address_flag = NULL;
}

static void note_flag(struct command_summary *summary, const char *flag, const char *value)
{
    summary->stops_early |= is_one_of(flag, "-c -S -E -M -MM -fsyntax-only --compile --assemble "
                                            "--preprocess --analyze --precompile");
    if (is_one_of(flag, "-static --static -static-pie"))
        summary->static_flag = flag;
    if (is_one_of(flag, "-m16 -m32 -mx32 -m64"))
        summary->narrow_flag = strcmp(flag, "-m64") ? flag : NULL;
    if (has_prefix(flag, "-fsanitize=") && strstr(flag, "thread"))
        summary->thread_sanitizer_flag = flag;
    summary->changes_kinds |= has_prefix(flag, "-fdefault-real-") || has_prefix(flag, "-freal-") ||
                              is_one_of(flag, "-fdefault-integer-8 -finteger-4-integer-8");
    summary->uses_sanitizer |= has_prefix(flag, "-fsanitize=");
    if (has_prefix(flag, "-o") || !strcmp(flag, "--output"))
        summary->output = value ? value : flag + strlen("-o");
    if (has_prefix(flag, "-x") || !strcmp(flag, "--language")) {
        const char *language = value ? value : flag + strlen("-x");
        summary->language = strcmp(language, "none") ? language : NULL;
    }
    if (has_prefix(flag, "-l") || has_prefix(flag, "-Wl,") || !strcmp(flag, "-Xlinker"))
        summary->has_input = summary->has_linkable_input = true;
    if (has_prefix(flag, "-Wl,"))
        for (char *rest = format_text("%s", flag); rest;)
            note_linker_flag(summary, strsep(&rest, ","));
    note_linker_flag(summary, strcmp(flag, "-Xlinker") ? flag : value);
}

static struct command_summary take_survey(char *const *words)
{
    struct command_summary summary = {.output = "a.out"};
    for (; words && *words; words++) {
        const char *word = *words;
        if (word[0] != '-' || !word[1])
            note_input(&summary, word);
        else if (!flag_takes_value(word))
            note_flag(&summary, word, NULL);
        else if (words[1])
            note_flag(&summary, word, *++words);
        else
            summary.lacks_value = true;
    }
    return summary;
}

static void refuse_impossible_link(const struct command_summary *summary)
{
    if (summary->narrow_flag)
        refuse("%s cannot work: the heaps of all PEs share one address space, which takes 64 bits",
               summary->narrow_flag);
    if (summary->is_shared)
        return;
    if (summary->thread_sanitizer_flag)
        refuse("%s cannot work: ThreadSanitizer does not see how PEs start and synchronize\n"
               "  help: to find races, build with `oshcc --check` and run with `oshrun --check`",
               summary->thread_sanitizer_flag);
    if (summary->static_flag)
        refuse("%s cannot work: each PE gets its own globals from a copy of the program that the "
               "dynamic loader loads, and a static program has no loader\n"
               "  help: leave it out; to link one library statically, name its .a file",
               summary->static_flag);
    if (summary->fixed_address_flag)
        refuse("%s cannot work: each PE gets its own globals from a copy of the program at another "
               "address, so the program must be position-independent\n"
               "  help: leave it out",
               summary->fixed_address_flag);
}

static enum product product_of(const struct command_summary *summary, bool assume_input)
{
    if (summary->lacks_value || !(summary->has_input || assume_input))
        return NO_PRODUCT;
    if (summary->stops_early || (summary->has_input && !summary->has_linkable_input))
        return OBJECT;
    refuse_impossible_link(summary);
    return summary->is_shared ? SHARED_LIBRARY : PROGRAM;
}

struct goal find_goal(char *const *arguments, bool assume_input)
{
    struct words expanded = {0};
    expand(&expanded, arguments, &(int){MOST_RESPONSE_FILES});
    struct command_summary summary = take_survey(expanded.items);
    return (struct goal){product_of(&summary, assume_input), summary.output, summary.uses_sanitizer,
                         summary.changes_kinds};
}
