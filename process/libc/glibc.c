#include "process/libc/glibc.h"

#include "core/memory.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <gnu/libc-version.h>
#include <string.h>

struct glibc glibc, *glibc_by_executable;

static const void *usual_methods;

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
    void *handle = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
#define FIND_OWN(name)                                    \
    glibc.name = (__typeof__(&name))dlsym(handle, #name); \
    missing = glibc.name ? missing : #name;
#define FIND_FIRST(name) own->name = executable_define(executable, NULL, #name, NULL);
    GLIBC_INTERNALS(FIND_OWN)
    GLIBC_FUNCTIONS(FIND_OWN)
    glibc_by_executable = allocate((size_t)job.executable_count, sizeof glibc);
    FOR_EACH_EXECUTABLE(executable) {
        struct glibc *own = memcpy(&glibc_by_executable[executable->number], &glibc, sizeof glibc);
        GLIBC_VARIABLES(FIND_FIRST)
    }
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
    char *variables = (char *)__builtin_thread_pointer() + libc_object->thread_local_offset;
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
