/* `A : B`: a job whose ranks run different commands, given on the command line or in a file. */
#include "core/system/text_file.h"
#include "tools/launcher/launcher.h"
#include "tools/tool.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool is_separator(const char *word)
{
    return word && !strcmp(word, ":");
}

/* One begins where a word would, outside quotes. */
static void cut_comment(char *line)
{
    char quote = '\0';
    for (char *letter = line; *letter; letter++) {
        bool begins_word = !quote && (letter == line || isspace((unsigned char)letter[-1]));
        bool is_slashes = has_prefix(letter, "//") && !strchr(letter + 2, '/');
        if (begins_word && (*letter == '#' || is_slashes || has_prefix(letter, "// "))) {
            *letter = '\0';
            return;
        }
        if (*letter == '\\' && letter[1])
            letter++;
        else if (*letter == quote)
            quote = '\0';
        else if (!quote && strchr("'\"", *letter))
            quote = *letter;
    }
}

/* Returns whether the line had a backslash at its end. */
static bool cut_continuation(char *line)
{
    size_t length = strlen(line);
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    bool continues = length && line[length - 1] == '\\';
    line[length - continues] = '\0';
    return continues;
}

struct words read_section_file(const char *flag, const char *path)
{
    char *lines = read_settings_file(path);
    if (!lines)
        refuse("%s cannot read %s: %s", flag, path,
               errno == EILSEQ ? "it is not a text file" : strerror(errno));
    struct words words = {0};
    words_add(&words, path);
    for (bool continues = true; lines;) {
        char *line = strsep(&lines, "\n");
        struct words own = {0};
        cut_comment(line);
        bool is_continued = cut_continuation(line);
        words_add_split(&own, line);
        if (!own.count)
            continue;
        if (!continues && !is_separator(own.items[0]) &&
            !is_separator(words.items[words.count - 1]))
            words_add(&words, ":");
        words_add_all(&words, own.items);
        continues = is_continued;
    }
    if (is_separator(words.items[words.count - 1]))
        words.items[--words.count] = NULL;
    if (words.count == 1)
        refuse("%s names no program; each line is like `-n 2 ./prog arguments`", path);
    return words;
}

static int fixed_npes(const struct request *request)
{
    int npes = 0;
    for (size_t index = 0; index < request->section_count; index++)
        npes += request->sections[index].npes;
    return npes;
}

int section_npes(const struct request *request, const struct section *section, int npes)
{
    return section->npes ? section->npes : npes - fixed_npes(request);
}

void count_sections(struct request *request)
{
    static int none;
    struct pe_counts varying = {&none, 1};
    for (size_t index = 0; index < request->section_count; index++) {
        struct section *section = &request->sections[index];
        const struct pe_counts *counts = &section->flags.pe_counts;
        if (counts->count > 1 && varying.count > 1)
            refuse("only one section may have a list of counts, but two have");
        if (counts->count > 1)
            varying = *counts;
        else
            section->npes = counts->count          ? counts->items[0]
                            : section->flags.slots ? section->flags.slots
                                                   : 1;
    }
    const char *totals = format_text("%d", fixed_npes(request) + varying.items[0]);
    for (size_t index = 1; index < varying.count; index++)
        totals = format_text("%s,%d", totals, fixed_npes(request) + varying.items[index]);
    apply_option(request, OPTION_NPES, "the sum of the sections' counts", totals);
}

void adopt_section_flags(const struct section_flags *flags)
{
    for (size_t index = 0; index < flags->variables.count; index++)
        export_variable(flags->variables.items[index]);
    if (flags->folder)
        enter_folder(flags->folder);
}

/* As for a lone command, but a Python that shows no use of MPI is left to the sentry, since the
 * other sections may be plain commands. */
static void plan_section(const struct request *request, struct section *section)
{
    const struct section_flags *flags = &section->flags;
    struct words command = {0};
    words_add_all(&command, section->typed);
    adopt_section_flags(flags);
    const char *name = command.items[0];
    if (section > request->sections && !flags->pe_counts.count && !strchr(name, '/') &&
        !flags->search_path && !find_command(name) && access(name, F_OK) != 0)
        refuse("cannot run \"%s\", which follows a \":\": program not found\n"
               "  help: to pass \":\" as an argument, use sh -c './prog a : b'",
               name);
    const char *file = locate_program(name, flags->search_path);
    struct program program = find_program(command.items, flags->search_path);
    if (program.kind == PROGRAM_PYTHON && program.python.mpi == MPI_USE_UNSEEN)
        program = (struct program){.kind = PROGRAM_OTHER, .file = file, .command = command.items};
    if ((flags->inherits_no_variables || request->inherits_no_variables) && !request->wants_gdb)
        drop_inherited_variables();
    if (program.kind == PROGRAM_OTHER)
        post_sentry();
    else if (is_taken_over(&program))
        set_variable("LD_PRELOAD", takeover_preload(&program));
    section->file = program.file;
    section->command = program.command;
    section->folder = flags->folder;
}

/* Each is planned in its own folder and with its own variables, since they decide what it runs. */
void plan_sections(struct request *request)
{
    int folder = open(".", O_PATH | O_CLOEXEC);
    for (size_t index = 0; index < request->section_count; index++) {
        struct section *section = &request->sections[index];
        struct saved_variables saved = save_variables();
        plan_section(request, section);
        restore_variables(saved, &section->variables, &section->dropped_variables);
        if (section->folder && fchdir(folder) != 0)
            refuse("cannot return from %s: %s", section->folder, strerror(errno));
    }
    close(folder);
    request->command = request->sections->command;
}

static void add_flag(struct words *words, const char *flag, const char *value)
{
    if (!value)
        return;
    words_add(words, flag);
    words_add(words, value);
}

char **command_to_repeat(const struct request *request, int npes)
{
    if (request->section_count < 2)
        return request->command;
    struct words words = {0};
    for (size_t index = 0; index < request->section_count; index++) {
        const struct section *section = &request->sections[index];
        const struct section_flags *flags = &section->flags;
        if (index)
            words_add(&words, ":");
        add_flag(&words, "-np", format_text("%d", section_npes(request, section, npes)));
        add_flag(&words, "-wdir", flags->folder);
        add_flag(&words, "-path", flags->search_path);
        if (flags->inherits_no_variables)
            words_add(&words, "-envnone");
        for (size_t variable = 0; variable < flags->variables.count; variable++)
            add_flag(&words, "-x", flags->variables.items[variable]);
        words_add_all(&words, section->typed);
    }
    return words.items;
}
