/* Shows AddressSanitizer the bytes that each operation copies. As an observer, it costs a program
 * without the sanitizer nothing. It comes last, to see an operation when it is performed. */
#pragma once

#include "core/job/observer.h"

extern const struct observer sanitizer_observer;
