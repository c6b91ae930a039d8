#include "process/resources.h"

#include "core/job/job.h"
#include "core/system/os.h"
#include "process/image/executables.h"
#include "process/image/mapping.h"
#include "process/join/join.h"
#include "process/libc/replacement.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define ALL_STACKS (MIB << 24)
#define ALL_STACKS_UNDER_TOOL (MIB << 12)
#define GROWN_STACK (MIB << 10)
#define ALL_GROWTH (MIB << 16)

enum {
    /* Our frames below main, and what libc keeps at the top of a thread's stack. */
    STACK_OVERHEAD = 64 << 10,
    /* Its stack and heap, each with a guard. */
    MAPPINGS_PER_PE = 4,
    MAPPINGS_FOR_THE_REST = 500,
    /* Below this the limits are not worth the time that it takes to read them. */
    MANY_PES = 64,
};

static size_t first_stack_size, stack_room;
static _Atomic bool may_set_limits;

static size_t soft_limit(int resource)
{
    struct rlimit limit;
    return getrlimit((__rlimit_resource_t)resource, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

/* A thread's variables come out of its stack, where a process has them elsewhere. */
static size_t thread_local_size(void)
{
    size_t size = 0;
    FOR_EACH_OBJECT(object) {
        const ElfW(Phdr) *segment = object_segment(object, PT_TLS);
        size += segment ? segment->p_memsz + segment->p_align : 0;
    }
    return size;
}

/* The kernel refuses a mapping that is larger than the machine's memory, and sanitizers and
 * valgrind keep a shadow of each stack. */
static size_t largest_stack(size_t npes)
{
    size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize();
    size_t total = objects_include_tool() ? ALL_STACKS_UNDER_TOOL : ALL_STACKS;
    size_t address_space = soft_limit(RLIMIT_AS), data = soft_limit(RLIMIT_DATA);
    total = MIN(total, MIN(address_space, data) / 4);
    return MIN(memory - memory / 8, total / npes);
}

size_t resources_stack_size(int npes)
{
    size_t size = soft_limit(RLIMIT_STACK);
    for (int pe = 0; pe < npes && join_record(pe); pe++)
        size = MAX(size, join_record(pe)->facts.limits[RLIMIT_STACK].rlim_cur);
    if (size > 8 * MIB) {
        size_t largest = largest_stack((size_t)npes);
        size = MIN(size, MAX(largest, 8 * MIB));
    }
    first_stack_size = size;
    return page_ceiling(size + thread_local_size() + STACK_OVERHEAD);
}

void resources_note_name(const char *name)
{
    static const char *const setters[] = {"setrlimit", "prlimit"};
    if (begins_with_any(name, setters, COUNT_OF(setters)))
        may_set_limits = true;
}

/* It would cost every job page tables. A tool would not learn of the new bounds. */
size_t resources_stack_room(void)
{
    if (!may_set_limits || objects_include_tool() || soft_limit(RLIMIT_AS) != RLIM_INFINITY)
        return 0;
    size_t room = page_floor(
        MIN(GROWN_STACK - MIN(GROWN_STACK, first_stack_size), ALL_GROWTH / (size_t)job.npes));
    /* In a small address space, as under an emulator, the job itself comes first. */
    char *trial = os_reserve(4 * ALL_GROWTH, MIB);
    if (trial)
        os_release(trial, 4 * ALL_GROWTH);
    return stack_room = trial ? room : 0;
}

void resources_grow_stack(size_t limit)
{
    static THREAD_LOCAL size_t grown;
    size_t wanted = page_ceiling(MIN(limit - MIN(limit, first_stack_size), stack_room));
    if (!this_thread->is_main || wanted <= grown)
        return;
    size_t more = wanted - grown;
    if (mprotect(this_thread->stack - more, more, PROT_READ | PROT_WRITE) != 0)
        return;
    this_thread->stack -= more;
    this_thread->stack_size += more;
    grown = wanted;
}

/* glibc gives each thread an arena of its own, up to eight a core, and each takes 64 MiB of address
 * space. Under `ulimit -v` they would crowd out the stacks of the PEs that start later. */
static void limit_malloc_arenas(void)
{
    size_t affordable = soft_limit(RLIMIT_AS) / 16 / (64 * MIB);
    if (affordable < (size_t)job.npes && !getenv("MALLOC_ARENA_MAX"))
        mallopt(M_ARENA_MAX, affordable ? (int)affordable : 1);
}

static long mappings_of(const struct executable *executable)
{
    long count = MAPPINGS_PER_PE;
    for (size_t index = 0; index < executable->scope.count; index++) {
        const struct elf_object *object = executable->scope.items[index];
        if (object->role == ROLE_PRIVATE || object->role == ROLE_LIBC)
            count += mapping_count(object);
    }
    return count;
}

static long count_pes_of(const struct executable *executable)
{
    long count = 0;
    for (int pe = 0; pe < job.npes; pe++)
        count += executable_of(pe) == executable;
    return count;
}

static bool mappings_suffice(void)
{
    long limit = 0;
    FILE *file = fopen("/proc/sys/vm/max_map_count", "re");
    if (!file)
        return true;
    bool is_known = fscanf(file, "%ld", &limit) == 1;
    fclose(file);
    long total = 0;
    FOR_EACH_EXECUTABLE(executable)
        total += mappings_of(executable) * count_pes_of(executable);
    long each = (total + job.npes - 1) / job.npes;
    if (!is_known || job.npes * each + MAPPINGS_FOR_THE_REST <= limit)
        return true;
    fprintf(stderr,
            "shmemu: %d PEs need %ld memory mappings each, and the limit vm.max_map_count (%ld) "
            "allows %ld PEs; raise it with sysctl\n",
            job.npes, each, limit, (limit - MAPPINGS_FOR_THE_REST) / each);
    return false;
}

bool resources_claim(void)
{
    limit_malloc_arenas();
    return job.npes < MANY_PES || mappings_suffice();
}
