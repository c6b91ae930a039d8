#include "check/race/memory/touch.h"

#include "check/race/order/pending.h"
#include "core/job/ending.h"

struct access_record *record_new(const struct access_kind *kind)
{
    return this_checked_thread->in_use = access_new(this_checked_thread->agent, kind, true);
}

static struct access_record *recall(const struct access_kind *kind)
{
    struct access_record *access =
        record_recall(kind->role, kind->call, kind->context, kind->target);
    return access && kinds_agree(kind, &access->kind) ? access : NULL;
}

static struct access_record *remember_access(struct agent *agent, struct access_kind *kind)
{
    /* A bookmark must lead to a call with the right peer. */
    if (kind->role == ROLE_GET && pending_is_settled(agent) && !this_thread->bookmark)
        kind->target = ANY_TARGET;
    else if (kind->follows_fence && !kind->outlives_call)
        pending_returned(agent, kind);
    struct access_record *access = this_checked_thread->in_use = access_new(agent, kind, false);
    *recent_for(this_checked_thread, kind->role, kind->call.return_address, kind->context,
                kind->target) = (struct recent){agent->version, access};
    if (access->carried)
        agent_tick_unless_repeated(agent,
                                   (struct release){0, kind->call, kind->target, kind->context});
    return access;
}

struct access_record *record_for(struct access_kind kind)
{
    struct access_record *access = recall(&kind);
    if (!access) {
        kind.stack = checked_thread_stack(kind.call);
        access = remember_access(detector_lock(), &kind);
        detector_unlock();
    }
    return access;
}

static void remember_shortcut(uint64_t key, uint32_t before, uint32_t after, bool is_contested)
{
    struct checked_thread *thread = this_checked_thread;
    *shortcut_for(thread, key, before) =
        (struct shortcut){key, agent_version_of(thread) << 32 | before, after, is_contested};
}

/* With the lock held. */
static void judge_word(struct touch touch, uint64_t key, shadow_cell *cell)
{
    touch.known = &this_checked_thread->agent->clock;
    touch.is_symmetric =
        shadow_page_state(shadow_chunk_of(touch.word), touch.word) == PAGE_SYMMETRIC;
    uint32_t before = *cell, after;
    do
        after = history_after(before, &touch);
    while (!atomic_compare_exchange_strong(cell, &before, after));
    const struct access_kind *kind = &touch.access->kind;
    remember_shortcut(key, before, after,
                      touch.bytes != ALL_BYTES || kind_is_atomic(kind) ||
                          kind->manner == MANNER_WATCH || history_carries_order(after));
}

static COLD void judge_record(struct touch touch, uint64_t key, shadow_cell *cell)
{
    detector_lock();
    this_checked_thread->in_use = (struct access_record *)touch.access;
    uint32_t before = *cell;
    coalescing_count_miss(this_checked_thread->agent, touch.access, before, history_length(before));
    judge_word(touch, key, cell);
    detector_unlock();
}

/* Private memory is left alone until it is a nonblocking call's buffer. */
static COLD shadow_cell *open_page_for(struct access_record *access, uintptr_t address)
{
    if (!access->kind.outlives_call && !access->kind.is_remote &&
        !is_worth_checking(this_checked_thread, address))
        return NULL;
    detector_lock();
    this_checked_thread->in_use = access;
    shadow_cell *cell = shadow_open_page(address);
    detector_unlock();
    if (!cell)
        job_refuse(SHADOW_NO_ROOM);
    return cell;
}

struct sweep {
    struct checked_thread *thread;
    struct access_record *access;
    const struct clock *known_to_writers;
};

static ALWAYS_INLINE const struct shortcut *touch_word(const struct sweep *sweep, uintptr_t word,
                                                       uint8_t bytes, shadow_cell *cell)
{
    uint64_t key = shortcut_key(sweep->access->serial, KEY_RECORD, bytes);
    const struct shortcut *shortcut =
        take_shortcut(sweep->thread, sweep->thread->version, key, cell);
    if (UNLIKELY(!shortcut))
        judge_record((struct touch){sweep->access, word, bytes, NULL, sweep->known_to_writers, 0},
                     key, cell);
    return shortcut;
}

/* Whole words of one page, `step` words apart. Neighbors mostly have the same history. */
static void touch_words(const struct sweep *sweep, uintptr_t word, size_t count, size_t step,
                        shadow_cell *cell)
{
    for (size_t index = 0, end = count * step; index < end;) {
        const struct shortcut *taken =
            touch_word(sweep, word + index * WORD, ALL_BYTES, cell + index);
        index += step;
        if (!taken || taken->is_contested)
            continue;
        index = shadow_replace_run(cell, index, end, step, (uint32_t)taken->origin, taken->after);
    }
}

static ALWAYS_INLINE shadow_cell *cell_for(const struct sweep *sweep, uintptr_t address)
{
    shadow_cell *cell = shadow_find(address);
    return LIKELY(cell) ? cell : open_page_for(sweep->access, address);
}

