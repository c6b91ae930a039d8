#include "process/program.h"

#include "core/job/ending.h"
#include "core/memory.h"
#include "core/options/option_table.h"
#include "core/supervision/signals.h"
#include "process/dlopen/uses.h"
#include "process/image/contents.h"
#include "process/image/copies.h"
#include "process/image/executables.h"
#include "process/image/image.h"
#include "process/image/relocations.h"
#include "process/image/valgrind.h"
#include "process/io/comparison.h"
#include "process/io/errands.h"
#include "process/io/leftovers.h"
#include "process/io/output.h"
#include "process/io/streams.h"
#include "process/join/host.h"
#include "process/join/tentative.h"
#include "process/kernel/cpu_time.h"
#include "process/kernel/limits.h"
#include "process/kernel/tables.h"
#include "process/libc/allocator.h"
#include "process/libc/glibc.h"
#include "process/libc/interposers.h"
#include "process/replacements.h"
#include "process/resources.h"
#include "process/signals/actions.h"
#include "process/signals/delivery.h"
#include "process/signals/dispatch.h"
#include "process/startup.h"
#include "process/state.h"
#include "process/threads.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void __sanitizer_set_death_callback(void (*callback)(void)) __attribute__((weak));

static bool calls_shmemu_run;

pid_t job_pid;
struct process_pe state_of_no_pe;

static void look_for_shmemu_run(const struct elf_object *object,
                                const struct relocation *relocation)
{
    (void)object;
    if (relocation->name && strcmp(relocation->name, "shmemu_run") == 0)
        calls_shmemu_run = true;
}

void shmemu_process_hold(void)
{
    if (objects) /* a guest's start-up code calls it too */
        return;
    objects_find();
    object_visit_symbols(objects, look_for_shmemu_run);
    if (calls_shmemu_run) /* it starts its jobs itself */
        return;
    interposers_bypass(object_at(&objects));
    job_pid = getpid();
    glibc_hold();
    image_hold_back();
}

/* A sanitizer ends the process by itself, once it has printed its report. */
static void save_output(void)
{
    if (is_in_child())
        return;
    job_declare_over();
    leftovers_print();
}

static bool load(void)
{
    allocator_prepare();
    replacements_prepare();
    pe_thread_hooks = &process_thread_hooks;
    return (!join_record(0) || host_load()) && glibc_prepare() && resources_claim() &&
           image_prepare();
}

static bool prepare(void)
{
    job_pid = getpid();
    if (!output_open())
        return false;
    struct process_pe *states = allocate((size_t)job.npes, sizeof *states);
    for (int pe = 0; pe < job.npes; pe++)
        job.pes[pe].process = &states[pe];
    tables_prepare();
    streams_prepare();
    uses_prepare();
    cpu_time_prepare();
    delivery_prepare();
    actions_prepare(dispatch_signal);
    if (__sanitizer_set_death_callback)
        __sanitizer_set_death_callback(save_output);
    return errands_start(output_release_overdue);
}

static int run(struct pe *pe)
{
    (void)pe;
    startup_run();
}

static void flush_output(void)
{
    if (job.is_over && !this_thread) {
        limits_finish();
        leftovers_print();
        comparison_finish();
    }
    struct outcome outcome = job_outcome();
    bool message_follows = !job.is_over || outcome.signal || outcome.status == STATUS_FINDING ||
                           outcome.status == STATUS_TIMEOUT || job.options.stats ||
                           job.options.explore || job.options.replay;
    if (message_follows)
        output_end_line();
}

static bool awaits_outside_events(void)
{
    static const int signals[] = {SIGALRM, SIGUSR1, SIGUSR2};
    bool may = own_state()->children || actions_include_handler(SIGRTMIN);
    for (size_t index = 0; index < COUNT_OF(signals); index++)
        may |= actions_include_handler(signals[index]);
    return may;
}

static void *find_symbol(int pe, const char *name)
{
    void *original = executable_define(executable_of(pe), NULL, name, NULL);
    original = original ? original : dlsym(RTLD_DEFAULT, name);
    const struct elf_object *definer = object_at(original);
    bool is_anothers = definer && definer->role == ROLE_PRIVATE && !object_is_in_pe(definer, pe);
    dlerror();
    return is_anothers ? NULL : copy_of(original, pe);
}

/* The variables that made this job are not meant for the programs that its PEs start. */
static bool read_options(struct options *options)
{
    if (!options_from_environment(options))
        return false;
    const char *parent = getenv(PARENT_VARIABLE);
    char *own = format_text("%d", (int)job_pid);
    if (parent && strcmp(parent, own) != 0)
        *options = (struct options){.npes = 1};
    setenv(PARENT_VARIABLE, own, true);
    free(own);
    return true;
}

bool program_starts_own_jobs(void)
{
    return calls_shmemu_run;
}

const struct program *program_open(main_function *program_main, char **argv,
                                   struct options *options)
{
    static struct program program = {.load = load,
                                     .prepare = prepare,
                                     .visit_variables = contents_visit_variables,
                                     .awaits_outside_events = awaits_outside_events,
                                     .fingerprint = contents_fingerprint,
                                     .find_symbol = find_symbol,
                                     .copy_of = copy_of,
                                     .original_of = original_of,
                                     .run = run,
                                     .stack_room = resources_stack_room,
                                     .run_exit_handlers = startup_exit_for_job,
                                     .flush_output = flush_output,
                                     .release_output = output_release,
                                     .run_errand = errands_run,
                                     .handles_signal = actions_include_handler,
                                     .owns_process = true};
    executables_open((const void *)program_main);
    bool is_host = tentative_arrive(argv) == JOIN_HOST;
    if (!read_options(options) || (is_host && !host_settle_options(options))) {
        host_finish((struct outcome){.status = STATUS_REFUSED});
        return NULL;
    }
    program.note_exit = is_host ? host_note_pe_exit : NULL;
    program.main_address = (const void *)program_main;
    program.stack_size = resources_stack_size(options->npes);
    return &program;
}

int program_finish(struct outcome outcome)
{
    valgrind_remove_names();
    if (output_lost_error()) {
        fprintf(stderr, "shmemu: cannot write the PEs' output: %s\n",
                strerror(output_lost_error()));
        outcome.status = outcome.status ? outcome.status : STATUS_REFUSED;
    }
    outcome = host_finish(outcome);
    if (outcome.signal)
        die_by_signal(outcome.signal);
    if (job_all_pes_exited())
        return outcome.status;

    /* PEs are still running, so the destructors of shared libraries must not. */
    leftovers_save_files();
    _exit(outcome.status);
}
