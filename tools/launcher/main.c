#include "core/launch/rendezvous.h"
#include "core/status.h"
#include "core/system/preload.h"
#include "tools/launcher/launcher.h"
#include "tools/tool.h"
#include "tools/words.h"

#include <stdlib.h>
#include <string.h>

/* Inside a job or a rank, this is a job in its own right. */
static void leave_outer_job(void)
{
    struct ticket ticket;
    if (ticket_find(&ticket)) {
        ticket_drop();
        options_drop_output_variables();
    }
    if (getenv(PARENT_VARIABLE)) {
        unsetenv(TRANSCRIPT_VARIABLE);
        unsetenv(SCALING_VARIABLE);
    }
    unsetenv(PARENT_VARIABLE);
    unsetenv(UNJOINED_VARIABLE);
}

/* Leaves the request with sections, or with the file that the launcher is to become. */
static void plan_launch(struct request *request)
{
    static struct section whole_job;
    struct program program = find_program(request->command, request->local.search_path);
    request->file = program.file;
    request->command = program.command;
    /* gdb itself needs the environment. */
    if (request->inherits_no_variables && !request->wants_gdb)
        drop_inherited_variables();
    if (program.kind == PROGRAM_OTHER) {
        post_sentry();
        if (request->wants_gdb || !watches_whole_job(request->command)) {
            whole_job = (struct section){.file = request->file, .command = request->command};
            request->sections = &whole_job;
            request->section_count = 1;
        }
    } else if (request->wants_gdb) {
        request->command = gdb_command(&program, &(struct words){0});
        request->file = find_gdb();
    } else if (is_taken_over(&program)) {
        set_variable("LD_PRELOAD", takeover_preload(&program));
    }
}

int main(int argc, char **argv)
{
    if (argc > 3 && !strcmp(argv[1], JUDGE_FLAG))
        judge_for_sentry(argv[2], argv + 3);
    leave_outer_job();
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
    if (request.wants_gdb)
        find_gdb();
    if (request.section_count)
        plan_sections(&request);
    else
        plan_launch(&request);
    if (!begin_grading(&request, &options) && !request.repeat && request.pe_counts.count < 2 &&
        !request.section_count)
        execute(request.file, request.command);
    prepare_runs(&request);
    end_like(finish_grading(&request, run_each_pe_count(&request), argv));
}
