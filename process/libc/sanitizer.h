/* A sanitizer defines many functions of libc and libm. It checks their arguments, and then calls
 * the original. So a PE may use only those that keep no state there. */
#pragma once

#include <stdbool.h>

bool sanitizer_keeps(const char *name, bool is_for_guest);
