/* Five functions that libc calls by itself, from system, popen, signal, timer_create and many more.
 * No relocation leads to them, so their first instructions are overwritten with a jump. That costs
 * each PE four pages, and is done only for a program that can get there. */
#pragma once

/* The program has asked for this name of libc's. The PEs' copies of libc are mapped. */
void entries_redirect_for(const char *name);
