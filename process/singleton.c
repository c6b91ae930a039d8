#include "process/singleton.h"

#include "core/job/ending.h"
#include "core/options/option_table.h"
#include "core/supervision/signals.h"
#include "pe_threads.h"
#include "process/image/objects.h"

#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static job_runner *runner;
static struct options options;
static pthread_t supervisor;
static sem_t is_ready;
static struct thread *own_thread;
static pid_t process_id;
static int exit_status;

/* The first object is the executable. With this library of its own, it means to call shmemu_run. */
static int check_executable(struct dl_phdr_info *loaded, size_t size, void *knows_library)
{
    (void)size;
    struct elf_object executable = object_read(loaded);
    bool knows = !executable.dynamic ||
                 object_has(&executable, (uintptr_t)&runner - loaded->dlpi_addr, 1, PF_R);
    for (const ElfW(Dyn) *entry = executable.dynamic; !knows && entry->d_tag != DT_NULL; entry++)
        knows = entry->d_tag == DT_NEEDED &&
                strstr(object_string(&executable, entry->d_un.d_val), "libshmemu.");
    *(bool *)knows_library = knows;
    return 1;
}

static void flush_output(void)
{
    fflush(stdout);
}

static void *supervise_job(void *unused)
{
    static const struct program program = {.flush_output = flush_output, .owns_process = true};
    struct outcome outcome = runner(&options, &program, NULL);
    if (outcome.signal)
        die_by_signal(outcome.signal);
    if (!job_all_pes_exited() || outcome.status != exit_status)
        _exit(outcome.status);
    return unused;
}

bool singleton_release_pe(void)
{
    own_thread = job_add_thread(&job.pes[0], true);
    return sem_post(&is_ready) == 0;
}

static void note_status(int status, void *unused)
{
    (void)unused;
    exit_status = status & 0xff;
}

/* After the exit handlers and the destructors of its users, any of which may finalize. */
__attribute__((destructor)) static void finish_job(void)
{
    if (!own_thread || this_thread != own_thread || getpid() != process_id)
        return;
    if (this_pe->check_exit)
        this_pe->check_exit(exit_status);
    job_note_pe_exit(exit_status);
    own_thread->state = THREAD_STOPPED;
    pthread_join(supervisor, NULL);
}

static void read_options(void)
{
    if (getenv(PARENT_VARIABLE))
        options = (struct options){.npes = 1};
    else if (!options_from_environment(&options))
        _exit(STATUS_REFUSED);
    if (options.npes > 1 || options.explore || options.replay)
        job_refuse("this process was not started as a PE, so it can only be a job of one PE, run "
                   "once\n  help: start it with shmemu's mpiexec; in a wrapper, add to LD_PRELOAD "
                   "and do not replace it");
}

bool singleton_start(job_runner *run)
{
    static atomic_flag was_asked = ATOMIC_FLAG_INIT;
    bool knows_library = true;
    if (!job.program && !atomic_flag_test_and_set(&was_asked))
        dl_iterate_phdr(check_executable, &knows_library);
    if (knows_library)
        return false;
    read_options();
    runner = run;
    process_id = getpid();
    sem_init(&is_ready, false, 0);
    sigset_t mask;
    block_all_signals(&mask);
    int error = pthread_create(&supervisor, NULL, supervise_job, NULL);
    if (error)
        job_refuse("cannot start a thread: %s", strerror(error));
    while (sem_wait(&is_ready) != 0)
        continue;
    on_exit(note_status, NULL);
    pe_thread_become(own_thread, &mask);
    return true;
}
