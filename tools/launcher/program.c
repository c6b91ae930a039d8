/* Finds the program, and judges how it is to run. One that was built for an MPI that has no
 * stand-in is refused: it would run as a single PE of that library and look like a success. What
 * uses no library of our kind may be a wrapper, such as valgrind or a script, that starts the real
 * program in its turn. */
#include "core/system/preload.h"
#include "tools/launcher/launcher.h"
#include "tools/launcher/linkage.h"
#include "tools/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void refuse_if_python_source(const char *name)
{
    const char *extension = strrchr(name, '.');
    if (extension && !strcmp(extension, ".py"))
        refuse("cannot run %s: it needs both a `#!` line and permission to execute\n"
               "  help: put the interpreter before it: python3 %s",
               name, name);
}

static _Noreturn void explain_missing(const char *name)
{
    struct stat status;
    if (stat(name, &status)) {
        if (errno != ENOENT)
            refuse("cannot run %s: %s", name, strerror(errno));
        refuse("cannot run %s: program not found (no such file%s)", name,
               strchr(name, '/') ? "" : " here or on the PATH");
    }
    if (S_ISDIR(status.st_mode))
        refuse("cannot run %s: it is a directory", name);
    const char *extension = strrchr(name, '.');
    if (extension && is_one_of(extension, ".c .cc .cpp .cxx .C .o"))
        refuse("cannot run %s: it is not an executable\n"
               "  help: build a program from it with oshcc or oshc++, and run that",
               name);
    refuse_if_python_source(name);
    refuse("cannot run %s: it is not executable (permission denied)", name);
}

