#include "check/race/unwritten_loads.h"

#include "check/race/checked_thread.h"
#include "check/race/hooks/interface.h"
#include "check/race/memory/shadow.h"
#include "check/unwritten.h"
#include "core/findings/finding.h"
#include "core/heap/fresh.h"
#include "core/heap/partition.h"
#include "core/system/os.h"

#include <errno.h>
#include <string.h>

enum { ACCESSES_FOLLOWED = 8 };

THREAD_LOCAL const char *suspect_load;

static _Atomic bool are_loads_scalar;

void shmemu_check_announce_scalar_loads(void)
{
    are_loads_scalar = true;
}

static bool is_readable(const char *address)
{
    return (uintptr_t)address - (uintptr_t)this_pe->heap <
               atomic_load_explicit(&partitions.reach, memory_order_relaxed) ||
           shadow_find((uintptr_t)address);
}

void unwritten_note_load(const char *address, size_t size, const void *return_address)
{
    struct call call = {"a load", return_address};
    if (size < FEWEST_BYTES_JUDGED || (uintptr_t)address % size || !are_loads_scalar ||
        suspect_load || !is_readable(address) || LIKELY(!is_fresh(address)) ||
        finding_is_repeat(FINDING_UNWRITTEN_MEMORY, call))
        return;
    suspect_load = address;
    this_checked_thread->suspect = (struct suspect){return_address, size, NULL, ACCESSES_FOLLOWED};
    this_checked_thread->caches.version = 0;
}

/* As std::vector<bool> does, which never reads the other bits. */
static bool has_one_bit_changed(const char *load, struct suspect suspect)
{
    uint64_t word;
    if (suspect.copy != load || suspect.size != sizeof word)
        return false;
    memcpy(&word, load, sizeof word);
    return __builtin_popcountll(word ^ FRESH_WORD) == 1;
}

static bool was_copied(const char *load, struct suspect suspect)
{
    static const uint64_t word = FRESH_WORD;
    return suspect.copy &&
           (!os_is_mapped(suspect.copy) || has_one_bit_changed(load, suspect) ||
            !memcmp(suspect.copy, (const char *)&word + (uintptr_t)load % WORD, suspect.size));
}

void unwritten_follow_suspect(const char *address, size_t stored_size)
{
    struct checked_thread *thread = this_checked_thread;
    struct suspect *suspect = &thread->suspect;
    int programs_errno = errno;
    const char *load = suspect_load;
    bool is_copy = was_copied(load, *suspect);
    /* The value may be the pointer or the index of an access that is about to crash. */
    if (!is_copy && address && suspect->accesses_left-- && os_is_mapped(address)) {
        suspect->copy = stored_size == suspect->size ? address : NULL;
        thread->caches.version = 0;
    } else {
        suspect_load = NULL;
        thread->caches.version = (uint32_t)thread->version;
        if (!is_copy)
            report_unwritten((struct call){"a load", suspect->return_address}, load,
                             this_pe->number);
    }
    errno = programs_errno;
}
