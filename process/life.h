/* A PE's life as a process: constructors, main, exit handlers, destructors. */
#pragma once

#include "process/start.h"

#include <pthread.h>
#include <stdbool.h>

struct exit_handlers {
    pthread_mutex_t lock;
    struct exit_handler *at_exit, *at_quick_exit; /* latest first */
};

/* On the supervisor, before any PE runs. */
void life_prepare(void);

/* On the PE's main thread. */
_Noreturn void life_run(main_function *program_main, int argc, char **argv);

/* What exit does before the PE ends. */
void life_run_exit_handlers(int status);

/* False once a PE has entered libc's own exit, which may let no second thread in. */
bool life_can_exit_process(void);

/* exit, for the calling PE. */
_Noreturn void life_exit(int status);
