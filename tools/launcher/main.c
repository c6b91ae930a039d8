#include "core/status.h"
#include "core/system/preload.h"
#include "tools/launcher/launcher.h"
#include "tools/tool.h"
#include "tools/words.h"

#include <stdlib.h>
#include <string.h>

static void put_gdb_in_front(struct request *request, const struct program *program)
{
    const char *gdb = find_command("gdb");
    if (!gdb)
        refuse("--gdb needs gdb, which is not on the PATH");
    struct words words = {0};
    char *script = installed_path("lib/shmemu/shmemu-gdb.py");
    words_add_all(
        &words, (char *[]){"gdb", "-q", "-iex", "set debuginfod enabled off", "-x", script, NULL});
    if (is_taken_over(program))
        take_over_in_gdb(program, &words);
    words_add(&words, "--args");
    words_add(&words, request->file);
    words_add_all(&words, request->command + 1);
    set_variable("SHMEMU_GDB", "1");
    request->file = gdb;
    request->command = words.items;
}

int main(int argc, char **argv)
{
    if (argc > 3 && !strcmp(argv[1], JUDGE_FLAG))
        judge_for_sentry(argv[2], argv + 3);
    struct request request = read_flags(argc, argv);
    set_variable(LAUNCHER_VARIABLE, argv[0]);
    /* The job would refuse a bad variable too, but only after gdb or a script had started. */
    struct options options;
    if (!options_from_environment(&options))
        return STATUS_REFUSED;
    if (request.wants_gdb && request.repeat)
        refuse("--gdb and --repeat do not go together; find a failing seed with --repeat, then "
               "debug it with --gdb --chaos=SEED");
    if (request.wants_gdb && options.explore)
        refuse("--gdb and --explore do not go together; find a failing run with --explore, then "
               "add --gdb to the command that it prints");
    if (request.repeat && (options.explore || options.replay))
        refuse("--repeat and %s do not go together: each decides the order",
               options.replay ? "--replay" : "--explore");
    request.first_seed = options.chaos ? options.chaos_seed : 1;
    request.is_predicted = options_name_machine(&options);
    request.is_weak = options.weak_scaling;
    struct program program = find_program(request.command, request.search_path);
    request.file = program.file;
    request.command = program.command;
    /* It marks a job's children, which run as one PE. This one is a job in its own right. */
    if (getenv("SHMEMU_PARENT_JOB")) {
        unsetenv(TRANSCRIPT_VARIABLE);
        unsetenv(SCALING_VARIABLE);
    }
    unsetenv("SHMEMU_PARENT_JOB");
    /* gdb itself needs the environment. */
    if (request.inherits_no_variables && !request.wants_gdb)
        drop_inherited_variables();
    if (request.wants_gdb)
        put_gdb_in_front(&request, &program);
    else if (is_taken_over(&program))
        set_variable("LD_PRELOAD", takeover_preload(&program));
    else if (program.kind == PROGRAM_OTHER)
        post_sentry();
    if (!begin_grading(&request, &options) && !request.repeat && request.pe_counts.count < 2)
        execute(request.file, request.command);
    prepare_runs(&request);
    end_like(finish_grading(&request, run_each_pe_count(&request), argv));
}
