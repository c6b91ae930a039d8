/* Whose code an instruction is: the user's, or that of shmemu, the compiler or the system. Those
 * may be installed anywhere and may have debug information, so they are known by names that do not
 * depend on the prefix. */
#pragma once

#include "core/symbols/debug_info.h"

/* Sets is_users in a location and in those that it is inlined into, and takes the file's name from
 * the ones that are not. The path is the executable's or library's. */
void judge_authorship(struct location *location, const char *module_path);
