/* The loader knows nothing of the PEs' copies, yet unwinders and sanitizers ask it what lies at an
 * address. Defined in the executable, these answer in its place for every library, even one that
 * libc loads by itself. */
#include "process/start.h"

#define INTERPOSED EXPORT __attribute__((weak))

static __typeof__(&dl_iterate_phdr) next_iterate;
static __typeof__(&dladdr) next_dladdr;
static __typeof__(&_dl_find_object) next_find_object;

/* A sanitizer asks before anything else has run, so each query begins with this too. */
void shmemu_start_queries(void)
{
    if (next_iterate)
        return;
    next_dladdr = (__typeof__(next_dladdr))dlsym(RTLD_NEXT, "dladdr");
    next_find_object = (__typeof__(next_find_object))dlsym(RTLD_NEXT, "_dl_find_object");
    next_iterate = (__typeof__(next_iterate))dlsym(RTLD_NEXT, "dl_iterate_phdr");
}

INTERPOSED int dl_iterate_phdr(object_visitor *callback, void *data)
{
    shmemu_start_queries();
    return shmemu_process_iterate(next_iterate, callback, data);
}

INTERPOSED int dladdr(const void *address, Dl_info *info)
{
    shmemu_start_queries();
    return shmemu_process_dladdr(next_dladdr, address, info);
}

INTERPOSED int _dl_find_object(void *address, struct dl_find_object *result)
{
    shmemu_start_queries();
    return shmemu_process_find_object(next_find_object, address, result);
}
