/* The Makefile includes this in every file, ahead of uthash's containers. By themselves they exit
 * with 255 and no word. */
#pragma once

/* Ends the process with status 2 and a message. */
_Noreturn void out_of_memory(void);

#define uthash_fatal(message) out_of_memory()
#define utarray_oom() out_of_memory()
#define utstring_oom() out_of_memory()
