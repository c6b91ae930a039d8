#include "tools/launcher/python_imports.h"

#include "tools/tool.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <utlist.h>

#define LOADERS "__import__ exec import_module exec_module load_module entry_points ctypeslib"

#define SPAWNERS                                                                              \
    "subprocess system popen execl execle execlp execlpe execv execve execvp execvpe spawnl " \
    "spawnlp spawnv spawnve spawnvp spawnvpe posix_spawn posix_spawnp plumbum pexpect "       \
    "create_subprocess_exec create_subprocess_shell"

struct scanner {
    struct python_text found;
    enum { PLAIN, AFTER_FROM, IN_FROM, AFTER_IMPORT, IN_IMPORT } state;
    const char *from; /* the module of this statement, if it has that form */
    int depth;        /* of brackets */
    bool is_in_block, has_begun_statement;
};

static bool is_in_name(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character & 0x80;
}

static const char *skip_string(const char *text)
{
    char quote[4] = {*text};
    if (text[1] == *text && text[2] == *text)
        quote[1] = quote[2] = *text;
    for (text += strlen(quote); *text && (*text != *quote || !has_prefix(text, quote)); text++)
        text += *text == '\\' && text[1];
    return *text ? text + strlen(quote) : text;
}

static void note_routines(struct python_text *found, char *word)
{
    for (const char *part; (part = strsep(&word, "."));) {
        found->loads_code |= is_one_of(part, LOADERS);
        found->spawns |= is_one_of(part, SPAWNERS);
    }
}

static void add_import(struct scanner *scanner, const char *word)
{
    struct import *import = allocate(1, sizeof *import);
    const char *copy = format_text("%s", word);
    *import = (struct import){.module = scanner->from ? scanner->from : copy,
                              .name = scanner->from ? copy : NULL,
                              .is_conditional = scanner->is_in_block};
    DL_APPEND(scanner->found.imports, import);
    scanner->state = IN_IMPORT;
}

static void take_word(struct scanner *scanner, char *word)
{
    if (scanner->state == AFTER_IMPORT) {
        add_import(scanner, word);
    } else if (scanner->state == AFTER_FROM) {
        scanner->from = format_text("%s", word);
        scanner->state = IN_FROM;
    } else if (!strcmp(word, "import")) {
        scanner->state = AFTER_IMPORT;
    } else if (!scanner->has_begun_statement && !strcmp(word, "from")) { /* not `yield from` */
        scanner->state = AFTER_FROM;
    }
    scanner->has_begun_statement = true;
    note_routines(&scanner->found, word);
}

/* Returns what follows it. */
static const char *take_punctuation(struct scanner *scanner, const char *text)
{
    if (*text == '#')
        return text + strcspn(text, "\n");
    if (*text == '\'' || *text == '"')
        return skip_string(text);
    if (*text == '\\')
        return text + 1 + (text[1] == '\r') + (text[1 + (text[1] == '\r')] == '\n');
    if (strchr("([{", *text))
        scanner->depth++;
    else if (strchr(")]}", *text))
        scanner->depth -= scanner->depth > 0;
    else if (*text == ',' && scanner->state == IN_IMPORT)
        scanner->state = AFTER_IMPORT;
    else if (*text == '*' && scanner->state == AFTER_IMPORT)
        add_import(scanner, "*");
    else if (strchr("\n;:", *text) && !scanner->depth)
        *scanner =
            (struct scanner){.found = scanner->found,
                             .is_in_block = *text == '\n' ? text[1] == ' ' || text[1] == '\t'
                                                          : scanner->is_in_block || *text == ':'};
    return text + 1;
}

struct python_text scan_python(const char *text)
{
    struct scanner scanner = {0};
    while (*text) {
        size_t length = 0;
        bool wants_module = scanner.state == AFTER_FROM || scanner.state == AFTER_IMPORT;
        while (is_in_name(text[length]) || (wants_module && text[length] == '.'))
            length++;
        if (!length) {
            text = take_punctuation(&scanner, text);
            continue;
        }
        char word[FILENAME_MAX];
        *(char *)mempcpy(word, text, length < sizeof word ? length : sizeof word - 1) = '\0';
        text += length;
        take_word(&scanner, word);
    }
    return scanner.found;
}
