/* One job, from its options to its exit status. There are three ways in: an executable's start-up
 * code, shmemu_run, and the first call of a process that has neither. */
#include "shmemu.h"

#include "check/race/race.h"
#include "check/race/rebuild.h"
#include "check/repeats.h"
#include "check/rules.h"
#include "check/sanitizer.h"
#include "core/findings/finding_log.h"
#include "core/findings/suppressed.h"
#include "core/heap/partition.h"
#include "core/job/ending.h"
#include "core/job/model.h"
#include "core/job/observer.h"
#include "core/job/singleton.h"
#include "core/options/option_table.h"
#include "core/supervision/supervisor.h"
#include "core/system/address_sanitizer.h"
#include "core/waiting/wait.h"
#include "pe_threads.h"
#include "predict/predictor.h"
#include "process/join/tentative.h"
#include "process/program.h"
#include "process/singleton.h"
#include "schedule/explore/explore.h"
#include "schedule/scheduler.h"
#include "schedule/steer/steering.h"
#include "shmem/rules.h"
#include "trace/trace.h"

#include <stdio.h>
#include <unistd.h>

/* Outermost first: the trace times everything, and the checks judge an operation when it is
 * issued, however long the scheduler then holds it back. */
static const struct observer *const *chosen_observers(void)
{
    static const struct observer *chosen[9];
    size_t count = 0;
    if (model_is_on())
        chosen[count++] = &stopwatch_observer;
    if (trace_is_wanted(&job.options))
        chosen[count++] = &trace_observer;
    if (job.options.check) {
        chosen[count++] = &shmem_rules_observer;
        chosen[count++] = &rules_observer;
        chosen[count++] = &race_observer;
    }
    if (job.options.chaos)
        chosen[count++] = &scheduler_observer;
    else if (job_is_steered())
        chosen[count++] = &steering_observer;
    if (address_sanitizer_is_loaded())
        chosen[count++] = &sanitizer_observer;
    if (model_is_on())
        chosen[count++] = &predictor_observer;
    chosen[count] = NULL;
    /* Any other observer must see every update. */
    bool only_checks = chosen[0] == &shmem_rules_observer && chosen[count - 1] == &race_observer;
    observers_pass = only_checks ? pass_repeated_update : NULL;
    return chosen;
}

static struct outcome run_pes(void)
{
    supervisor_prepare();
    if (!(job.program->run ? pe_threads_start() : singleton_release_pe()))
        job_request_end((struct outcome){.status = STATUS_REFUSED});
    supervise();
    job_declare_over();
    if (!job.program->owns_process) {
        wait_wake_all();
        pe_threads_collect();
    }
    job_flush_output();
    findings_print_pending();
    suppressions_name_unused();
    supervisor_findings_printed();
    /* A wrapper's helper must not write its trace or its figures over those of the program. */
    if (!job_is_tentative())
        observers_close(job_outcome());
    job_flush_output();
    return job_outcome();
}

/* Supervises it from the calling thread, until its output is flushed. */
static struct outcome job_run(const struct options *options, const struct program *program,
                              char *const *argv)
{
    job_reset_ending();
    job_open(options, program, argv);
    oversubscription_reset();
    findings_reset();
    struct outcome outcome = {.status = STATUS_REFUSED};
    bool is_loaded = suppressions_name_known_kinds() && predictor_prepare() &&
                     (!program->load || program->load());
    if (is_loaded && (!job_is_steered() || explore_begin(pe_is_rebuilt, &outcome)) &&
        (!program->prepare || program->prepare()) && partitions_open() &&
        observers_open(chosen_observers()))
        outcome = run_pes();
    explore_end(outcome);
    if (!program->owns_process) {
        partitions_close();
        job_close();
    }
    return outcome;
}

int shmemu_process_main(main_function *program_main, int argc, char **argv)
{
    if (program_starts_own_jobs())
        return program_main(argc, argv, environ);
    struct options options;
    const struct program *program = program_open(program_main, argv, &options);
    return program ? program_finish(job_run(&options, program, argv)) : STATUS_REFUSED;
}

static bool start_singleton(void)
{
    return singleton_start(job_run);
}

__attribute__((constructor)) static void offer_singleton(void)
{
    singleton_starter = start_singleton;
}

static struct {
    atomic_flag is_in_use;
    int (*body)(void *);
    void *argument;
} function = {ATOMIC_FLAG_INIT, NULL, NULL};

static int run_function(struct pe *pe)
{
    (void)pe;
    return function.body(function.argument);
}

static void flush_shared_output(void)
{
    fflush(stdout);
}

int shmemu_run(int npes, int (*body)(void *argument), void *argument)
{
    static const struct program program = {.run = run_function,
                                           .flush_output = flush_shared_output};
    struct options options;
    if (npes < 1 || npes > MAX_PES || !body) {
        fprintf(stderr, "shmemu: shmemu_run needs a function, and from 1 to %d PEs\n", MAX_PES);
        return STATUS_REFUSED;
    }
    if (!options_from_environment(&options))
        return STATUS_REFUSED;
    if (this_thread || atomic_flag_test_and_set(&function.is_in_use)) {
        fputs("shmemu: shmemu_run cannot start a job while another one runs\n", stderr);
        return STATUS_REFUSED;
    }
    options.npes = npes;
    function.body = body;
    function.argument = argument;
    struct outcome outcome = job_run(&options, &program, NULL);
    atomic_flag_clear(&function.is_in_use);
    return outcome.signal ? 128 + outcome.signal : outcome.status;
}
