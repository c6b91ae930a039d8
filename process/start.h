/* Between the library and the start-up archive, which is linked into the program. Programs built
 * earlier keep calling these, so they may only be added to. */
#pragma once

#include "core/compiler.h"

#include <dlfcn.h>
#include <link.h>

typedef int main_function(int argc, char **argv, char **environment);

/* What every way in answers to __asan_default_options. AddressSanitizer wants to be the first
 * library, but those that are preloaded ahead of it hide none of its functions. And it guesses the
 * bounds of a loaded library's thread-local data, as of libdw's, by the layout of glibc 2.19: a
 * wrong guess crashes its leak check. */
#define ASAN_DEFAULT_OPTIONS "verify_asan_link_order=0:intercept_tls_get_addr=0"

/* Before any constructor: holds them back, for each PE to run. */
EXPORT void shmemu_process_hold(void);

/* What std::cout writes into when it does not go through stdio; NULL unless it is linked in. */
EXPORT void shmemu_process_note_cout(const void *buffer);

/* In place of main: runs the job. */
EXPORT int shmemu_process_main(main_function *program_main, int argc, char **argv);

/* For whoever defines __gmon_start__ ahead of the library: the address that has called that. */
EXPORT void shmemu_process_note_library(const void *caller);

/* The loader's queries, with the PEs' copies included. Each is given libc's own. */
typedef int object_visitor(struct dl_phdr_info *object, size_t size, void *context);
EXPORT int shmemu_process_visit_copies(object_visitor *visit, void *context);
EXPORT int shmemu_process_iterate(__typeof__(&dl_iterate_phdr) ask, object_visitor *visit,
                                  void *context);
EXPORT int shmemu_process_dladdr(__typeof__(&dladdr) ask, const void *address, Dl_info *result);
EXPORT int shmemu_process_find_object(__typeof__(&_dl_find_object) ask, void *address,
                                      struct dl_find_object *result);

/* Links the queries into the program, and finds libc's before a signal handler can need them. */
void shmemu_start_queries(void);
