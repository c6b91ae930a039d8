#pragma once

extern int executables_variable;
extern _Thread_local int executables_thread_local;
int executables_function(void);
int only_in_first(void);

/* own.c: each executable has a different library of this name. */
extern int own_constructions;
extern _Thread_local int own_thread_local;
int own_value(void);
int *own_address(void);

/* common.c: one file for all executables, and the same again as a plugin. */
int common_value(void);
int *common_thread_local(void);
int common_finds_first(void);
int plugins_value(void);
