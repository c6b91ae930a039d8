/* What the launcher and the compiler wrappers share. They are short-lived, and free nothing. */
#pragma once

#include "core/memory.h"

#include <stdbool.h>
#include <stdio.h>

/* Prints "shmemu: ..." and exits with status 2. */
_Noreturn void refuse(const char *format, ...) PRINTF_LIKE(1, 2);

/* A stream that has left its text there once it is closed. */
FILE *open_text(char **text);

bool has_prefix(const char *text, const char *prefix);

/* Whether the word is in the list, whose words are apart by single spaces. */
bool is_one_of(const char *word, const char *list);

/* A path in the installation or build folder that this tool's real file belongs to. */
char *installed_path(const char *relative);

/* The file that a shell would run for this name, or NULL. */
const char *find_command(const char *name);
const char *find_command_in(const char *search_path, const char *name);

/* Replaces this process with a file that find_command has found. */
_Noreturn void execute(const char *file, char *const *words);

/* Exits with 0, unless what was printed could not be written. */
_Noreturn void exit_after_printing(void);
