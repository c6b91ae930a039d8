/* The launcher's side of process/takeover/sentry.c. */
#include "core/system/preload.h"
#include "tools/launcher/launcher.h"
#include "tools/tool.h"

#include <stdlib.h>
#include <string.h>

/* How long a Python that may be a helper waits for the other ranks to run the same. */
enum { INLINE_PATIENCE_MILLISECONDS = 1000, SCRIPT_PATIENCE_MILLISECONDS = 10000 };

static bool preloads(const char *name)
{
    return getenv("LD_PRELOAD") && strstr(getenv("LD_PRELOAD"), name);
}

void post_sentry(void)
{
    static const char *const tripwires[] = {TRIPWIRE_VARIABLES};
    struct words libraries = {0};
    if (!preloads(SENTRY_LIBRARY))
        words_add(&libraries, installed_path("lib/shmemu/" SENTRY_LIBRARY));
    set_variable("LD_PRELOAD", preload_list(getenv("LD_PRELOAD"), &libraries));
    for (size_t i = 0; i < COUNT_OF(tripwires); i++)
        set_variable(tripwires[i], TRIPWIRE_TEXT);
}

static void make_tentative(const struct program *program, const char *file)
{
    const struct python_code *code = &program->python;
    int patience = code->mpi == MPI_USE_CONDITIONAL ? -1
                   : code->is_inline                ? INLINE_PATIENCE_MILLISECONDS
                                                    : SCRIPT_PATIENCE_MILLISECONDS;
    set_variable(PATIENCE_VARIABLE, format_text("%d", patience));
    if (code->mpi == MPI_USE_UNSEEN)
        set_variable(IDENTITY_VARIABLE, code->identity);
    set_variable(ALONE_VARIABLE, file);
}

static bool pes_take_turns(void)
{
    struct options options;
    return options_from_environment(&options) &&
           (options.chaos || options.explore || options.replay || options_name_machine(&options));
}

/* Wrappers that took turns would hold each other up. */
static bool is_plain_python(const struct program *program)
{
    const struct python_code *code = &program->python;
    return code->mpi == MPI_USE_UNSEEN && (!code->is_open_ended || lacks_python_library(program) ||
                                           (code->spawns && pes_take_turns()));
}

void judge_for_sentry(const char *file, char **command)
{
    bool has_left_valgrind = getenv(IN_VALGRIND_VARIABLE) && !preloads("vgpreload_");
    unsetenv(IN_VALGRIND_VARIABLE);
    struct program program = judge_program(file, command);
    if (has_left_valgrind)
        refuse("valgrind does not follow %s into shmemu\n"
               "  help: give valgrind --trace-children=yes",
               command[0]);
    if (program.kind == PROGRAM_PYTHON && program.python.mpi != MPI_USE_CERTAIN &&
        program.python.is_open_ended)
        read_python_in_depth(&program);
    if (program.kind == PROGRAM_PYTHON && is_plain_python(&program))
        program.kind = PROGRAM_OTHER;
    if (!is_taken_over(&program)) {
        set_variable(JUDGED_VARIABLE, "1");
        execute(file, command);
    }
    if (program.kind == PROGRAM_PYTHON && program.python.mpi != MPI_USE_CERTAIN)
        make_tentative(&program, file);
    prepare_takeover(&program);
    set_variable("LD_PRELOAD", takeover_preload(&program));
    execute(program.file, program.command);
}
