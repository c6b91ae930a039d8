/* The actual arguments of a call in Fortran, as its statement writes them. */
#pragma once

#include "core/symbols/debug_info.h"

struct fortran_parameter {
    const char *routine, *keyword;
    int position, count; /* from 0, among so many. The last may be left out. */
};

/* The variable that is passed for the parameter, without subscripts: "cells%mass" for
 * `cells(i)%mass(:)`. It is empty for a constant or an expression, though a function's result looks
 * like an array's element. NULL if the call is not found in the source. Free it. */
char *fortran_argument(const struct location *location, struct fortran_parameter parameter);

/* Whether the statement after the routine's call tests its last argument, the error code, or hands
 * it to a subroutine that is not just MPI's next. */
bool fortran_error_is_seen(const struct location *location, const char *routine);
