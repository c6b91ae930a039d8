#include "core/job/job.h"

#include "core/memory.h"
#include "core/system/os.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

struct cleanup {
    void (*release)(void);
    struct cleanup *next;
};

struct job job = {.threads_lock = PTHREAD_MUTEX_INITIALIZER};

static struct pe no_pe = {.number = -1};
THREAD_LOCAL struct pe *this_pe = &no_pe;
THREAD_LOCAL struct thread *this_thread;

/* Under job.threads_lock. */
static struct cleanup *cleanups;
static int helper_threads;
static uint64_t next_thread_id;
static _Atomic unsigned apis_used;

void job_open(const struct options *options, const struct program *program, char *const *argv)
{
    job.options = *options;
    job.program = program;
    job.argv = argv;
    job.npes = options->npes;
    job.executable_count = 1;
    job.cores = os_usable_cores();
    job.is_oversubscribed = job.npes > job.cores;
    job.is_over = job.is_lenient = false;
    apis_used = 0;
    job.pes = allocate_aligned((size_t)job.npes, sizeof *job.pes);
    for (int pe = 0; pe < job.npes; pe++) {
        job.pes[pe].number = pe;
        job.pes[pe].argv = argv;
    }
    helper_threads = 0;
    next_thread_id = (uint64_t)job.npes;
    os_prepare_barrier_everywhere();
}

void job_close(void)
{
    while (cleanups) {
        struct cleanup *cleanup = cleanups;
        cleanups = cleanup->next;
        cleanup->release();
        free(cleanup);
    }

    /* Threads that outlive their job, such as an OpenMP pool, still point to their PEs. */
    pthread_mutex_lock(&job.threads_lock);
    if (!job.threads)
        free(job.pes);
    struct thread *thread;
    DL_FOREACH(job.threads, thread)
        thread->prev = NULL;
    job.threads = NULL;
    job.pes = NULL;
    job.npes = 0;
    pthread_mutex_unlock(&job.threads_lock);
}

static void count_helpers(int change)
{
    helper_threads += change;
    job.is_oversubscribed = job.npes + helper_threads > job.cores;
}

struct thread *job_add_thread(struct pe *pe, bool is_main)
{
    struct thread *thread = allocate(1, sizeof *thread);
    thread->pe = pe;
    thread->is_main = is_main;
    pthread_mutex_init(&thread->sleep_lock, NULL);

    pthread_mutex_lock(&job.threads_lock);
    thread->id = is_main ? (uint64_t)pe->number : next_thread_id++;
    DL_APPEND(job.threads, thread);
    if (!is_main)
        count_helpers(1);
    pthread_mutex_unlock(&job.threads_lock);
    return thread;
}

void job_remove_thread(struct thread *thread)
{
    pthread_mutex_lock(&job.threads_lock);
    if (thread->prev) {
        DL_DELETE(job.threads, thread);
        if (!thread->is_main)
            count_helpers(-1);
    }
    pthread_mutex_unlock(&job.threads_lock);
    for (size_t kind = 0; kind < MEMO_KINDS; kind++)
        free(thread->memos[kind]);
    free(thread->frame_cache);
    free(thread);
}

static unsigned direct_pes_of(const struct pe *pe)
{
    return pe->is_direct && !pe->holds_output ? (unsigned)job.npes : 0;
}

/* Again if another thread has changed a field meanwhile, so that the last store is the right one.
 */
static void update_direct_pes(struct pe *pe)
{
    do
        pe->direct_pes = direct_pes_of(pe);
    while (pe->direct_pes != direct_pes_of(pe));
}

void pe_set_direct(struct pe *pe, bool is_direct)
{
    pe->is_direct = is_direct;
    update_direct_pes(pe);
}

void pe_set_holds_output(struct pe *pe, bool holds_output)
{
    pe->holds_output = holds_output;
    update_direct_pes(pe);
}

void job_declare_over(void)
{
    job.is_over = true;
    for (int pe = 0; pe < job.npes; pe++)
        pe_set_direct(&job.pes[pe], false);
}

void job_adopt_thread(struct thread *thread)
{
    this_thread = thread;
    this_pe = thread ? thread->pe : &no_pe;
}

void job_on_close(void (*release)(void))
{
    struct cleanup *cleanup = allocate(1, sizeof *cleanup);
    cleanup->release = release;
    pthread_mutex_lock(&job.threads_lock);
    LL_PREPEND(cleanups, cleanup);
    pthread_mutex_unlock(&job.threads_lock);
}

bool job_is_mpi_alone(void)
{
    return apis_used == API_MPI;
}

void job_api_opened(enum api api)
{
    apis_used |= api;
    this_pe->open_apis++;
}

void job_api_closed(void)
{
    this_pe->was_finalized = true;
    this_pe->open_apis--;
}

void job_flush_output(void)
{
    if (job.program && job.program->flush_output)
        job.program->flush_output();
}

void job_run_errand(void (*errand)(void *), void *argument)
{
    if (this_thread && job.program->run_errand)
        job.program->run_errand(errand, argument);
    else
        errand(argument);
}

void job_debug(const char *format, ...)
{
    if (!job.options.debug)
        return;
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (this_thread)
        fprintf(stderr, "shmemu: debug: PE %d: %s\n", this_pe->number, text);
    else
        fprintf(stderr, "shmemu: debug: %s\n", text);
}
