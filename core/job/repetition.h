/* Under --explore and --replay, what a program asks of the system must be the same in every run. */
#pragma once

#include "core/compiler.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct repetition {
    /* Nanoseconds since the job began, as the calling PE sees them. */
    uint64_t (*read_clock)(void);
    /* Returns whether the thread must really sleep as well. */
    bool (*sleep)(uint64_t nanoseconds);
    uint32_t date; /* at which the job began */
    /* PE 0's ID; the others' follow. The kernel gives out none so high. */
    pid_t first_process;
    void (*note_process_asked)(void);
    void (*note_file_written)(void);
    /* The standard allows other answers than the library gives. */
    void (*note_unexplored)(const char *reason);
};

/* NULL in any other job. Set before the observers open. */
extern INTERNAL const struct repetition *active_repetition;
