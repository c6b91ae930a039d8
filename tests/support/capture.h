/* Files in memory, in which the harness catches what a command or a job prints. */
#pragma once

int capture_file(void);

/* The text lasts until the case ends. */
const char *read_and_close(int file);
