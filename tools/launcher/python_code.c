/* Guesses from its text what a Python command is for, since that must be settled before it starts.
 * A wrong guess never gives a wrong result: the sentry refuses MPI in a process that is no PE. */
#include "core/system/text_file.h"
#include "tools/launcher/launcher.h"
#include "tools/launcher/python_imports.h"
#include "tools/tool.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#define MPI_PACKAGES                                                                          \
    "shmem4py petsc4py slepc4py dolfinx firedrake horovod mpi4jax mpi4py_fft numba_mpi gpaw " \
    "lammps schwimmbad pytest_mpi"

#define SERIAL_PACKAGES                                                                        \
    "numpy scipy pandas matplotlib seaborn sklearn PIL yaml toml tomli click jinja2 requests " \
    "psutil tqdm packaging setuptools pip conda"

/* What these run is not in the text. */
#define LOADERS                                                                                 \
    "ctypes importlib imp pkgutil zipimport runpy unittest doctest pdb cProfile profile trace " \
    "timeit code"

/* Of the standard library's modules, those that are written in C and have no file of their name. */
#define BUILT_IN                                                                                  \
    "sys time math cmath itertools errno fcntl select resource pwd grp array atexit gc binascii " \
    "zlib mmap termios builtins unicodedata faulthandler posix"

enum { MOST_FILES = 200 };

struct reading {
    const char *standard_folder;
    struct words own_folders;
    const struct words *installed_folders;
    struct words files[2];        /* those read, by whether that was conditional */
    struct words serial_packages; /* found so far */
    struct python_code code;
};

/* Where an import stands. */
struct importer {
    const char *folder;
    bool is_conditional;
    /* Such code may name MPI among many things that it can do, so only what it must do counts. */
    bool is_installed;
};

static void follow(struct reading *reading, struct importer importer, const struct import *import);

static void read_text(struct reading *reading, struct importer importer, const char *text)
{
    struct python_text found = scan_python(text);
    reading->code.is_open_ended |= found.loads_code;
    reading->code.spawns |= found.spawns && !importer.is_installed;
    const struct import *import;
    DL_FOREACH(found.imports, import) {
        struct importer place = importer;
        place.is_conditional |= import->is_conditional;
        if (reading->code.mpi != MPI_USE_CERTAIN && !(place.is_installed && place.is_conditional))
            follow(reading, place, import);
    }
}

static bool has_word(const struct words *words, const char *word)
{
    for (size_t i = 0; i < words->count; i++)
        if (!strcmp(words->items[i], word))
            return true;
    return false;
}

