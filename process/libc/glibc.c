#include "process/libc/glibc.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <gnu/libc-version.h>
#include <string.h>

struct glibc glibc;

static const void *usual_methods;
static ptrdiff_t thread_local_offset; /* of libc's variables, from any thread's pointer */

static const void **methods_of(FILE *file)
{
    return (const void **)(void *)(file + 1);
}

/* A sanitizer checks the arguments of fread and the like, and then calls the original's. */
void glibc_hold(void)
{
    if (!objects_include_tool())
        return;
    usual_methods = *methods_of(stdin);
    *methods_of(stdin) = &_IO_wfile_jumps;
}

bool glibc_prepare(void)
{
    const char *missing = NULL;
    if (usual_methods)
        *methods_of(stdin) = usual_methods;
    thread_local_offset =
        (char *)libc_object->loaded.dlpi_tls_data - (char *)__builtin_thread_pointer();
    void *handle = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
#define FIND_IN(scope, name)                             \
    glibc.name = (__typeof__(&name))dlsym(scope, #name); \
    missing = glibc.name ? missing : #name;
#define FIND_OWN(name) FIND_IN(handle, name)
#define FIND_FIRST(name) FIND_IN(RTLD_DEFAULT, name)
    GLIBC_INTERNALS(FIND_OWN)
    GLIBC_FUNCTIONS(FIND_OWN)
    GLIBC_VARIABLES(FIND_FIRST)
    if (missing)
        fprintf(stderr, "shmemu: glibc %s is not supported: it has no %s\n", gnu_get_libc_version(),
                missing);
    return !missing;
}

/* The copies share the original's thread-local variables. Those of the allocator, which is the
 * original's, must stay as they are. */
static void start_copy(void)
{
    size_t size = object_segment(libc_object, PT_TLS)->p_memsz;
    char *variables = (char *)__builtin_thread_pointer() + thread_local_offset;
    char before[size];
    memcpy(before, variables, size);
    OWN_LIBC(__libc_early_init)(false);
    memcpy(variables, before, size);
    OWN_LIBC(_IO_enable_locks)();
    this_pe->abort_message = OWN_LIBC(__abort_msg);
}

void glibc_begin_thread(void)
{
    if (this_thread->is_main)
        start_copy();
    OWN_LIBC(uselocale)(LC_GLOBAL_LOCALE);
}
