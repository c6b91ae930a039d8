/* gfortran's flags that give a declaration another kind, as -fdefault-real-8 does. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum kind_class { REAL_KINDS, INTEGER_KINDS };

/* The first flag of that class in a unit's DW_AT_producer, up to its end; or NULL. */
const char *kind_flag_in(const char *producer, enum kind_class class);

/* Whether the file's debug information may name such a flag. It does without the reader, which
 * takes longer to load than a small job runs. */
bool file_may_have_kind_flag(const char *path);
