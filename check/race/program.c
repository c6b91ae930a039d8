/* The library's side of the hooks. */
#include "check/race/hooks/interface.h"

#include "check/race/memory/touch.h"
#include "check/race/operations.h"
#include "check/race/polls.h"
#include "check/race/sent_pointers.h"
#include "check/race/unwritten_loads.h"
#include "check/stray_access.h"
#include "core/heap/private_blocks.h"
#include "core/job/observer.h"

static bool is_checked(void)
{
    return this_checked_thread && !this_checked_thread->holds_lock;
}

static void fill_inline_cache(uintptr_t address, const void *return_address,
                              const shadow_cell *cell, const struct shortcut *shortcut)
{
    struct inline_cache *cache =
        inline_cache_for(&this_checked_thread->caches, address, return_address);
    cache->return_address = return_address;
    cache->place = cache_place(address);
    cache->cells = (uintptr_t)cell - cell_offset(address);
    cache->is_contested = shortcut->is_contested;
    /* Pairs with the collector's loads. Once it finds the old numbers gone from here, it must find
     * the cell that was last moved to them. */
    atomic_store_explicit(&cache->version, (uint32_t)(shortcut->origin >> 32),
                          memory_order_release);
    atomic_store_explicit(&cache->before, (uint32_t)shortcut->origin, memory_order_release);
    atomic_store_explicit(&cache->after, shortcut->after, memory_order_release);
}

/* Private memory gets an inline cache that leaves empty cells empty, so only a buffer's cells stop
 * it. */
static void pass_over(uintptr_t address, const void *return_address)
{
    if (may_hold_globals(address / CHUNK_SIZE * CHUNK_SIZE, CHUNK_SIZE))
        return;
    struct chunk *chunk = shadow_chunk_of(address);
    if (!chunk && is_checked()) {
        detector_lock();
        chunk = shadow_open_chunk(address);
        detector_unlock();
    }
    if (chunk)
        fill_inline_cache(address, return_address, &chunk->cells[address % CHUNK_SIZE / WORD],
                          &(struct shortcut){.origin = this_checked_thread->version << 32});
}

static ALWAYS_INLINE void check_word(uintptr_t address, size_t size, bool writes,
                                     const void *return_address)
{
    struct checked_thread *thread = this_checked_thread;
    if (!thread)
        return;
    if (!thread->holds_lock)
        require_own_memory((const char *)address,
                           (struct call){writes ? "a store" : "a load", return_address});
    shadow_cell *cell = shadow_find(address);
    if (!cell && !is_worth_checking(thread, address)) {
        pass_over(address, return_address);
        return;
    }
    uint64_t key = shortcut_key((uintptr_t)return_address, writes ? KEY_STORE : KEY_LOAD,
                                bytes_in_word(address, size));
    const struct shortcut *shortcut =
        cell && address % WORD + size <= WORD
            ? take_shortcut(thread, agent_version_of(thread), key, cell)
            : NULL;
    /* An empty cell may be one of a closed page, or of no block. */
    if (LIKELY(shortcut && (uint32_t)shortcut->origin)) {
        fill_inline_cache(address, return_address, cell, shortcut);
        return;
    }
    if (is_checked())
        judge_own_access((const char *)address, size, writes, (struct call){NULL, return_address});
    if (!shortcut)
        touch_slowly(address, size, key, writes, return_address);
}

void shmemu_check_load(const void *address, size_t size, const void *return_address)
{
    if (UNLIKELY(suspect_load) && is_checked())
        unwritten_follow_suspect(address, 0);
    check_word((uintptr_t)address, size, false, return_address);
    if (is_checked())
        unwritten_note_load(address, size, return_address);
}

void shmemu_check_half_load(const void *address, const void *return_address)
{
    check_word((uintptr_t)address, WORD, false, return_address);
}

void shmemu_check_store(const void *address, size_t size, const void *return_address)
{
    check_word((uintptr_t)address, size, true, return_address);
    if (UNLIKELY(suspect_load) && is_checked())
        unwritten_follow_suspect(address, size);
}

