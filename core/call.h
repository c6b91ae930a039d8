/* The call: which routine the program called, and from where. Every public entry point makes one
 * with THIS_CALL and hands it down, so that whatever goes wrong below can name the user's line. */
#pragma once

struct call {
    const char *routine;
    const void *return_address; /* in the calling PE's copy of the program */
};

#define THIS_CALL ((struct call){__func__, __builtin_return_address(0)})
