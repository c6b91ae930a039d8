/* What the system allows one process, stretched over a job that stands for many. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* As large as `ulimit -s` makes a process's stack. */
size_t resources_stack_size(int npes);

/* A process's stack grows if it raises that limit. So a program that names a function to do so gets
 * room below each PE's stack, which the PE's main thread then takes into use. */
void resources_note_name(const char *name);
size_t resources_stack_room(void);
void resources_grow_stack(size_t limit);

/* Having said why, returns false if the job cannot fit. */
bool resources_claim(void);