static size_t least(size_t one, size_t other)
{
    return one < other ? one : other;
}

static size_t room_in_page(uintptr_t address)
{
    return SHADOW_PAGE - address % SHADOW_PAGE;
}

static ALWAYS_INLINE void touch_block(const struct sweep *sweep, uintptr_t address, size_t size)
{
    for (size_t done; size; address += done, size -= done) {
        shadow_cell *cell = cell_for(sweep, address);
        if (!cell) {
            done = least(size, room_in_page(address));
        } else if (address % WORD || size < (size_t)2 * WORD) {
            done = least(size, WORD - address % WORD);
            touch_word(sweep, address / WORD * WORD, bytes_in_word(address, done), cell);
        } else {
            done = least(size, room_in_page(address)) / WORD * WORD;
            touch_words(sweep, address, done / WORD, 1, cell);
        }
    }
}

static void touch_strided_words(const struct sweep *sweep, struct region region)
{
    size_t stride = (size_t)region.stride;
    for (size_t block = 0, count; block < region.blocks; block += count) {
        uintptr_t address = (uintptr_t)region.start + block * stride;
        shadow_cell *cell = cell_for(sweep, address);
        count = least(region.blocks - block, (room_in_page(address) + stride - 1) / stride);
        if (cell)
            touch_words(sweep, address, count, stride / WORD, cell);
    }
}

void touch_region(struct access_record *access, struct region region,
                  const struct clock *known_to_writers)
{
    struct sweep sweep = {this_checked_thread, access, known_to_writers};
    uintptr_t start = (uintptr_t)region.start;
    if (region.stride == (ptrdiff_t)region.block_size)
        touch_block(&sweep, start, region.block_size * region.blocks);
    else if (region.block_size == WORD && region.stride > 0 && region.stride < SHADOW_PAGE / 4 &&
             (start | (size_t)region.stride) % WORD == 0)
        touch_strided_words(&sweep, region);
    else
        for (size_t block = 0; block < region.blocks; block++)
            touch_block(&sweep, start + block * (size_t)region.stride, region.block_size);
}

void touch_slowly(uintptr_t address, size_t size, uint64_t key, bool writes,
                  const void *return_address)
{
    /* A signal handler may have interrupted the detector. */
    if (this_checked_thread->holds_lock)
        return;
    struct access_kind kind =
        kind_of_call(writes ? ROLE_STORE : ROLE_LOAD, (struct call){NULL, return_address});
    shadow_cell *cell = shadow_find(address);
    if (!cell || address % WORD + size > WORD) {
        touch_region(record_for(kind), region_of((void *)address, 1, size), NULL);
        return;
    }
    if (!recall(&kind))
        kind.stack = checked_thread_stack(kind.call);
    struct agent *agent = detector_lock();
    struct access_record *access = recall(&kind);
    access = access ? access : remember_access(agent, &kind);
    judge_word((struct touch){access, address / WORD * WORD, bytes_in_word(address, size), 0, 0, 0},
               key, cell);
    detector_unlock();
}

/* With the lock held. */
static bool see(struct seen_value sighting, uint64_t key, shadow_cell *cell)
{
    uint32_t before = *cell, after;
    do
        after = history_seen(before, &sighting);
    while (!atomic_compare_exchange_strong(cell, &before, after));
    if (history_tells_all(before))
        remember_shortcut(key, before, after, true);
    return sighting.is_news;
}

bool see_variable(const char *variable, size_t size, bool sees_flags, const uint64_t *value)
{
    struct checked_thread *thread = this_checked_thread;
    shadow_cell *cell = shadow_find((uintptr_t)variable);
    uint8_t bytes = bytes_in_word((uintptr_t)variable, size);
    uint64_t key = shortcut_key(0, sees_flags ? KEY_WATCH : KEY_FETCH, bytes);
    if (!cell || !*cell || take_shortcut(thread, agent_version_of(thread), key, cell))
        return false;
    bool is_news = see(
        (struct seen_value){detector_lock(), variable, bytes, sees_flags, value, false}, key, cell);
    detector_unlock();
    return is_news;
}

void see_fetched_values(const struct access_record *fetch)
{
    struct checked_thread *thread = this_checked_thread;
    for (uintptr_t from = (uintptr_t)extras_of(fetch)->fetched,
                   end = from + extras_of(fetch)->fetched_size, to;
         from < end; from = to) {
        shadow_cell *cell = shadow_find(from);
        uintptr_t unit = cell ? WORD : shadow_chunk_of(from) ? SHADOW_PAGE : CHUNK_SIZE;
        to = shadow_next_boundary(from, unit, end);
        if (!cell || !*cell)
            continue;
        uint8_t bytes = bytes_in_word(from, to - from);
        uint64_t key = shortcut_key(0, KEY_FETCH, bytes);
        if (!take_shortcut(thread, agent_version_of(thread), key, cell))
            see((struct seen_value){thread->agent, (const char *)from, .bytes = bytes}, key, cell);
    }
}
