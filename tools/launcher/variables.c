/* The job's environment: the launcher's own, and what the flags add. */
#include "core/system/text_file.h"
#include "tools/launcher/launcher.h"
#include "tools/tool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct words named_variables;

void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, 1))
        refuse("cannot set the variable \"%s\": %s", name, strerror(errno));
}

void pass_variable(const char *name, const char *value)
{
    words_add(&named_variables, name);
    if (value)
        set_variable(name, value);
}

void export_variable(const char *assignment)
{
    char *value = format_text("%s", assignment);
    const char *name = strsep(&value, "=");
    pass_variable(name, value);
}

void export_to_section(struct request *request, const char *assignment)
{
    if (is_option_variable(assignment))
        export_variable(assignment);
    else
        words_add(&request->local.variables, assignment);
}

void export_variables(const char *list, const char *separators)
{
    char *rest = format_text("%s", list);
    for (const char *assignment; (assignment = strtok_r(rest, separators, &rest));)
        export_variable(assignment);
}

static bool is_among(const char *assignment, size_t count)
{
    size_t length = strcspn(assignment, "=");
    for (size_t i = 0; i < count; i++)
        if (!strncmp(assignment, named_variables.items[i], length) &&
            !named_variables.items[i][length])
            return true;
    return false;
}

/* The first variables named came from flags, which outrank the file. */
static void export_tuned_line(char *line, size_t from_flags)
{
    struct words words = {0};
    if (line[strspn(line, " \t")] != '#')
        words_add_split(&words, line);
    for (size_t i = 1; i < words.count; i++)
        if (is_one_of(words.items[i - 1], "-x --x") && !is_among(words.items[i], from_flags))
            export_variable(words.items[i]);
}

void export_tuned_variables(const char *flag, const char *paths)
{
    size_t from_flags = named_variables.count;
    char *rest = format_text("%s", paths);
    for (const char *path; (path = strtok_r(rest, ",", &rest));) {
        char *lines = read_settings_file(path);
        if (!lines)
            refuse("%s cannot read %s: %s", flag, path, strerror(errno));
        while (lines)
            export_tuned_line(strsep(&lines, "\n"), from_flags);
    }
}

bool is_option_variable(const char *name)
{
    return has_prefix(name, "SHMEMU_") || has_prefix(name, "SHMEM_") || has_prefix(name, "SMA_");
}

void drop_inherited_variables(void)
{
    struct words all = {0};
    words_add_all(&all, environ);
    for (size_t i = 0; i < all.count; i++) {
        const char *entry = all.items[i];
        if (!is_option_variable(entry) && !is_among(entry, named_variables.count))
            unsetenv(format_text("%.*s", (int)strcspn(entry, "="), entry));
    }
}

struct saved_variables save_variables(void)
{
    struct saved_variables saved = {.named_count = named_variables.count};
    words_add_all(&saved.all, environ);
    return saved;
}

static bool has_word(const struct words *words, const char *word)
{
    for (size_t i = 0; i < words->count; i++)
        if (!strcmp(words->items[i], word))
            return true;
    return false;
}

void restore_variables(struct saved_variables saved, struct words *set, struct words *unset)
{
    for (char **entry = environ; entry && *entry; entry++)
        if (!has_word(&saved.all, *entry))
            words_add(set, *entry);
    for (size_t i = 0; i < saved.all.count; i++) {
        const char *entry = saved.all.items[i];
        const char *name = format_text("%.*s", (int)strcspn(entry, "="), entry);
        if (!getenv(name))
            words_add(unset, name);
    }
    environ = saved.all.items;
    named_variables.count = saved.named_count;
}
