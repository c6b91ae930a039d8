#include "core/status.h"
#include "tools/launcher/launcher.h"
#include "tools/tool.h"
#include "tools/words.h"

#include <stdlib.h>

static _Noreturn void run_in_gdb(const char *file, char *const *command)
{
    const char *gdb = find_command("gdb");
    if (!gdb)
        refuse("--gdb needs gdb, which is not on the PATH");
    struct words words = {0};
    char *script = installed_path("lib/shmemu/shmemu-gdb.py");
    words_add_all(&words, (char *[]){"gdb", "-q", "-iex", "set debuginfod enabled off", "-x",
                                     script, "--args", NULL});
    words_add(&words, file);
    words_add_all(&words, command + 1);
    set_variable("SHMEMU_GDB", "1");
    execute(gdb, words.items);
}

int main(int argc, char **argv)
{
    struct request request = read_flags(argc, argv);
    /* The job would refuse a bad variable too, but only after gdb or a script had started. */
    struct options options;
    if (!options_from_environment(&options))
        return STATUS_REFUSED;
    if (request.wants_gdb && request.repeat)
        refuse("--gdb and --repeat do not go together; find a failing seed with --repeat, then "
               "debug it with --gdb --chaos=SEED");
    const char *file = find_program(request.command, request.search_path);
    /* It marks a job's children, which run as one PE. This one is a job in its own right. */
    unsetenv("SHMEMU_PARENT_JOB");
    /* gdb itself needs the environment. */
    if (request.inherits_no_variables && !request.wants_gdb)
        drop_inherited_variables();
    if (request.wants_gdb)
        run_in_gdb(file, request.command);
    if (request.repeat)
        run_repeatedly(file, request.command, request.repeat,
                       options.chaos ? options.chaos_seed : 1);
    execute(file, request.command);
}