/* Returns whether there is such a file. */
static bool read_file(struct reading *reading, struct importer importer, const char *path)
{
    /* The text in a pipe is not ours to take. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    const char *id = format_text("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    struct words *files = &reading->files[importer.is_conditional];
    if (has_word(&reading->files[false], id) || has_word(files, id))
        return true;
    const char *text = files->count < MOST_FILES ? read_text_file(path) : NULL;
    reading->code.is_open_ended |= !text;
    words_add(files, id);
    importer.folder = format_text("%.*s", (int)(basename(path) - path), path);
    if (text)
        read_text(reading, importer, text);
    return true;
}

static bool has_extension_module(const char *stem)
{
    glob_t found;
    int result = glob(format_text("%s.*so", stem), GLOB_NOESCAPE, NULL, &found);
    globfree(&found);
    return result == 0;
}

/* Reads each package on the way to the module, and the name too if that is a module. Returns
 * whether the folder has it. */
static bool read_from(struct reading *reading, struct importer importer, const char *folder,
                      const char *module, const char *name)
{
    char *parts = format_text("%s", module);
    const char *stem = folder;
    bool is_found = !*module;
    for (const char *part; (part = strtok_r(parts, ".", &parts));) {
        stem = format_text("%s/%s", stem, part);
        is_found = read_file(reading, importer, format_text("%s/__init__.py", stem));
        if (!is_found && read_file(reading, importer, format_text("%s.py", stem)))
            return true;
    }
    if (!name)
        return is_found;
    if (read_from(reading, importer, stem, name, NULL))
        return true;
    reading->code.is_open_ended |=
        is_found && (*name == '*' || has_extension_module(format_text("%s/%s", stem, name)));
    return is_found;
}

static bool read_from_any(struct reading *reading, struct importer importer,
                          const struct words *folders, const struct import *import)
{
    for (size_t i = 0; i < folders->count; i++)
        if (read_from(reading, importer, folders->items[i], import->module, import->name))
            return true;
    return false;
}

static bool is_serial(const struct reading *reading, const char *package)
{
    const char *path = format_text("%s/%s", reading->standard_folder, package);
    return is_one_of(package, BUILT_IN " " SERIAL_PACKAGES) || !access(path, F_OK) ||
           !access(format_text("%s.py", path), F_OK);
}

static void follow_relative(struct reading *reading, struct importer importer,
                            const struct import *import)
{
    const char *folder = importer.folder, *module = import->module + 1;
    for (; *module == '.'; module++)
        folder = format_text("%s/..", folder);
    reading->code.is_open_ended |= !read_from(reading, importer, folder, module, import->name);
}

static void follow(struct reading *reading, struct importer importer, const struct import *import)
{
    char *rest = format_text("%s.%s", import->module, import->name ? import->name : "");
    const char *package = strsep(&rest, "."), *member = strsep(&rest, ".");
    bool is_mpi4py = !strcmp(package, "mpi4py");
    bool is_known = has_word(&reading->serial_packages, package);
    if (!*package) {
        follow_relative(reading, importer, import);
    } else if (is_one_of(package, MPI_PACKAGES) ||
               (is_mpi4py && is_one_of(member, "MPI futures util bench run __main__ *"))) {
        reading->code.mpi = importer.is_conditional ? MPI_USE_CONDITIONAL : MPI_USE_CERTAIN;
    } else if (is_mpi4py ||
               (!is_known && read_from_any(reading, importer, &reading->own_folders, import))) {
        return;
    } else if (is_known || is_serial(reading, package)) {
        if (!is_known)
            words_add(&reading->serial_packages, package);
        reading->code.is_open_ended |=
            is_one_of(package, LOADERS) && !is_one_of(member, "metadata resources");
    } else {
        reading->code.is_open_ended = importer.is_installed = true;
        if (!importer.is_conditional)
            read_from_any(reading, importer, reading->installed_folders, import);
    }
}

/* A here-document is a file, or a pipe that the shell has filled. tee leaves the bytes there. */
static const char *peek_at_input(void)
{
    struct stat input;
    struct pollfd end = {STDIN_FILENO, 0, 0};
    int copy[2];
    if (fstat(STDIN_FILENO, &input) != 0)
        return NULL;
    if (S_ISREG(input.st_mode))
        return lseek(STDIN_FILENO, 0, SEEK_CUR) ? NULL : read_text_file("/dev/stdin");
    if (!S_ISFIFO(input.st_mode) || poll(&end, 1, 0) != 1 || pipe2(copy, O_CLOEXEC) != 0)
        return NULL;
    fcntl(copy[1], F_SETPIPE_SZ, fcntl(STDIN_FILENO, F_GETPIPE_SZ));
    ssize_t size = tee(STDIN_FILENO, copy[1], INT_MAX, SPLICE_F_NONBLOCK);
    char *text = size > 0 ? allocate((size_t)size + 1, 1) : NULL;
    bool is_read = text && read(copy[0], text, (size_t)size) == size;
    close(copy[0]);
    close(copy[1]);
    return is_read ? text : NULL;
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

struct python_code read_python_code(char *const *command, const char *standard_folder,
                                    const struct words *installed_folders)
{
    struct reading reading = {standard_folder, .installed_folders = installed_folders};
    const char *value = NULL;
    char form = find_code(command + 1, &value);
    const char *script = form == 'f' ? realpath(value, NULL) : NULL;
    struct importer importer = {
        .folder = script ? format_text("%.*s", (int)(basename(script) - script), script) : "."};
    words_add(&reading.own_folders, importer.folder);
    char *search_path = format_text("%s", getenv("PYTHONPATH") ? getenv("PYTHONPATH") : "");
    for (const char *folder; (folder = strtok_r(search_path, ":", &search_path));)
        words_add(&reading.own_folders, folder);
    const char *text = form == 'c'                         ? value
                       : form || !installed_folders->count ? NULL
                                                           : peek_at_input();
    if (text)
        read_text(&reading, importer, text);
    else if (form == 'm')
        follow(&reading, importer, &(struct import){.module = value, .name = "__main__"});
    else if (!script || !read_file(&reading, importer, script))
        reading.code.is_open_ended = true;
    reading.code.is_inline = form == 'c' || !form;
    reading.code.identity = script ? script : form == 'm' ? value : "inline";
    return reading.code;
}
