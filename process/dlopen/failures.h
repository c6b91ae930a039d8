/* dlerror, for a dlopen that the loader has allowed and that would fail in a process. */
#pragma once

/* The first takes its text over. */
void failure_note(char *text);
void failure_note_missing(const char *name);

/* As each of the loader's functions does when it begins. */
void failure_forget(void);
