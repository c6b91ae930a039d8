/* All that shmemu assumes of glibc beyond its manual, and the way into a PE's copy of it.
 *
 * Besides the names below:
 * - A copy of libc.so.6 works once it is relocated, __libc_early_init has run and so have its
 *   constructors. That is how dlmopen starts one.
 * - libc calls malloc and free through its relocations, and _Fork, execve, wait4, __libc_sigaction
 *   and pthread_create at their exported addresses.
 * - The loader reads DT_INIT and the sizes of the arrays of constructors just before it calls them.
 * - An object's _init calls __gmon_start__.
 * - A FILE's table of methods follows it. If that of stdin is not the usual one when libc starts,
 *   libc accepts the FILEs of its copies.
 * - _thread_db_link_map_l_tls_modid tells a debugger where a link_map has its module number.
 * - A thread's list of thread-local blocks lies where cpu_thread_vector says, and libc leaves a
 *   block's entry there alone until its library is closed.
 * - dlopen refuses an executable by DF_1_PIE alone, and a link_map's l_name may be changed.
 * - A lock that is waited for has the value 2. */
#pragma once

#include "core/job/job.h"
#include "process/image/copies.h"
#include "process/image/executables.h"

#include <features.h>
#include <locale.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#if !defined(__GLIBC__) || defined(__UCLIBC__)
#error "shmemu needs glibc 2.35 or later, and this C library is not glibc"
#elif !__GLIBC_PREREQ(2, 35)
#define GLIBC_TEXT(major, minor) #major "." #minor
#define GLIBC_VERSION_TEXT(major, minor) GLIBC_TEXT(major, minor)
_Static_assert(0, "shmemu needs glibc 2.35 or later, and this is glibc " GLIBC_VERSION_TEXT(
                      __GLIBC__, __GLIBC_MINOR__));
#endif

void __libc_early_init(bool is_first_libc);
int __libc_sigaction(int number, const struct sigaction *action, struct sigaction *old);
void _IO_enable_locks(void);                                  /* as the first pthread_create does */
FILE *_IO_iter_begin(void);                                   /* the open FILEs, linked by _chain */
ssize_t _IO_file_read(FILE *file, void *bytes, ssize_t size); /* five methods of a FILE */
ssize_t _IO_file_write(FILE *file, const void *bytes, ssize_t size);
int _IO_file_close(FILE *file);
int _IO_file_sync(FILE *file);
int _IO_wfile_sync(FILE *file);
extern const char _IO_wfile_jumps; /* the table of a wide FILE */
extern char *__abort_msg;          /* a failed assertion's text */

/* clang-format off */
#define GLIBC_INTERNALS(X) \
    X(__libc_early_init) X(__libc_sigaction) X(_IO_enable_locks) X(_IO_iter_begin) \
    X(_IO_file_read) X(_IO_file_write) X(_IO_file_close) X(_IO_file_sync) X(_IO_wfile_sync) \
    X(__abort_msg)

/* The public functions that work on the state of their own copy, and that shmemu calls for a PE. */
#define GLIBC_FUNCTIONS(X) \
    X(_Fork) X(__cxa_at_quick_exit) X(__cxa_atexit) X(daemon) X(execve) X(exit) X(fcloseall) \
    X(fflush) X(fflush_unlocked) X(fopen) X(freopen) X(on_exit) X(popen) X(posix_spawn) \
    X(posix_spawnp) X(pthread_create) X(pthread_getattr_default_np) X(quick_exit) X(setvbuf) \
    X(system) X(timer_create) X(timer_delete) X(uselocale) X(wait4)

/* These are in the executable if it was compiled without -fPIC. */
#define GLIBC_VARIABLES(X) X(environ) X(stdin) X(stdout)
/* clang-format on */

/* What atexit, at_quick_exit and C++ destructors come down to. */
int __cxa_atexit(void (*function)(void *), void *argument, void *owner);
int __cxa_at_quick_exit(void (*function)(void *), void *owner);

/* Where the originals are. Only those by executable have the variables. */
#define GLIBC_MEMBER(name) __typeof__(&name) name;
extern struct glibc {
    GLIBC_INTERNALS(GLIBC_MEMBER)
    GLIBC_FUNCTIONS(GLIBC_MEMBER)
    GLIBC_VARIABLES(GLIBC_MEMBER)
} glibc, *glibc_by_executable;

/* The address in that PE's copy, or in the calling PE's. */
#define LIBC_OF(pe, name) \
    ((__typeof__(&name))copy_of((void *)glibc_by_executable[job.pes[pe].executable].name, pe))
#define OWN_LIBC(name) LIBC_OF(this_pe->number, name)

/* Before any constructor. */
void glibc_hold(void);
/* On the supervisor, first of all. Having said why, returns false if a name is missing. */
bool glibc_prepare(void);

/* On each of a PE's threads, once its copies are relocated. */
void glibc_begin_thread(void);
