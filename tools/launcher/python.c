/* Recognizes a command that runs Python, and finds a form of that Python which can be copied. */
#include "core/system/text_file.h"
#include "tools/launcher/launcher.h"
#include "tools/launcher/linkage.h"
#include "tools/tool.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { LONGEST_FIRST_LINE = 256 }; /* as in the kernel */

static bool is_python(const char *file)
{
    const char *real = file ? realpath(file, NULL) : NULL;
    return real && has_prefix(basename(real), "python") && names_symbol(real, "Py_BytesMain");
}

/* The interpreter of a `#!` line, and the rest of that line as one word. */
static struct words read_first_line(const char *file)
{
    struct words words = {0};
    char *line = allocate(LONGEST_FIRST_LINE + 1, 1);
    int descriptor = open(file, O_RDONLY | O_CLOEXEC);
    bool is_script = read(descriptor, line, LONGEST_FIRST_LINE) > 0 && has_prefix(line, "#!");
    close(descriptor);
    if (!is_script)
        return words;
    char *end = line + strcspn(line, "\r\n");
    while (end[-1] == ' ' || end[-1] == '\t')
        end--;
    *end = '\0';
    char *rest = line + 2 + strspn(line + 2, " \t");
    words_add(&words, strsep(&rest, " \t"));
    if (rest)
        words_add(&words, rest + strspn(rest, " \t"));
    return words;
}

/* The command that a script begins with, without an `env` that only looks for it. */
static struct words interpreter_of(const char *script)
{
    struct words line = read_first_line(script), words = {0};
    if (line.count < 2 || strcmp(basename(line.items[0]), "env") != 0)
        return line;
    if (has_prefix(line.items[1], "-S"))
        words_add_split(&words, line.items[1] + strlen("-S"));
    else
        words_add(&words, line.items[1]);
    return words;
}

/* A virtual environment may hold a copy of the interpreter, and then names the original. */
static char *original_of(char *python)
{
    char *folder = format_text("%.*s", (int)(basename(python) - python), python);
    char *lines = read_text_file(format_text("%s../pyvenv.cfg", folder));
    for (const char *line; lines && (line = strtok_r(lines, "\r\n", &lines));) {
        if (!has_prefix(line, "home = "))
            continue;
        const char *home = line + strlen("home = ");
        char *original = realpath(format_text("%s/%s", home, basename(python)), NULL);
        original = original ? original : realpath(format_text("%s/python3", home), NULL);
        return original ? original : python;
    }
    return python;
}

static const char *find_library(const char *file)
{
    char *python = original_of(realpath(file, NULL)), *name = basename(python);
    struct utsname system;
    uname(&system);
    const char *folders[] = {format_text("lib/%s-linux-gnu", system.machine), "lib64", "lib"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *path = realpath(
            format_text("%.*s../%s/lib%s.so.1.0", (int)(name - python), python, folders[i], name),
            NULL);
        if (path)
            return path;
    }
    return NULL;
}

/* As in /usr/lib/python3.11, for /usr/bin/python3.11. */
static const char *standard_folder_of(const char *file)
{
    char *python = original_of(realpath(file, NULL)), *name = basename(python);
    return format_text("%.*s../lib/%s", (int)(name - python), python, name);
}

bool find_python(struct program *program)
{
    if (!is_python(program->file)) {
        struct words command = interpreter_of(program->file);
        const char *interpreter = command.count ? find_command(command.items[0]) : NULL;
        if (!is_python(interpreter))
            return false;
        words_add(&command, program->file);
        words_add_all(&command, program->command + 1);
        program->file = interpreter;
        program->command = command.items;
    }
    program->python =
        read_python_code(program->command, standard_folder_of(program->file), &(struct words){0});
    return true;
}

/* In the order of Python's own search: a virtual environment's, the user's, Debian's, the rest. */
void read_python_in_depth(struct program *program)
{
    const char *standard = standard_folder_of(program->file), *name = basename(standard);
    const char *given = find_command(program->command[0]), *home = getenv("HOME");
    struct words folders = {0};
    if (given)
        words_add(&folders, format_text("%.*s../lib/%s/site-packages",
                                        (int)(basename(given) - given), given, name));
    if (home)
        words_add(&folders, format_text("%s/.local/lib/%s/site-packages", home, name));
    words_add(&folders, format_text("%s/../../local/lib/%s/dist-packages", standard, name));
    words_add(&folders, format_text("%s/../python3/dist-packages", standard));
    words_add(&folders, format_text("%s/site-packages", standard));
    program->python = read_python_code(program->command, standard, &folders);
}

bool lacks_python_library(const struct program *program)
{
    return is_at_fixed_address(program->file) && !find_library(program->file);
}

void prepare_takeover(struct program *program)
{
    keep_ucx_idle();
    if (!is_at_fixed_address(program->file) || !is_python(program->file))
        return;
    const char *library = find_library(program->file);
    const char *name = basename(original_of(realpath(program->file, NULL)));
    if (!library)
        refuse("%s is linked at a fixed address, so each PE needs its library, and lib%s.so.1.0 is "
               "not installed\n"
               "  help: on Debian or Ubuntu, `apt install lib%s`; or use conda-forge's Python, or "
               "one that was configured with --enable-shared",
               program->file, name, name);
    words_add(&program->preloads, library);
    program->file = installed_path("lib/shmemu/python-host");
}
