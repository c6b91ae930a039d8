/* Backtraces of other threads. The supervisor sends each a signal, and it unwinds its own stack.
 * That disturbs the program, so it is done only when the job is about to end. */
#pragma once

#include "core/interpreter/traceback.h"
#include "core/job/job.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>

enum { MOST_FRAMES = 96 };

/* It is harmless if it comes late, and debuggers pass it on in silence. */
enum { BACKTRACE_SIGNAL = SIGWINCH };

struct backtrace {
    const struct thread *thread;
    /* Return addresses, innermost first. The first is one past the interrupted instruction. */
    void *frames[MOST_FRAMES];
    int count;                   /* 0 if the thread did not answer */
    struct traceback *traceback; /* while it is taken, if the PE has an interpreter */
};

/* Fills in the frames of each one's thread. The threads must not end meanwhile. */
void backtraces_take(struct backtrace *traces, size_t count);

/* For backtraces_take: puts the script's frames in place of the interpreter's. */
void backtrace_merge_traceback(struct backtrace *trace);

/* The innermost frame in the user's own code, and the library function that it calls, if any. The
 * return address is NULL if there is no such frame. */
struct call backtrace_users_call(const struct backtrace *trace);

bool backtrace_has_frame(const struct backtrace *trace, const void *return_address);
bool backtrace_passes_through(const struct backtrace *trace, const char *function);

/* A line for each frame, up to main. */
void backtrace_print(FILE *out, const struct backtrace *trace);

/* For the handler of a fault. Does not return if it was the unwinder's, on a damaged stack.
 * Otherwise the thread's backtrace will begin at the fault. */
void backtrace_note_fault(ucontext_t *context, const void *address);

uintptr_t stack_pointer_of(const ucontext_t *context);
