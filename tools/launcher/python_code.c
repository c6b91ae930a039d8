/* Guesses from its text what a Python command is for, since that must be settled before it starts.
 * A wrong guess never gives a wrong result: the sentry refuses MPI in a process that is no PE. */
#include "core/system/text_file.h"
#include "tools/launcher/launcher.h"
#include "tools/tool.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MPI_PACKAGES                                                                          \
    "shmem4py petsc4py slepc4py dolfinx firedrake horovod mpi4jax mpi4py_fft numba_mpi gpaw " \
    "lammps schwimmbad pytest_mpi"

#define SERIAL_PACKAGES                                                                        \
    "numpy scipy pandas matplotlib seaborn sklearn PIL yaml toml tomli click jinja2 requests " \
    "psutil tqdm packaging setuptools pip conda"

/* What these run is not in the text. */
#define LOADERS                                                                                  \
    "ctypes importlib runpy __import__ exec unittest doctest pdb cProfile profile trace timeit " \
    "code"

#define SPAWNERS                                                                              \
    "subprocess system popen execl execle execlp execlpe execv execve execvp execvpe spawnl " \
    "spawnlp spawnv spawnve spawnvp spawnvpe posix_spawn posix_spawnp plumbum pexpect "       \
    "create_subprocess_exec create_subprocess_shell"

/* Of the standard library's modules, those that are written in C and have no file of their name. */
#define BUILT_IN                                                                                  \
    "sys time math cmath itertools errno fcntl select resource pwd grp array atexit gc binascii " \
    "zlib mmap termios builtins unicodedata faulthandler posix"

enum { MOST_FILES = 200 };

struct reading {
    const char *standard_folder;
    struct words folders, files;
    bool names_mpi4py, names_mpi, is_open_ended, spawns;
};

static void read_text(struct reading *reading, const char *text);

static bool read_file(struct reading *reading, const char *path)
{
    for (size_t i = 0; i < reading->files.count; i++)
        if (!strcmp(reading->files.items[i], path))
            return true;
    /* The text in a pipe is not ours to take. */
    struct stat status;
    bool is_file = !stat(path, &status) && S_ISREG(status.st_mode);
    const char *text = is_file && reading->files.count < MOST_FILES ? read_text_file(path) : NULL;
    if (!text)
        return false;
    words_add(&reading->files, path);
    read_text(reading, text);
    return true;
}

static bool is_serial(const struct reading *reading, const char *package)
{
    const char *path = format_text("%s/%s", reading->standard_folder, package);
    return is_one_of(package, BUILT_IN " " SERIAL_PACKAGES) || !access(path, F_OK) ||
           !access(format_text("%s.py", path), F_OK);
}

/* The user's own modules are read too, and installed ones are not. */
static void read_module(struct reading *reading, const char *name)
{
    char *path = format_text("%s", name);
    const char *package = format_text("%.*s", (int)strcspn(name, "."), name);
    for (char *dot; (dot = strchr(path, '.'));)
        *dot = '/';
    reading->names_mpi4py |= !strcmp(package, "mpi4py");
    for (size_t i = 0; i < reading->folders.count; i++) {
        const char *folder = reading->folders.items[i];
        if (read_file(reading, format_text("%s/%s.py", folder, path)))
            return;
        read_file(reading, format_text("%s/%s/__init__.py", folder, package));
    }
    reading->is_open_ended |= !*package || !is_serial(reading, package);
}

static bool is_in_name(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character & 0x80;
}

static void note_word(struct reading *reading, const char *word)
{
    bool is_package = is_one_of(word, MPI_PACKAGES);
    reading->names_mpi4py |= is_package;
    reading->names_mpi |= is_package || is_one_of(word, "MPI futures");
    reading->is_open_ended |= is_one_of(word, LOADERS);
    reading->spawns |= is_one_of(word, SPAWNERS);
}

static const char *skip_string(const char *text)
{
    char quote[4] = {*text};
    if (text[1] == *text && text[2] == *text)
        quote[1] = quote[2] = *text;
    for (text += strlen(quote); *text && !has_prefix(text, quote); text++)
        text += *text == '\\' && text[1];
    return *text ? text + strlen(quote) : text;
}

/* Follows `import a.b as c, d` and `from a import b`. */
static void read_text(struct reading *reading, const char *text)
{
    enum { PLAIN, AFTER_FROM, IN_FROM, AFTER_IMPORT, IN_IMPORT } state = PLAIN;
    while (*text) {
        size_t length = 0;
        bool wants_module = state == AFTER_FROM || state == AFTER_IMPORT;
        while (is_in_name(text[length]) || (wants_module && text[length] == '.'))
            length++;
        if (!length) {
            if (*text == '\n' || *text == ';')
                state = PLAIN;
            else if (*text == ',' && state == IN_IMPORT)
                state = AFTER_IMPORT;
            text = *text == '#'           ? text + strcspn(text, "\n")
                   : strchr("'\"", *text) ? skip_string(text)
                                          : text + 1;
            continue;
        }
        char *word = format_text("%.*s", (int)length, text);
        text += length;
        if (wants_module) {
            read_module(reading, word);
            state = state == AFTER_FROM ? IN_FROM : IN_IMPORT;
        } else if (state == PLAIN && is_one_of(word, "from import")) {
            state = *word == 'f' ? AFTER_FROM : AFTER_IMPORT;
        }
        for (char *rest = word, *part; (part = strsep(&rest, "."));)
            note_word(reading, part);
        free(word);
    }
}

/* Returns 'c' or 'm' with that flag's value, 'f' with the script, or 0 if the code comes from
 * standard input. */
static char find_code(char *const *words, const char **value)
{
    for (; *words && **words == '-' && (*words)[1] && strcmp(*words, "--") != 0; words++) {
        const char *flag = (*words)[1] == '-' ? NULL : strpbrk(*words, "cmWX");
        if (!flag)
            continue;
        *value = flag[1] ? flag + 1 : *++words;
        if (!*value)
            return '\0';
        if (*flag == 'c' || *flag == 'm')
            return *flag;
    }
    *value = *words && !strcmp(*words, "--") ? words[1] : *words;
    return *value && strcmp(*value, "-") != 0 ? 'f' : '\0';
}

struct python_code read_python_code(char *const *command, const char *standard_folder)
{
    struct reading reading = {.standard_folder = standard_folder};
    const char *value = NULL;
    char form = find_code(command + 1, &value);
    const char *script = form == 'f' ? realpath(value, NULL) : NULL;
    words_add(&reading.folders,
              script ? format_text("%.*s", (int)(basename(script) - script), script) : ".");
    char *search_path = format_text("%s", getenv("PYTHONPATH") ? getenv("PYTHONPATH") : "");
    for (const char *folder; (folder = strtok_r(search_path, ":", &search_path));)
        words_add(&reading.folders, folder);
    if (form == 'c')
        read_text(&reading, value);
    else if (form == 'm')
        read_text(&reading,
                  format_text("import %s%s", value, has_prefix(value, "mpi4py") ? "; MPI" : ""));
    else if (!script || !read_file(&reading, script))
        reading.is_open_ended = true;
    return (struct python_code){.uses_mpi = reading.names_mpi4py && reading.names_mpi,
                                .is_open_ended = reading.is_open_ended,
                                .spawns = reading.spawns,
                                .is_inline = form == 'c' || !form,
                                .identity = script        ? script
                                            : form == 'm' ? value
                                                          : "inline"};
}
