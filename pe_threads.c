#include "pe_threads.h"

#include "core/memory.h"
#include "core/observer.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct helper {
    struct thread *thread;
    void *(*routine)(void *);
    void *argument;
};

static pthread_t *main_threads;
static int main_thread_count;

static int create_system_thread(pthread_t *handle, const pthread_attr_t *attributes,
                                void *(*routine)(void *), void *argument)
{
    static _Atomic(__typeof__(&pthread_create)) next_definition;
    if (!next_definition)
        next_definition = (__typeof__(&pthread_create))dlsym(RTLD_NEXT, "pthread_create");
    return next_definition(handle, attributes, routine, argument);
}

static void enter(struct thread *thread)
{
    pthread_attr_t attributes;
    thread->handle = pthread_self();
    if (pthread_getattr_np(thread->handle, &attributes) == 0) {
        pthread_attr_getstack(&attributes, (void **)&thread->stack, &thread->stack_size);
        pthread_attr_destroy(&attributes);
    }
    thread->kernel_id = gettid();
    job_adopt_thread(thread);
    observe_notice((struct op){.kind = OP_THREAD_START, .thread = thread});
}

static void leave(void *argument)
{
    struct thread *thread = argument;
    if (thread->state == THREAD_RUNNING && !job.is_over)
        observe_notice((struct op){.kind = OP_THREAD_END, .thread = thread});
    job_adopt_thread(NULL);
    job_remove_thread(thread);
}

void pe_end(int status)
{
    job_note_pe_exit(status);
    thread_stop();
}

static void *run_main_thread(void *argument)
{
    struct thread *thread = argument;
    char name[16];
    snprintf(name, sizeof name, "PE %d", thread->pe->number);
    pthread_setname_np(pthread_self(), name);
    enter(thread);
    pthread_cleanup_push(leave, thread);
    pe_end(job.program->run(thread->pe));
    pthread_cleanup_pop(true);
}

bool pe_threads_start(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (job.program->stack_size)
        pthread_attr_setstacksize(&attributes, job.program->stack_size);
    main_threads = allocate((size_t)job.npes, sizeof *main_threads);

    int error = 0;
    for (main_thread_count = 0; main_thread_count < job.npes; main_thread_count++) {
        struct thread *thread = job_add_thread(&job.pes[main_thread_count], true);
        error = create_system_thread(&main_threads[main_thread_count], &attributes, run_main_thread,
                                     thread);
        if (error) {
            job_remove_thread(thread);
            fprintf(stderr,
                    "shmemu: cannot start more than %d of %d PEs (%s); the limits are `ulimit -u`, "
                    "`ulimit -v` and vm.max_map_count\n",
                    main_thread_count, job.npes, strerror(error));
            break;
        }
    }
    pthread_attr_destroy(&attributes);
    return !error;
}

void pe_threads_collect(void)
{
    while (main_thread_count)
        pthread_join(main_threads[--main_thread_count], NULL);
    free(main_threads);
    main_threads = NULL;
}

static void *run_helper_thread(void *argument)
{
    struct helper helper = *(struct helper *)argument;
    void *result;
    free(argument);
    enter(helper.thread);
    pthread_cleanup_push(leave, helper.thread);
    result = helper.routine(helper.argument);
    pthread_cleanup_pop(true);
    return result;
}

/* Replaces libc's, so that a thread belongs to the PE that starts it. OpenMP's come here too. */
EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument)
{
    if (!this_thread)
        return create_system_thread(handle, attributes, routine, argument);
    struct thread *thread = job_add_thread(this_pe, false);
    struct helper *helper = allocate(1, sizeof *helper);
    *helper = (struct helper){thread, routine, argument};
    observe_notice((struct op){.kind = OP_THREAD_CREATE, .thread = thread});
    int error = create_system_thread(handle, attributes, run_helper_thread, helper);
    if (error) {
        job_remove_thread(thread);
        free(helper);
    }
    return error;
}
