#include "check/race/memory/shadow.h"

#include "core/heap/partition.h"
#include "core/memory.h"
#include "core/system/os.h"

#include <stdio.h>
#include <utlist.h>

enum { CELLS_PER_PAGE = SHADOW_PAGE / WORD };
/* A whole number of the system's pages, wherever it runs. */
enum { MAPPING_UNIT = 64 << 10 };

struct chunk *_Atomic *shadow_chunks;
static struct chunk *chunks;
static size_t chunk_count;

/* A large transfer spends its time here, so this moves the cells of a cache line at once. Every
 * processor moves each aligned cell whole, which is all that a relaxed atomic promises. */
__attribute__((no_sanitize("thread"))) static size_t
replace_lines(shadow_cell *cells, size_t index, size_t end, uint32_t before, uint32_t after)
{
    typedef uint64_t four_cells __attribute__((vector_size(16), aligned(4), may_alias));
    const uint64_t twice = (uint64_t)1 << 32 | 1;
    const four_cells old = {before * twice, before * twice}, new = {after * twice, after * twice};
    for (; index + 16 <= end; index += 16) {
        volatile four_cells *line = (volatile four_cells *)&cells[index];
        four_cells changes = (line[0] ^ old) | (line[1] ^ old) | (line[2] ^ old) | (line[3] ^ old);
        if (changes[0] | changes[1])
            break;
        if (after != before) {
            line[0] = new;
            line[1] = new;
            line[2] = new;
            line[3] = new;
        }
    }
    return index;
}

size_t shadow_replace_run(shadow_cell *cells, size_t index, size_t end, size_t step,
                          uint32_t before, uint32_t after)
{
    if (step == 1)
        index = replace_lines(cells, index, end, before, after);
    for (; index < end && atomic_load_explicit(&cells[index], memory_order_relaxed) == before;
         index += step)
        if (after != before)
            atomic_store_explicit(&cells[index], after, memory_order_relaxed);
    return index;
}

static size_t mapped_size(size_t size)
{
    return round_up(size, MAPPING_UNIT);
}

/* Little of it is ever touched, so huge pages would cost megabytes for each PE. */
static void *map(size_t size)
{
    char *start = os_reserve(mapped_size(size), MAPPING_UNIT);
    if (!start || !os_make_usable(start, mapped_size(size)))
        return NULL;
    os_avoid_huge_pages(start, mapped_size(size));
    return start;
}

bool shadow_open(void)
{
    shadow_chunks = map(CHUNK_COUNT * sizeof *shadow_chunks);
    if (!shadow_chunks)
        fputs("shmemu: " SHADOW_NO_ROOM "\n", stderr);
    return shadow_chunks;
}

void shadow_close(void)
{
    struct chunk *chunk, *next;
    LL_FOREACH_SAFE(chunks, chunk, next)
        os_release((char *)chunk - (uintptr_t)chunk % MAPPING_UNIT,
                   mapped_size(sizeof *chunk + MAPPING_UNIT));
    chunks = NULL;
    os_release((char *)shadow_chunks, CHUNK_COUNT * sizeof *shadow_chunks);
}

static void set_page_state(struct chunk *chunk, uintptr_t address, enum page_state state)
{
    atomic_store_explicit(&chunk->pages[address % CHUNK_SIZE / SHADOW_PAGE], (uint8_t)state,
                          memory_order_release);
}

static void empty_cells(shadow_cell *cells, size_t count)
{
    for (size_t index = 0; index < count; index++)
        atomic_store_explicit(&cells[index], 0, memory_order_relaxed);
}

/* Every PE uses the same offsets of its heap. If their cells were aligned alike too, they would
 * crowd into a few sets of the TLB and of the caches. */
static struct chunk *map_chunk(void)
{
    char *start = map(sizeof(struct chunk) + MAPPING_UNIT);
    size_t skew = chunk_count++ * (SHADOW_PAGE + CACHE_LINE) % MAPPING_UNIT;
    return start ? (struct chunk *)(void *)(start + skew) : NULL;
}

struct chunk *shadow_open_chunk(uintptr_t address)
{
    struct chunk *chunk = shadow_chunk_of(address);
    if (!chunk && (chunk = map_chunk())) {
        LL_PREPEND(chunks, chunk);
        atomic_store_explicit(&shadow_chunks[address / CHUNK_SIZE % CHUNK_COUNT], chunk,
                              memory_order_release);
    }
    return chunk;
}

shadow_cell *shadow_open_page(uintptr_t address)
{
    struct chunk *chunk = shadow_open_chunk(address);
    if (!chunk)
        return NULL;
    if (shadow_page_state(chunk, address) == PAGE_CLOSED) {
        /* An access that raced with the page's closing may have left a number behind. */
        empty_cells(&chunk->cells[address % CHUNK_SIZE / SHADOW_PAGE * CELLS_PER_PAGE],
                    CELLS_PER_PAGE);
        bool is_symmetric = place_of((const void *)address).area != PLACE_NOWHERE;
        set_page_state(chunk, address, is_symmetric ? PAGE_SYMMETRIC : PAGE_PRIVATE);
    }
    return shadow_find(address);
}

/* Giving the cells back costs a system call, which a few pages are not worth. */
static void clear_in_chunk(struct chunk *chunk, uintptr_t start, uintptr_t end)
{
    size_t open_bytes = 0;
    for (uintptr_t from = start, to; from < end; from = to) {
        to = shadow_next_boundary(from, SHADOW_PAGE, end);
        if (shadow_page_state(chunk, from) == PAGE_CLOSED)
            continue;
        open_bytes += to - from;
        if (open_bytes < MAPPING_UNIT)
            empty_cells(shadow_find(from), (to - from) / WORD);
        if (to - from == SHADOW_PAGE)
            set_page_state(chunk, from, PAGE_CLOSED);
    }
    if (open_bytes >= MAPPING_UNIT)
        os_zero((char *)&chunk->cells[start % CHUNK_SIZE / WORD],
                (end - start) / WORD * sizeof(shadow_cell));
}

void shadow_clear(uintptr_t start, size_t size)
{
    uintptr_t end = (start + size) / WORD * WORD;
    for (uintptr_t from = round_up(start, WORD), to; from < end; from = to) {
        to = shadow_next_boundary(from, CHUNK_SIZE, end);
        if (shadow_chunk_of(from))
            clear_in_chunk(shadow_chunk_of(from), from, to);
    }
}

static void scan_page(shadow_cell *cells, void (*visit)(uint32_t history))
{
    uint32_t last = 0;
    for (size_t index = 0; index < CELLS_PER_PAGE; index++) {
        uint32_t history = atomic_load_explicit(&cells[index], memory_order_relaxed);
        if (history != last)
            visit(last = history);
    }
}

size_t shadow_scan(void (*visit)(uint32_t history))
{
    size_t bytes = 0;
    struct chunk *chunk;
    LL_FOREACH(chunks, chunk) {
        bytes += sizeof chunk->pages;
        for (uintptr_t offset = 0; offset < CHUNK_SIZE; offset += SHADOW_PAGE) {
            if (shadow_page_state(chunk, offset) != PAGE_CLOSED) {
                scan_page(&chunk->cells[offset / WORD], visit);
                bytes += CELLS_PER_PAGE * sizeof(shadow_cell);
            }
        }
    }
    return bytes;
}