/* A loop cannot be seen from here, so every so many loads count as a test that missed. */
static void let_others_run(const void *address, struct call call, bool is_due)
{
    enum { LOADS_PER_TURN = 16 };
    static THREAD_LOCAL unsigned loads;
    if (this_thread &&
        (uintptr_t)address - (uintptr_t)this_thread->stack >= this_thread->stack_size &&
        (is_due || ++loads % LOADS_PER_TURN == 0) &&
        !(this_checked_thread && this_checked_thread->holds_lock))
        observe_poll(call);
}

static void enroll_volatile_load(struct checked_thread *thread, const void *return_address)
{
    const void **slot =
        &thread->volatile_loads[(uintptr_t)return_address % COUNT_OF(thread->volatile_loads)];
    if (*slot == return_address)
        return;
    *slot = return_address;
    detector_lock();
    polls_enroll(return_address);
    detector_unlock();
}

void shmemu_check_volatile_load(const void *address, const void *return_address)
{
    if (is_checked())
        enroll_volatile_load(this_checked_thread, return_address);
    let_others_run(address, (struct call){VOLATILE_LOAD, return_address}, false);
}

static void touch(const void *address, size_t size, enum access_role role, struct call call)
{
    struct region region = region_of(address, 1, size);
    if (size)
        require_own_memory(
            address, (struct call){call.routine ? call.routine : "a copy", call.return_address});
    if (!size || !may_be_worth_checking(region))
        return;
    judge_own_access(address, size, role == ROLE_STORE || role == ROLE_ATOMIC_STORE, call);
    touch_region(record_for(kind_of_call(role, call)), region, NULL);
}

void shmemu_check_range(const void *address, size_t size, bool writes, const char *routine,
                        const void *return_address)
{
    if (UNLIKELY(suspect_load) && is_checked())
        unwritten_follow_suspect(NULL, 0);
    if (is_checked())
        touch(address, size, writes ? ROLE_STORE : ROLE_LOAD,
              (struct call){routine, return_address});
}

static const void *key_or_pes_own(const void *key)
{
    return key ? key : &this_pe->image;
}

void shmemu_check_release(const void *key)
{
    if (is_checked()) {
        agent_release(detector_lock(), key_or_pes_own(key), (struct call){0});
        detector_unlock();
    }
}

void shmemu_check_acquire(const void *key)
{
    if (is_checked()) {
        agent_acquire(detector_lock(), key_or_pes_own(key));
        detector_unlock();
    }
}

void shmemu_check_forget(const void *key)
{
    if (is_checked()) {
        detector_lock();
        forget_key(key);
        detector_unlock();
    }
}

static bool is_release(int order)
{
    return order >= __ATOMIC_RELEASE;
}

static bool is_acquire(int order)
{
    return order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE;
}

/* A fence pairs with atomics on any variable, so one key stands for all release fences, and one for
 * all releasing atomics. Each PE has its own two, and the job's serve once PEs share memory. */
enum releaser { FENCES, ATOMICS, RELEASER_COUNT };

static const char jobs_keys[RELEASER_COUNT];

static const void *pes_key(enum releaser releaser)
{
    return (const char *)&this_pe->heap + releaser;
}

static void release_to_all(struct agent *agent, enum releaser releaser)
{
    agent_release(agent, pes_key(releaser), (struct call){0});
    agent_release(agent, &jobs_keys[releaser], (struct call){0});
}

static void acquire_from_all(struct agent *agent, enum releaser releaser)
{
    agent_acquire(agent, pes_share_memory() ? &jobs_keys[releaser] : pes_key(releaser));
}

/* A lone agent has nobody to hear from in private memory, and a later one will know its past. */
static bool may_synchronize(const void *address)
{
    return is_checked() && (is_worth_checking(this_checked_thread, (uintptr_t)address) ||
                            direct_access.has_shared_windows);
}

