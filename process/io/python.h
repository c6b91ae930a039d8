/* Python has buffers of its own, which are to behave as a PE's stdio does. */
#pragma once

#include <stdbool.h>

/* Whether the calling PE's interpreter writes each piece of a `print` by itself, as with -u. */
bool python_is_unbuffered(void);
