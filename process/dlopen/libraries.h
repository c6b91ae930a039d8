/* The libraries that a PE opens with dlopen. */
#pragma once

/* At the PE's exit. */
void libraries_run_destructors(void);
