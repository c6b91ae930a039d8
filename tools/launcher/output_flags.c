/* Other launchers' ways to label and redirect output, turned into our own options. */
#include "tools/launcher/launcher.h"
#include "tools/tool.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A pattern that yields just this text. */
static char *literally(const char *text)
{
    char *pattern = allocate(2 * strlen(text) + 1, 1);
    for (char *end = pattern; *text; text++) {
        if (*text == '%')
            *end++ = '%';
        *end++ = *text;
    }
    return pattern;
}

/* Both launchers write these files themselves, so -wdir does not move them. */
static void redirect(struct request *request, enum option_id id, const char *name,
                     const char *pattern)
{
    const char *here = get_current_dir_name();
    if (*pattern && *pattern != '/' && here)
        pattern = format_text("%s/%s", literally(here), pattern);
    apply_option(request, id, name, pattern);
}

static const char *mpich_substitution(const char *name, char letter)
{
    static char host[HOST_NAME_MAX + 1];
    switch (letter) {
    case 'r':
        return "%r";
    case '%':
        return "%%";
    case 'g': /* the process group */
    case 'p': /* the node's proxy */
        return "0";
    case 'h':
        gethostname(host, sizeof host - 1);
        return literally(host);
    case 't':
        return format_text("%lld", (long long)time(NULL));
    default:
        refuse("%s may have %%r, %%g, %%p, %%h, %%t and %%%%, but no other %%", name);
    }
}

static const char *from_mpich_pattern(const char *name, const char *rest)
{
    const char *done = "";
    for (const char *mark; (mark = strchr(rest, '%')); rest = mark + 2)
        done = format_text("%s%.*s%s", done, (int)(mark - rest), rest,
                           mpich_substitution(name, mark[1]));
    return format_text("%s%s", done, rest);
}

void redirect_stdout(struct request *request, const char *name, char *const *values)
{
    redirect(request, OPTION_STDOUT_FILE, name, from_mpich_pattern(name, values[0]));
}

void redirect_stderr(struct request *request, const char *name, char *const *values)
{
    redirect(request, OPTION_STDERR_FILE, name, from_mpich_pattern(name, values[0]));
}

/* FOLDER[:DIRECTIVE,...], laid out as by Open MPI 4.1, whose first job is number 1. */
void redirect_to_folder(struct request *request, const char *name, char *const *values)
{
    char *rest = literally(values[0]);
    const char *folder = strsep(&rest, ":"), *job = "/1";
    if (!*folder)
        refuse("%s needs the name of a folder", name);
    for (const char *directive; (directive = strsep(&rest, ","));) {
        if (!strcasecmp(directive, "nojobid"))
            job = "";
        else if (strcasecmp(directive, "nocopy") != 0)
            refuse("%s has \"%s\" after its colon, but may have only nojobid and nocopy", name,
                   directive);
    }
    redirect(request, OPTION_STDOUT_FILE, name, format_text("%s%s/rank.%%r/stdout", folder, job));
    redirect(request, OPTION_STDERR_FILE, name, format_text("%s%s/rank.%%r/stderr", folder, job));
}

void tag_output(struct request *request, const char *name, char *const *values)
{
    (void)values;
    apply_option(request, OPTION_TAG_OUTPUT, name, "1");
}

void label_by_pattern(struct request *request, const char *name, char *const *values)
{
    bool has_rank = strstr(values[0], "%r"), has_time = strstr(values[0], "%t");
    if (!has_rank && !has_time)
        refuse("%s is \"%s\", but a line can begin only with its PE (%%r) or the time (%%t)", name,
               values[0]);
    if (has_rank)
        apply_option(request, OPTION_TAG_OUTPUT, name, "1");
    if (has_time)
        apply_option(request, OPTION_TIMESTAMP_OUTPUT, name, "1");
}

void ask_to_merge_outputs(struct request *request, const char *name, char *const *values)
{
    (void)name, (void)values;
    request->merges_outputs = true;
}

/* Open MPI 5's --output. */
void follow_output_directives(struct request *request, const char *name, char *const *values)
{
    char *rest = format_text("%s", values[0]);
    for (const char *directive; (directive = strsep(&rest, ","));) {
        if (!strcasecmp(directive, "tag"))
            apply_option(request, OPTION_TAG_OUTPUT, name, "1");
        else if (!strcasecmp(directive, "timestamp"))
            apply_option(request, OPTION_TIMESTAMP_OUTPUT, name, "1");
        else if (!strcasecmp(directive, "merge-stderr-to-stdout"))
            request->merges_outputs = true;
        else
            refuse("%s has \"%s\", but may have only tag, timestamp and merge-stderr-to-stdout\n"
                   "  help: --stdout-file and --stderr-file send the output to files",
                   name, directive);
    }
}

void merge_outputs(void)
{
    const char *pattern = getenv(option_table[OPTION_STDOUT_FILE].variable);
    set_variable(option_table[OPTION_STDERR_FILE].variable, pattern ? pattern : "");
    dup2(STDOUT_FILENO, STDERR_FILENO);
}
