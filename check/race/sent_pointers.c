#include "check/race/sent_pointers.h"

#include "check/race/checked_thread.h"
#include "check/race/memory/exposure.h"
#include "check/race/memory/shadow.h"
#include "check/race/order/direct_access.h"
#include "core/findings/finding.h"
#include "core/findings/finding_stream.h"
#include "core/heap/private_blocks.h"
#include "core/memory.h"
#include "core/symbols/symbols.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Structures with pointers come first in a buffer, if at all. Outside a block from malloc, an
 * access is put down to a pointer only this near to it. */
enum { WORDS_SEARCHED = 128, REACH = 4096 };
enum { CHUNK_BUCKETS = 4096, SEVERAL_PES = -1 };

struct pointee {
    const char *start;
    size_t size;
    int owner, sender;
    struct call sent_by;
};

_Atomic bool has_sent_pointers;

/* The tree of pointees needs the detector's lock. */
static void *pointees;
/* By chunk of addresses: 1 + the PE that owns the pointees there, or 0 for none. */
static _Atomic int owners[CHUNK_BUCKETS];
static struct main_stack {
    _Atomic uintptr_t start;
    _Atomic size_t size;
} * stacks;

void sent_pointers_open(void)
{
    stacks = allocate((size_t)job.npes, sizeof *stacks);
}

void sent_pointers_close(void)
{
    tdestroy(pointees, free);
    pointees = NULL;
    has_sent_pointers = false;
    for (size_t bucket = 0; bucket < CHUNK_BUCKETS; bucket++)
        owners[bucket] = 0;
    free(stacks);
}

/* Those that overlap are equal. */
static int compare_pointees(const void *left, const void *right)
{
    const struct pointee *one = left, *other = right;
    uintptr_t mine = (uintptr_t)one->start, theirs = (uintptr_t)other->start;
    return (mine >= theirs + other->size) - (theirs >= mine + one->size);
}

static bool is_on_stack_of(int pe, const char *address)
{
    return (uintptr_t)address - stacks[pe].start < stacks[pe].size && !job.pes[pe].has_exited;
}

static bool is_symmetric_on(int pe, const char *address)
{
    struct place place = place_of(address);
    return place.area != PLACE_NOWHERE && place.pe == pe;
}

static void remember(struct pointee pointee)
{
    struct pointee *copy = allocate(1, sizeof *copy), **node;
    *copy = pointee;
    detector_lock();
    while ((node = tsearch(copy, &pointees, compare_pointees)) && *node != copy) {
        struct pointee *old = *node;
        tdelete(old, &pointees, compare_pointees);
        free(old);
    }
    if (!node)
        free(copy);
    uintptr_t start = (uintptr_t)pointee.start;
    for (uintptr_t chunk = start / CHUNK_SIZE; chunk <= (start + pointee.size - 1) / CHUNK_SIZE;
         chunk++) {
        _Atomic int *owner = &owners[chunk % CHUNK_BUCKETS];
        *owner = !*owner || *owner == 1 + pointee.owner ? 1 + pointee.owner : SEVERAL_PES;
    }
    has_sent_pointers = true;
    detector_unlock();
}

struct search {
    struct call call;
    int owner;
    size_t words_left;
};

static void consider(const struct search *search, const char *value)
{
    struct private_block block = {.start = value, .size = REACH};
    if (is_on_stack_of(search->owner, value) ||
        private_block_find_on(search->owner, value, &block) ||
        is_symmetric_on(search->owner, value))
        remember((struct pointee){block.start, block.size, search->owner, this_pe->number,
                                  search->call});
}

static void search_region(struct region region, void *context)
{
    struct search *search = context;
    for (size_t block = 0; region.block_size >= WORD && block < region.blocks && search->words_left;
         block++) {
        const char *start = region.start + (ptrdiff_t)block * region.stride;
        for (size_t at = -(uintptr_t)start % WORD;
             at + WORD <= region.block_size && search->words_left; at += WORD) {
            uintptr_t word;
            memcpy(&word, start + at, sizeof word);
            search->words_left--;
            if (word > UINT32_MAX && !(word >> ADDRESS_BITS))
                consider(search, (const char *)word);
        }
    }
}

void sent_pointers_note(const struct op *op)
{
    struct search search = {op->call, this_pe->number, WORDS_SEARCHED};
    if (op->kind == OP_THREAD_START && op->thread->is_main) {
        stacks[this_pe->number].start = (uintptr_t)op->thread->stack;
        stacks[this_pe->number].size = op->thread->stack_size;
    } else if (op->kind == OP_PUT) {
        buffer_walk(&op->transfer.local, search_region, &search);
    } else if (op->kind == OP_GET && op->peer >= 0) {
        search.owner = op->peer;
        buffer_walk(&op->transfer.remote, search_region, &search);
    } else if (op->kind == OP_SEND) {
        buffer_walk(&op->message.buffer, search_region, &search);
    } else if (op->kind == OP_COLLECTIVE && op->collective.combiner == COMBINE_NONE) {
        buffer_walk(&op->collective.source, search_region, &search);
    }
}

/* What the address is to its owner now. NULL if it has changed hands, or may rightly be reached. */
static char *describe(const char *address, int owner)
{
    struct private_block block;
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    if (is_on_stack_of(owner, address)) {
        fputs("a local variable", out);
    } else if (is_symmetric_on(owner, address)) {
        if (!direct_access.has_pointers)
            symbols_print_object(out, address);
    } else if (!private_block_find(address, &block) &&
               private_block_find_on(owner, address, &block)) {
        fprintf(out, "byte %td of the block from ", address - block.start);
        symbols_print_line(out, block.allocated_at);
    }
    char *text = text_end(&stream);
    if (*text)
        return text;
    free(text);
    return NULL;
}

static COLD void report(const struct pointee *pointee, const char *address, struct call call)
{
    char *object = describe(address, pointee->owner);
    if (object && !finding_is_repeat(FINDING_FOREIGN_POINTER, call)) {
        struct finding *finding = finding_new(
            FINDING_FOREIGN_POINTER, "%s follows a pointer into the memory of PE %d, to %s",
            call.routine, pointee->owner, object);
        finding_site(finding, this_pe->number, call);
        finding_site_noted(finding, pointee->sender, pointee->sent_by, "%s carries the pointer",
                           pointee->sent_by.routine);
        finding_detail(finding, "that works only here, where all PEs share one address space");
        finding_help(finding, "send the data that it points to, or an offset; set a received "
                              "structure's pointers anew");
        finding_report(finding);
    }
    free(object);
}

void judge_against_sent_pointers(const char *address, struct call call)
{
    int owner = owners[(uintptr_t)address / CHUNK_SIZE % CHUNK_BUCKETS];
    if (!owner || owner == 1 + this_pe->number ||
        (uintptr_t)address - (uintptr_t)this_thread->stack < this_thread->stack_size)
        return;
    detector_lock();
    struct pointee **node =
        tfind(&(struct pointee){.start = address, .size = 1}, &pointees, compare_pointees);
    bool is_foreign = node && (*node)->owner != this_pe->number && !exposure_is_shared(address);
    struct pointee pointee = is_foreign ? **node : (struct pointee){0};
    detector_unlock();
    if (is_foreign)
        report(&pointee, address, call);
}
