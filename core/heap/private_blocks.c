/* A search tree for each PE. Most blocks are freed soon, so the latest few wait outside it. */
#include "core/heap/private_blocks.h"

#include "core/job/job.h"
#include "core/memory.h"

#include <search.h>
#include <stdlib.h>
#include <unistd.h>

enum { LATEST = 8 };

static struct pe_blocks {
    CACHE_ALIGNED pthread_mutex_t lock;
    void *tree;
    unsigned next;
    struct private_block latest[LATEST];
} * all_blocks;

static pid_t owner;

void private_blocks_open(void)
{
    owner = getpid();
    all_blocks = allocate_aligned((size_t)job.npes, sizeof *all_blocks);
    for (int pe = 0; pe < job.npes; pe++)
        pthread_mutex_init(&all_blocks[pe].lock, NULL);
}

static struct pe_blocks *lock_blocks_of(int pe)
{
    if (!all_blocks || !this_thread)
        return NULL;
    struct pe_blocks *blocks = &all_blocks[pe];
    if (pthread_mutex_trylock(&blocks->lock) == 0)
        return blocks;
    /* In the child of a fork, a thread that is gone may hold it. */
    if (getpid() != owner)
        return NULL;
    pthread_mutex_lock(&blocks->lock);
    return blocks;
}

/* Blocks that overlap are equal. */
static int compare_blocks(const void *left, const void *right)
{
    const struct private_block *one = left, *other = right;
    uintptr_t mine = (uintptr_t)one->start, theirs = (uintptr_t)other->start;
    return (mine >= theirs + other->size) - (theirs >= mine + one->size);
}

static void drop_from_tree(struct pe_blocks *blocks, struct private_block *block)
{
    tdelete(block, &blocks->tree, compare_blocks);
    free(block);
}

/* A block that is in the way was freed unseen. With no memory to spare, this one stays unknown. */
static void add_to_tree(struct pe_blocks *blocks, struct private_block block)
{
    struct private_block *copy = malloc(sizeof *copy), **node;
    if (!copy)
        return;
    *copy = block;
    while ((node = tsearch(copy, &blocks->tree, compare_blocks)) && *node != copy)
        drop_from_tree(blocks, *node);
    if (!node)
        free(copy);
}

void *private_block_add(void *start, size_t size, const void *allocated_at)
{
    struct pe_blocks *blocks = start && size ? lock_blocks_of(this_pe->number) : NULL;
    if (!blocks)
        return start;
    struct private_block block = {start, size, allocated_at}, *slot = NULL;
    for (struct private_block *other = blocks->latest; other < blocks->latest + LATEST; other++) {
        if (!other->start || compare_blocks(other, &block) == 0) {
            *other = (struct private_block){0};
            slot = other;
        }
    }
    if (!slot) {
        slot = &blocks->latest[blocks->next++ % LATEST];
        add_to_tree(blocks, *slot);
    }
    *slot = block;
    pthread_mutex_unlock(&blocks->lock);
    return start;
}

static bool look_up(int pe, const void *address, struct private_block *found, bool removes)
{
    struct pe_blocks *blocks = address ? lock_blocks_of(pe) : NULL;
    if (!blocks)
        return false;
    struct private_block wanted = {address, 1, NULL}, *block = blocks->latest;
    while (block < blocks->latest + LATEST && compare_blocks(block, &wanted) != 0)
        block++;
    bool is_latest = block < blocks->latest + LATEST;
    if (!is_latest) {
        struct private_block **node = tfind(&wanted, &blocks->tree, compare_blocks);
        block = node ? *node : NULL;
    }
    bool is_found = block;
    if (is_found)
        *found = *block;
    if (removes && is_latest)
        *block = (struct private_block){0};
    else if (removes && is_found)
        drop_from_tree(blocks, block);
    pthread_mutex_unlock(&blocks->lock);
    return is_found;
}

struct private_block private_block_remove(const void *start)
{
    struct private_block block = {0};
    look_up(this_pe->number, start, &block, true);
    return block;
}

bool private_block_find(const void *address, struct private_block *found)
{
    return look_up(this_pe->number, address, found, false);
}

void private_block_attribute(const void *start, const void *allocated_at)
{
    struct private_block block = private_block_remove(start);
    private_block_add((void *)block.start, block.size, allocated_at);
}

bool private_block_find_on(int pe, const void *address, struct private_block *found)
{
    return look_up(pe, address, found, false);
}

struct visiting {
    region_visitor *visit;
    void *context;
};

static void visit_node(const void *node, VISIT order, void *argument)
{
    const struct private_block *block = *(struct private_block *const *)node;
    const struct visiting *visiting = argument;
    if (order == postorder || order == leaf)
        visiting->visit(region_of(block->start, 1, block->size), visiting->context);
}

void private_blocks_visit(region_visitor *visit, void *context)
{
    struct pe_blocks *blocks = lock_blocks_of(this_pe->number);
    if (!blocks)
        return;
    for (const struct private_block *block = blocks->latest; block < blocks->latest + LATEST;
         block++)
        if (block->start)
            visit(region_of(block->start, 1, block->size), context);
    twalk_r(blocks->tree, visit_node, &(struct visiting){visit, context});
    pthread_mutex_unlock(&blocks->lock);
}
