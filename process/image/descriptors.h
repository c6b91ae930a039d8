/* The functions of TLS descriptors. They are called amid other code, and may change no register but
 * the one that brings the descriptor and takes back an offset from the thread pointer. */
#pragma once

#include "core/compiler.h"

/* Its argument is that offset. */
INTERNAL void fixed_descriptor_function(void);

/* Its argument is the loader's descriptor. Before it goes on to that, it calls descriptor_catch_up
 * if the thread's count of image_changes is behind. */
INTERNAL void checking_descriptor_function(void);
extern INTERNAL THREAD_LOCAL unsigned image_changes_applied;
extern INTERNAL void (*descriptor_catch_up)(void);
