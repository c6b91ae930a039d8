#include "core/heap/heap.h"
#include "tests/support/harness.h"
#include "tests/support/sanitizers.h"

#define MIB ((size_t)1 << 20)
#define NO_ROOM SIZE_MAX

static const struct call allocation = {"allocate", NULL}, release = {"free", NULL};

static size_t aligned_block(struct heap *heap, size_t size, size_t alignment)
{
    size_t offset;
    return heap_allocate(heap, size, alignment, allocation, &offset) ? offset : NO_ROOM;
}

static size_t new_block(struct heap *heap, size_t size)
{
    return aligned_block(heap, size, 1);
}

static struct heap_block found_at(struct heap *heap, size_t offset)
{
    struct heap_block block;
    assert_true(heap_find(heap, offset, &block));
    return block;
}

TEST(the_capacity_fits_exactly_and_again_once_freed)
{
    for (int is_guarded = 0; is_guarded < 2; is_guarded++)
        for (size_t size = 16; size <= 16384; size *= 4) {
            static size_t offsets[1024];
            struct heap *heap = heap_create(16384, is_guarded);
            for (size_t index = 0; index < 16384 / size; index++)
                assert_true((offsets[index] = aligned_block(heap, size - 3, size)) != NO_ROOM);
            assert_true(new_block(heap, 1) == NO_ROOM);
            for (size_t index = 0; index < 16384 / size; index++)
                heap_free(heap, offsets[index * 7 % (16384 / size)], release);
            assert_int_equal(heap_bytes_in_use(heap), 0);
            assert_true(new_block(heap, 16384) != NO_ROOM);
            heap_destroy(heap);
        }
}

TEST(sizes_and_alignments_that_overflow_do_not_fit)
{
    for (int is_guarded = 0; is_guarded < 2; is_guarded++) {
        struct heap *heap = heap_create(MIB, is_guarded);
        size_t offset = new_block(heap, 1);
        for (size_t less = 0; less < 5000; less++) {
            assert_true(new_block(heap, SIZE_MAX - less) == NO_ROOM);
            assert_false(heap_resize(heap, offset, SIZE_MAX - less, allocation));
        }
        assert_true(aligned_block(heap, 1, (size_t)1 << 63) == NO_ROOM);
        heap_destroy(heap);
        heap = heap_create(0, is_guarded);
        assert_true(new_block(heap, 1) == NO_ROOM);
        heap_destroy(heap);
    }
}

TEST(a_freed_block_is_found_until_its_space_is_used)
{
    struct heap *heap = heap_create(MIB, false);
    size_t first = new_block(heap, 100), second = new_block(heap, 100);
    heap_free(heap, first, release);
    heap_free(heap, second, release);
    assert_int_equal(new_block(heap, 8), first);
    assert_false(found_at(heap, first + 15).is_freed);
    struct heap_block block = found_at(heap, second + 99);
    assert_true(block.is_freed && block.offset == second && block.size == 100);
    assert_string_equal(block.allocated_by.routine, "allocate");
    assert_string_equal(block.freed_by.routine, "free");
    assert_false(heap_find(heap, MIB / 2, &block));
    heap_destroy(heap);
}

TEST(a_guarded_heap_leaves_gaps_and_delays_reuse)
{
    struct heap *heap = heap_create(1024 * MIB, true);
    size_t first = new_block(heap, 16);
    assert_int_equal(found_at(heap, first + 200).offset, first);
    heap_free(heap, first, release);
    for (int round = 0; round < 1000; round++)
        heap_free(heap, new_block(heap, 16), release);
    assert_true(found_at(heap, first).is_freed);
    size_t large = new_block(heap, 500 * MIB);
    heap_free(heap, large, release);
    assert_true(new_block(heap, 500 * MIB) != large);
    heap_destroy(heap);
}

TEST(quarantine_gives_way_to_a_block_that_must_grow)
{
    struct heap *heap = heap_create(10 * MIB, true);
    size_t block = new_block(heap, 6 * MIB);
    heap_free(heap, new_block(heap, MIB), release);
    assert_true(heap_resize(heap, block, 10 * MIB, allocation));
    heap_destroy(heap);
}

TEST(very_many_aligned_blocks_pack_tightly)
{
    struct heap *heap = heap_create(64 * MIB, false);
    for (size_t index = 0; index < HUGE_COUNT; index++)
        assert_int_equal(aligned_block(heap, 16, 64), index * 64);
    for (size_t index = 0; index < HUGE_COUNT; index++)
        heap_free(heap, index * 7 % HUGE_COUNT * 64, release);
    assert_int_equal(new_block(heap, 64 * MIB), 0);
    heap_destroy(heap);
}