void shmemu_check_before_atomic(const void *address, size_t size, bool writes, int order,
                                const void *return_address)
{
    /* Those of two PEs do not race, so a search must hear of them to know what it misses. */
    bool may_meet_others = observers_select() && pes_share_memory();
    if (!writes || may_meet_others)
        let_others_run(address, (struct call){"a C atomic", return_address}, may_meet_others);
    if (!may_synchronize(address))
        return;
    touch(address, size, writes ? ROLE_ATOMIC_STORE : ROLE_ATOMIC_LOAD,
          (struct call){"a C atomic", return_address});
    if (writes && is_release(order)) {
        struct agent *agent = detector_lock();
        agent_release(agent, address, (struct call){"a C atomic", return_address});
        release_to_all(agent, ATOMICS);
        detector_unlock();
    }
}

void shmemu_check_after_atomic(const void *address, int order)
{
    if (is_acquire(order) && may_synchronize(address)) {
        struct agent *agent = detector_lock();
        agent_acquire(agent, address);
        acquire_from_all(agent, FENCES);
        direct_access_note_acquire(agent, address);
        detector_unlock();
    }
}

void shmemu_check_fence(int order)
{
    if (!is_checked())
        return;
    struct agent *agent = detector_lock();
    if (is_acquire(order)) {
        acquire_from_all(agent, ATOMICS);
        acquire_from_all(agent, FENCES);
        direct_access_explain_wakeup(agent);
    }
    if (is_release(order))
        release_to_all(agent, FENCES);
    detector_unlock();
}

void shmemu_check_free(const void *address, size_t size, const void *return_address)
{
    if (UNLIKELY(suspect_load) && is_checked())
        unwritten_follow_suspect(NULL, 0);
    if (is_checked())
        follow_release_of(address, size, (struct call){"free", return_address});
}

void shmemu_check_recycle(const void *address, size_t size)
{
    if (is_checked() && may_be_worth_checking(region_of(address, 1, size))) {
        detector_lock();
        shadow_clear((uintptr_t)address, size);
        detector_unlock();
    }
}

void shmemu_check_allocated(const void *block, const void *return_address)
{
    private_block_attribute(block, return_address);
}

static void recycle_stack(const void *live_stack)
{
    size_t size = (uintptr_t)live_stack - (uintptr_t)this_thread->stack;
    if (size <= this_thread->stack_size)
        shadow_clear((uintptr_t)this_thread->stack, size);
}

/* glibc keeps them at the top of the stack. The program's lie above the library's or above the
 * thread pointer, depending on the CPU. */
static void recycle_thread_locals(void)
{
    uintptr_t librarys = (uintptr_t)&this_checked_thread,
              pointer = (uintptr_t)__builtin_thread_pointer();
    uintptr_t start = librarys < pointer ? librarys : pointer;
    size_t size = (uintptr_t)this_thread->stack + this_thread->stack_size - start;
    if (size <= this_thread->stack_size)
        shadow_clear(start, size);
}

void *shmemu_check_begin_agent(const void *key, const void *live_stack)
{
    if (!is_checked())
        return NULL;
    struct agent *old_agent = detector_lock();
    checked_thread_switch_to(agent_begin(old_agent->pe, key));
    recycle_stack(live_stack);
    recycle_thread_locals();
    detector_unlock();
    return old_agent;
}

void shmemu_check_end_agent(void *old_agent, const void *live_stack)
{
    if (is_checked() && old_agent) {
        agent_end(detector_lock());
        checked_thread_switch_to(old_agent);
        recycle_stack(live_stack);
        recycle_thread_locals();
        detector_unlock();
    }
}

bool shmemu_check_expect_threads(bool are_expected)
{
    if (!is_checked())
        return false;
    bool were_expected = this_checked_thread->expects_threads;
    this_checked_thread->expects_threads = are_expected;
    return were_expected;
}

void shmemu_check_merge_threads(void)
{
    if (is_checked()) {
        checked_threads_merge(detector_lock()->pe);
        detector_unlock();
    }
}

void **shmemu_check_thread_slot(void)
{
    return is_checked() ? &this_checked_thread->openmp : NULL;
}
