/* The job, its PEs and their threads. A process runs one job at a time, so there is one `job`.
 *
 * Every PE runs on a thread of its own. The thread that started the job belongs to no PE: it
 * supervises (core/supervision/supervisor.h), and it alone ends the job, so reports and output are
 * always finished from a thread that is in a known state. */
#pragma once

#include "core/call.h"
#include "core/compiler.h"
#include "core/options/options.h"
#include "core/status.h"
#include "core/system/bell.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct pe {
    /* The PEs that an operation may reach without its slow path: all of them if the PE is direct
     * and holds no output, or else none. One comparison with it stands for all those tests. */
    _Atomic unsigned direct_pes;
    int number;
    char *heap;        /* this PE's partition */
    char *image;       /* where its copy of the program is loaded; NULL under shmemu_run */
    int executable;    /* which of the job's it runs, from 0 */
    int section;       /* of `mpiexec A : B`, from 0 */
    char *const *argv; /* as it was given; NULL under shmemu_run */

    void *abort_message; /* __abort_msg in its copy of libc; NULL under shmemu_run */

    /* Each layer's own state, which core/ never looks into. */
    struct shmem_pe *shmem;
    struct mpi_pe *mpi;
    const struct foreign_abi *_Atomic foreign_abi; /* NULL for that of mpi.h */
    const struct mpich_sentinels *mpich_sentinels;
    struct process_pe *process;
    struct cpython *_Atomic python;
    void (*_Atomic check_exit)(int status); /* an API's, after the exit handlers; may be NULL */

    _Atomic bool is_direct;    /* OpenSHMEM is initialized, no observer is on, the job goes on */
    _Atomic bool holds_output; /* an unfinished line, which must precede what it orders after it */
    _Atomic bool handles_requests;  /* it handles SIGHUP, SIGTERM or a real-time signal */
    _Atomic bool handles_interrupt; /* SIGINT */

    _Atomic int open_apis; /* OpenSHMEM and MPI, from their init to their finalize */
    _Atomic bool was_finalized;
    _Atomic bool has_exited;
    _Atomic int failing_status; /* see job_note_failing */

    /* Rung by whoever writes to this PE's memory. */
    CACHE_ALIGNED struct bell bell;
};

enum thread_state {
    THREAD_RUNNING,
    THREAD_STOPPED, /* for good: it ended its PE or the job, or raised a finding */
};

enum memo_kind {
    MEMO_BUFFERS,
    MEMO_SYMMETRIC_OBJECTS,
    MEMO_ACTIVE_SETS,
    MEMO_ROUND_ROBIN,
    MEMO_MISSED_TESTS,
    MEMO_WILDCARDS,
    MEMO_KEPT_BUFFERS,
    MEMO_KINDS
};

struct thread {
    struct pe *pe;
    bool is_main;            /* the one that its PE began with */
    uint64_t id;             /* unique in the job; a main thread's is its PE's number */
    _Atomic pid_t kernel_id; /* 0 until it runs; the fields down to stack_size are set before it */
    pthread_t handle;
    char *stack;
    size_t stack_size;
    const void *first_frame; /* of a main thread: the program's frames lie below it */
    _Atomic enum thread_state state;
    _Atomic bool is_parked;       /* stopped, and past all that it had to do on the way */
    _Atomic bool is_in_semaphore; /* sem_wait, which a signal handler may end */
    bool is_ending_job; /* it runs exit handlers for job_global_exit, and must join no collective */
    _Atomic bool has_polled; /* some test has missed */

    /* While another thread holds the lock, a sleeper cannot leave, so its wait can be examined. */
    pthread_mutex_t sleep_lock;
    const struct wait *sleeping_in;
    const void *parking_word; /* on which an observer has it sleep, in place of a bell; or NULL */
    uint64_t sleeps;          /* how many waits it has slept in */
    uint64_t sleep_left_waiting; /* which of them lenience did not end, or 0 */

    uint64_t bookmark; /* how far its calls have come, in the trace's terms; 0 when not traced */

    uintptr_t raised[16]; /* for finding_is_repeat */
    size_t raised_count;

    /* Each is from allocate, or NULL. */
    void *memos[MEMO_KINDS];         /* see memo.h */
    struct frame_cache *frame_cache; /* core/interpreter/calls.c's */

    struct thread *prev, *next;
};

struct region;