/* Each round leaves a freed block where no later one goes. */
TEST(the_records_of_freed_blocks_are_bounded)
{
    struct heap *heap = heap_create(1024 * MIB, false);
    size_t oldest = 0, newest = 0;
    for (size_t size = 16 * MIB; size > 11 * MIB; size -= 16) {
        size_t spacer = new_block(heap, size);
        newest = new_block(heap, 16);
        oldest = oldest ? oldest : newest;
        heap_free(heap, newest, release);
        heap_free(heap, spacer, release);
    }
    struct heap_block block;
    assert_false(heap_find(heap, oldest, &block));
    assert_true(found_at(heap, newest).is_freed);
    heap_destroy(heap);
}

/* The model: which granules are in use, and the live blocks. */
enum { CAPACITY = 16384, GRANULES = 16 * CAPACITY / HEAP_GRANULE, SLOTS = 40 };

struct model {
    struct heap *heap;
    bool is_guarded, is_used[GRANULES];
    size_t bytes;
    struct heap_block blocks[SLOTS];
};

static size_t padded(size_t size)
{
    return (size + HEAP_GRANULE - 1) / HEAP_GRANULE * HEAP_GRANULE;
}

static void mark(struct model *model, struct heap_block block, bool is_used)
{
    size_t gap = model->is_guarded ? HEAP_GRANULE : 0;
    assert_true(block.offset + block.size + gap <= heap_span(CAPACITY, model->is_guarded));
    for (size_t at = block.offset; at < block.offset + padded(block.size) + gap;
         at += HEAP_GRANULE) {
        assert_true(model->is_used[at / HEAP_GRANULE] != is_used);
        model->is_used[at / HEAP_GRANULE] = is_used;
    }
    model->bytes += is_used ? padded(block.size) : -padded(block.size);
}

static bool is_vacant(const struct model *model, size_t offset, size_t size)
{
    for (size_t at = offset; at < offset + size; at += HEAP_GRANULE)
        if (at >= CAPACITY || model->is_used[at / HEAP_GRANULE])
            return false;
    return true;
}

static bool should_fit(const struct model *model, size_t size, size_t alignment)
{
    if (model->is_guarded)
        return model->bytes + padded(size) <= CAPACITY;
    for (size_t offset = 0; offset < CAPACITY; offset += padded(alignment))
        if (is_vacant(model, offset, size))
            return true;
    return false;
}

static void take_random_step(struct model *model, uint64_t *seed)
{
    struct heap_block *block = &model->blocks[random_below(seed, SLOTS)];
    size_t size = 1 + random_below(seed, random_below(seed, 3) ? 300 : 4000);
    if (!block->size) {
        size_t alignment = (size_t)1 << random_below(seed, 10);
        bool fits = heap_allocate(model->heap, size, alignment, allocation, &block->offset);
        assert_int_equal(fits, should_fit(model, size, alignment));
        if (!fits)
            return;
        assert_int_equal(block->offset % padded(alignment), 0);
        block->size = size;
        mark(model, *block, true);
        return;
    }
    struct heap_block found =
        found_at(model->heap, block->offset + random_below(seed, block->size));
    assert_true(found.offset == block->offset && found.size == block->size && !found.is_freed);
    mark(model, *block, false);
    if (random_below(seed, 3)) {
        heap_free(model->heap, block->offset, release);
        assert_true(found_at(model->heap, block->offset).is_freed);
        block->size = 0;
    } else {
        bool is_resized = heap_resize(model->heap, block->offset, size, allocation);
        if (!model->is_guarded)
            assert_int_equal(is_resized, is_vacant(model, block->offset, size));
        block->size = is_resized ? size : block->size;
        mark(model, *block, true);
    }
}

TEST(random_use_agrees_with_a_model)
{
    for (uint64_t run = 0; run < 6; run++) {
        uint64_t seed = run;
        struct model model = {.heap = heap_create(CAPACITY, run % 2), .is_guarded = run % 2};
        for (int step = 0; step < 4000; step++) {
            take_random_step(&model, &seed);
            assert_int_equal(heap_bytes_in_use(model.heap), model.bytes);
        }
        heap_destroy(model.heap);
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(the_capacity_fits_exactly_and_again_once_freed),
        CASE(sizes_and_alignments_that_overflow_do_not_fit),
        CASE(a_freed_block_is_found_until_its_space_is_used),
        CASE(a_guarded_heap_leaves_gaps_and_delays_reuse),
        CASE(quarantine_gives_way_to_a_block_that_must_grow),
        CASE(very_many_aligned_blocks_pack_tightly),
        CASE(the_records_of_freed_blocks_are_bounded),
        CASE(random_use_agrees_with_a_model),
    };
    return RUN_CASES(cases);
}