/* The kernel would say of such a script that it does not exist, once for each rank. */
static void require_interpreter(const char *name, const char *file)
{
    char line[256] = "";
    int script = open(file, O_RDONLY | O_CLOEXEC);
    if (script < 0)
        return;
    (void)!read(script, line, sizeof line - 1);
    close(script);
    if (!has_prefix(line, "#!")) {
        refuse_if_python_source(name); /* or the shell would try to run it */
        return;
    }
    char *interpreter = line + 2 + strspn(line + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    if (strchr(interpreter, '\r'))
        refuse("cannot run %s: its lines end in CRLF, as on Windows\n"
               "  help: convert it, as with dos2unix",
               name);
    if (*interpreter && access(interpreter, F_OK) != 0)
        refuse("cannot run %s: its first line names %s, which does not exist", name, interpreter);
}

static _Noreturn void refuse_other_library(const char *name, bool uses_shmemu, const char *other)
{
    if (uses_shmemu)
        refuse(
            "%s is linked with both shmemu and another OpenSHMEM or MPI (%s)\n"
            "  help: rebuild it, and each library of its that uses MPI, with %s first on the PATH",
            name, other, installed_path("lib/shmemu/bin"));
    refuse("%s was built against another OpenSHMEM or MPI (%s), not shmemu\n"
           "  help: rebuild it with %s",
           name, other, installed_path("bin/oshcc"));
}

static void add_once(struct words *words, const char *word)
{
    for (size_t i = 0; i < words->count; i++)
        if (!strcmp(words->items[i], word))
            return;
    words_add(words, word);
}

static bool is_sanitizer(const char *path)
{
    return has_prefix(basename(path), "libasan.") || has_prefix(basename(path), "libtsan.") ||
           has_prefix(basename(path), "libclang_rt.");
}

/* Adds what its libraries use. The loader lists a library before those that it needs. */
static void read_libraries(const char *program, struct linkage *linkage)
{
    struct words libraries = list_libraries(program);
    for (size_t i = 0; i < libraries.count && !linkage->other_library; i++) {
        const char *path = libraries.items[i];
        if (has_prefix(basename(path), "libshmemu."))
            continue;
        struct linkage library = read_linkage(path, false);
        if (library.other_library)
            linkage->other_library = format_text("through %s: %s", path, library.other_library);
        linkage->library_uses_shmemu |= library.uses_shmemu;
        if ((library.defines_mpi_routine && library.stand_ins.count) || is_sanitizer(path))
            words_add(&linkage->tools, path);
        for (size_t j = 0; j < library.stand_ins.count; j++)
            add_once(&linkage->stand_ins, library.stand_ins.items[j]);
    }
}

static struct linkage read_fit_program(const char *name, const char *path)
{
    struct linkage linkage = read_linkage(path, true);
    /* Asking the loader takes as long as a small job, so the usual program is spared it. */
    if (!linkage.other_library && linkage.needs_more_libraries)
        read_libraries(path, &linkage);
    bool uses_shmemu = linkage.uses_shmemu || linkage.library_uses_shmemu;
    /* Their handles differ, so one could not be passed from the one to the other. */
    if (uses_shmemu && linkage.stand_ins.count && !linkage.other_library)
        linkage.other_library = basename(linkage.stand_ins.items[0]);
    if (linkage.other_library)
        refuse_other_library(name, uses_shmemu, linkage.other_library);
    refuse_draft_abi(name, path, &linkage.stand_ins);
    return linkage;
}

static enum program_kind kind_of(const struct linkage *linkage)
{
    return linkage->uses_shmemu                                       ? PROGRAM_LINKED
           : linkage->stand_ins.count || linkage->library_uses_shmemu ? PROGRAM_TAKEN_OVER
                                                                      : PROGRAM_OTHER;
}

static bool is_named_for_takeover(const char *file)
{
    char *names = getenv(NAMES_VARIABLE) ? format_text("%s", getenv(NAMES_VARIABLE)) : NULL;
    const char *real = names ? realpath(file, NULL) : NULL;
    for (const char *name; real && (name = strtok_r(names, ", ", &names));)
        if (!strcmp(basename(name), basename(real)))
            return true;
    return false;
}

struct program judge_program(const char *file, char **command)
{
    struct program program = {.kind = PROGRAM_PYTHON, .file = file, .command = command};
    struct linkage linkage = read_fit_program(command[0], file);
    if (linkage.is_cut_short)
        refuse("cannot run %s: the file is incomplete; build or copy it again", command[0]);
    if (kind_of(&linkage) != PROGRAM_OTHER || !find_python(&program))
        program.kind = kind_of(&linkage);
    if (program.kind != PROGRAM_LINKED && is_named_for_takeover(program.file))
        program.kind = PROGRAM_TAKEN_OVER;
    /* A tool must come before the library whose routines it wraps. */
    words_add_all(&program.preloads, linkage.tools.items);
    words_add_all(&program.preloads, linkage.stand_ins.items);
    return program;
}

/* Behind a wrapper the real program is often among the arguments, and is then refused at once. */
static bool takes_over_argument(char *const *words)
{
    for (; *words; words++) {
        const char *path = strchr(*words, '/') ? find_command(*words) : NULL;
        struct linkage linkage = path ? read_fit_program(*words, path) : (struct linkage){0};
        if (kind_of(&linkage) != PROGRAM_OTHER)
            return kind_of(&linkage) == PROGRAM_TAKEN_OVER;
        if (has_prefix(basename(*words), "python"))
            return true;
    }
    return false;
}

static char **with_flag(char *const *command, const char *flag)
{
    struct words words = {0};
    words_add(&words, command[0]);
    words_add(&words, flag);
    words_add_all(&words, command + 1);
    return words.items;
}

const char *locate_program(const char *name, const char *search_path)
{
    const char *file = search_path ? find_command_in(search_path, name) : NULL;
    if (!file)
        file = find_command(name);
    /* Open MPI's launcher looks in the working directory too, and scripts rely on it. */
    if (!file && !strchr(name, '/'))
        file = find_command(format_text("./%s", name));
    if (!file)
        explain_missing(name);
    return file;
}

struct program find_program(char **command, const char *search_path)
{
    const char *file = locate_program(command[0], search_path);
    struct program program = judge_program(file, command);
    if (program.kind == PROGRAM_OTHER)
        require_interpreter(command[0], file);
    /* One that starts programs may be a wrapper, and one that cannot be a PE may not need to. */
    if (program.kind == PROGRAM_PYTHON && program.python.mpi == MPI_USE_UNSEEN &&
        (program.python.spawns || lacks_python_library(&program)))
        return (struct program){.kind = PROGRAM_OTHER, .file = file, .command = command};
    /* Python looks for itself by argv[0], on the PATH. */
    if (program.kind == PROGRAM_PYTHON && program.file == file &&
        (search_path || !find_command(command[0])))
        command[0] = (char *)file;
    if (program.kind == PROGRAM_OTHER && takes_over_argument(command + 1) &&
        !strcmp(basename(file), "valgrind"))
        program.command = with_flag(command, "--trace-children=yes");
    if (is_taken_over(&program))
        prepare_takeover(&program);
    return program;
}