/* What the PEs run: an executable (process/), or the function given to shmemu_run. */
struct program {
    /* Before any PE runs, on the supervisor. Having said why, each returns false to refuse the job.
     * The process may fork between the two. */
    bool (*load)(void), (*prepare)(void);
    /* On the PE's main thread. Returns the PE's exit status, unless it calls pe_end itself. */
    int (*run)(struct pe *pe);
    /* On a PE that has exited, once the APIs have had their say. May be NULL. */
    void (*note_exit)(int status);
    /* On the thread that ends the job with job_global_exit: its PE's exit handlers. */
    void (*run_exit_handlers)(void);
    /* Writes out what the PEs have printed, unfinished lines too. From any thread, at any time. */
    void (*flush_output)(void);
    /* Writes out what the calling PE holds back, and lowers its holds_output. */
    void (*release_output)(void);
    /* From a PE's thread, where the descriptors and the folder are the PE's: runs it with the
     * job's. */
    void (*run_errand)(void (*errand)(void *), void *argument);
    /* Whether any PE has a handler for the signal, where the kernel's table does not tell. */
    bool (*handles_signal)(int number);
    /* For --explore: the calling PE's variables; whether a timer or a child may be what it sleeps
     * for; and a digest of the program's files. */
    void (*visit_variables)(void (*visit)(struct region region, void *context), void *context);
    bool (*awaits_outside_events)(void);
    uint64_t (*fingerprint)(void);
    /* A PE's own definition of a global name, or NULL; and the ways to and from its copies. */
    void *(*find_symbol)(int pe, const char *name);
    void *(*copy_of)(const void *original, int pe), *(*original_of)(const void *address);
    const void *main_address;   /* or NULL */
    size_t stack_size;          /* 0: the default for threads */
    size_t (*stack_room)(void); /* for each stack to grow into; asked once the program is loaded */
    /* The process ends with the job, so threads need not be collected nor memory released. */
    bool owns_process;
};

/* Below each PE's stack, like the gap that the kernel leaves below a process's. */
enum { STACK_GUARD_SIZE = 1 << 20 };

/* Every call reads it, so it shares its cache lines with no variable that is written. */
struct job {
    CACHE_ALIGNED int npes;
    bool is_observed;
    _Atomic bool is_oversubscribed; /* more threads than usable cores */
    _Atomic bool is_over;
    /* --check has reported a deadlock, and now lets sends be buffered so that the job goes on. */
    _Atomic bool is_lenient;
    bool is_forked_copy; /* in a child that a PE has forked, where no other PE runs */
    struct pe *pes;

    struct options options;
    const struct program *program;
    char *const *argv; /* the command line; NULL under shmemu_run */
    int executable_count;
    const char **executable_paths; /* by number, if there are several */
    int cores;

    pthread_mutex_t threads_lock;
    struct thread *threads; /* a utlist DL list */
};

extern INTERNAL struct job job;

/* On a thread of no PE, this_thread is NULL and this_pe is a PE numbered -1 that can do nothing. */
extern THREAD_LOCAL struct pe *this_pe;
extern THREAD_LOCAL struct thread *this_thread;

/* Set the state up before the first PE runs, and release it after the last. */
void job_open(const struct options *options, const struct program *program, char *const *argv);
void job_close(void);

/* A thread is in job.threads from before it is created until it ends. */
struct thread *job_add_thread(struct pe *pe, bool is_main);
void job_remove_thread(struct thread *thread);

/* From now on each PE's next library call stops it. */
void job_declare_over(void);

/* Makes the calling thread this_thread, or a thread of no PE again when thread is NULL. */
void job_adopt_thread(struct thread *thread);

/* Has job_close call release, for state that a layer made on first need. Latest first. */
void job_on_close(void (*release)(void));

/* An API's init and last finalize, on this PE. */
enum api { API_SHMEM = 1, API_MPI = 2 };
void job_api_opened(enum api api);
void job_api_closed(void);

/* Whether advice is to speak of MPI: some PE has initialized it, and none OpenSHMEM. */
bool job_is_mpi_alone(void);

/* Each sets the field of that name, and direct_pes with it. */
void pe_set_direct(struct pe *pe, bool is_direct);
void pe_set_holds_output(struct pe *pe, bool holds_output);

/* Comes before whatever may let another PE go on, or may block. */
static ALWAYS_INLINE void before_synchronizing(void)
{
    if (UNLIKELY(atomic_load_explicit(&this_pe->holds_output, memory_order_relaxed)))
        job.program->release_output();
}

/* Names a place in the code or the variables of a PE's executable, alike for all PEs that run it.
 */
enum { IMAGE_KEY_SHIFT = 48 };
static inline uintptr_t image_key(const struct pe *pe, const void *address)
{
    return (uintptr_t)address - (uintptr_t)pe->image +
           ((uintptr_t)pe->executable << IMAGE_KEY_SHIFT);
}

/* --ppn: the node that a PE appears to be on. */
static inline int job_node_of(int pe)
{
    return job.options.pes_per_node ? pe / job.options.pes_per_node : 0;
}

/* The program's flush_output, if there is one. */
void job_flush_output(void);

/* The program's run_errand, or a plain call where the caller has the job's descriptors itself. */
void job_run_errand(void (*errand)(void *), void *argument);

/* A line on standard error when SHMEM_DEBUG is set. */
void job_debug(const char *format, ...) PRINTF_LIKE(1, 2);
