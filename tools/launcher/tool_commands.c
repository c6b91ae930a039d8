/* Debuggers and profilers. A job is one process, so one of them sees all its PEs. */
#include "tools/launcher/launcher.h"
#include "tools/launcher/linkage.h"
#include "tools/tool.h"

#include <string.h>

const char *find_gdb(void)
{
    const char *gdb = find_command("gdb");
    if (!gdb)
        refuse("--gdb needs gdb, which is not on the PATH");
    return gdb;
}

char **gdb_command(struct program *program, const struct words *flags)
{
    struct words words = {0};
    char *script = installed_path("lib/shmemu/shmemu-gdb.py");
    words_add_all(
        &words, (char *[]){"gdb", "-q", "-iex", "set debuginfod enabled off", "-x", script, NULL});
    for (size_t index = 0; index < flags->count; index++)
        words_add(&words, flags->items[index]);
    if (is_taken_over(program))
        take_over_in_gdb(program, &words);
    words_add(&words, "--args");
    words_add(&words, program->file);
    words_add_all(&words, program->command + 1);
    set_variable("SHMEMU_GDB", "1");
    return words.items;
}

/* One for each PE would find nothing in all but the host, and write over its perf.data. In doubt
 * there is one for each, which still sees the job. */
bool watches_whole_job(char **command)
{
    const char *tool = basename(command[0]);
    if (!is_one_of(tool, "valgrind gdb perf") || !command[1])
        return false;
    for (char **word = command + (strcmp(tool, "perf") ? 1 : 2); *word; word++) {
        if (strstr(*word, "%q{")) /* valgrind is to name a file by a rank variable */
            return false;
        const char *path = find_command(*word);
        if (path)
            return read_linkage(path, true).uses_shmemu;
    }
    return false;
}
