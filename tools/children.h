/* Runs other programs and waits for them. */
#pragma once

/* Returns the status as a shell gives it, or minus the error number. */
int run_command(char *const *words);

/* What a command prints, or "" if it fails. Its errors are not shown. */
char *output_of(char *const *words);
