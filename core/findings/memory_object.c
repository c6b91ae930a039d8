#include "core/findings/memory_object.h"

#include "core/heap/heap.h"
#include "core/heap/partition.h"
#include "core/heap/private_blocks.h"
#include "core/job/memo.h"
#include "core/memory.h"
#include "core/symbols/symbols.h"
#include "core/system/address_sanitizer.h"
#include "core/system/os.h"

#include <string.h>

enum { SET_BITS = 6, WAYS = 4 };

/* A stretch of memory that is slow to look up, and what it was to a call. */
struct sighting {
    const void *return_address;
    uintptr_t start, end;
    const struct variable *variable; /* NULL if it is unknown */
    uintptr_t depth;
};

struct buffer_memo {
    struct sighting sightings[1 << SET_BITS][WAYS];
    uint64_t questions[1 << SET_BITS][WAYS];
};

static struct buffer_memo *own_memo(void)
{
    return thread_memo(MEMO_BUFFERS, sizeof(struct buffer_memo));
}

static size_t set_of(uint64_t key)
{
    return key * 0x9e3779b97f4a7c15 >> (64 - SET_BITS);
}

bool buffer_question_is_new(struct call call, const char *role, const void *subject)
{
    uint64_t key = (uintptr_t)call.return_address * 31 + (uintptr_t)role * 7 + (uintptr_t)subject;
    uint64_t *set = own_memo()->questions[set_of(key)];
    for (size_t way = 0; way < WAYS; way++)
        if (set[way] == key)
            return false;
    memmove(set + 1, set, (WAYS - 1) * sizeof *set);
    set[0] = key;
    return true;
}

/* An optimizer gives a variable's slot to others, nameless ones too, until its first use. */
static bool owns_slot(const struct local *local)
{
    return !local->is_only_value && (!local->may_share_slot || local->is_named);
}

/* Narrows the sighting to the one variable that holds the address, or to the gap that does. */
static void search_frame(const struct stack_frame *frame, uintptr_t address, struct sighting *seen)
{
    size_t count, holders = 0;
    const struct local *locals = symbols_locals_of(frame, &count), *holder = NULL;
    seen->start = frame->bottom;
    seen->end = frame->bases[FRAME_TOP];
    for (const struct local *local = locals; local < locals + count; local++) {
        uintptr_t start;
        size_t size = local_extent(local, frame, &start), end = start + size;
        if (!size || !owns_slot(local))
            continue;
        if (end <= address) {
            seen->start = end > seen->start ? end : seen->start;
        } else if (start > address) {
            seen->end = start < seen->end ? start : seen->end;
        } else {
            holder = local;
            holders++;
        }
    }
    if (holders == 1) {
        seen->variable = &holder->variable;
        size_t size = local_extent(holder, frame, &seen->start);
        seen->end = seen->start + size;
    }
}

/* False if no frame holds the address. */
static NOINLINE bool search_stack(const void *address, struct sighting *seen)
{
    struct stack_frame frame;
    seen->variable = NULL;
    seen->start = (uintptr_t)address;
    seen->end = (uintptr_t)this_thread->stack + this_thread->stack_size;
    /* The sanitizer moves variables, and watches their ends itself. */
    if (address_sanitizer_is_loaded() || !symbols_frame_holding(address, &frame))
        return false;
    search_frame(&frame, (uintptr_t)address, seen);
    return true;
}

/* A call that passes other memory, as from mmap, is taken to do so always. */
static NOINLINE void search_files(const void *address, struct sighting *seen)
{
    size_t byte;
    seen->variable = symbols_variable_of(address, &byte);
    seen->start = seen->variable ? (uintptr_t)address - byte : 0;
    seen->end = seen->variable ? seen->start + seen->variable->size : UINTPTR_MAX;
}

/* glibc keeps a thread's thread-local variables above its first frame. */
static void search(const void *address, bool is_on_stack, struct sighting *seen)
{
    size_t byte;
    if (!is_on_stack || (!search_stack(address, seen) && symbols_variable_of(address, &byte)))
        search_files(address, seen);
}

static ALWAYS_INLINE struct memory_object sight(const void *address, struct call call,
                                                bool is_on_stack, bool may_recall)
{
    struct sighting *set = own_memo()->sightings[set_of((uintptr_t)call.return_address)];
    struct sighting *seen = set;
    uintptr_t depth = is_on_stack ? (uintptr_t)__builtin_frame_address(0) : 0;
    while (seen < set + WAYS &&
           (seen->return_address != call.return_address || seen->depth != depth ||
            (uintptr_t)address - seen->start >= seen->end - seen->start))
        seen++;
    struct sighting fresh;
    if (!may_recall) {
        search(address, is_on_stack, seen = &fresh);
    } else if (seen == set + WAYS) {
        memmove(set + 1, set, (WAYS - 1) * sizeof *set);
        *(seen = set) = (struct sighting){call.return_address, .depth = depth};
        search(address, is_on_stack, seen);
    }
    return (struct memory_object){!seen->variable ? MEMORY_UNKNOWN
                                  : is_on_stack   ? MEMORY_LOCAL
                                                  : MEMORY_GLOBAL,
                                  (const char *)seen->start, seen->end - seen->start,
                                  seen->variable};
}

static struct memory_object off_stack(const void *address, struct call call, bool may_recall)
{
    struct heap_block symmetric;
    size_t offset = (uintptr_t)address - (uintptr_t)this_pe->heap;
    if (offset < partitions.reach) {
        if (!partitions.allocator || !heap_find(partitions.allocator, offset, &symmetric))
            return (struct memory_object){0};
        return (struct memory_object){symmetric.is_freed ? MEMORY_FREED_BLOCK
                                                         : MEMORY_SYMMETRIC_BLOCK,
                                      this_pe->heap + symmetric.offset, symmetric.size, NULL};
    }
    if (this_pe->image && symmetric_room(address, ACCESS_READ)) {
        const struct variable *global = symbols_variable_at(
            this_pe->executable, (uintptr_t)address - (uintptr_t)this_pe->image);
        return global ? (struct memory_object){MEMORY_GLOBAL, this_pe->image + global->offset,
                                               global->size, global}
                      : (struct memory_object){0};
    }
    struct private_block block;
    return private_block_find(address, &block)
               ? (struct memory_object){MEMORY_PRIVATE_BLOCK, block.start, block.size, NULL}
               : sight(address, call, false, may_recall);
}

static bool is_on_own_stack(const void *address)
{
    return (uintptr_t)address - (uintptr_t)this_thread->stack < this_thread->stack_size;
}

struct memory_object memory_object_at(const void *address, struct call call)
{
    return is_on_own_stack(address) ? sight(address, call, true, true)
                                    : off_stack(address, call, true);
}

struct memory_object memory_object_afresh(const void *address, struct call call)
{
    return is_on_own_stack(address) ? sight(address, call, true, false)
                                    : off_stack(address, call, false);
}

/* A second pointer of another type shows that the memory serves more than one. */
const struct variable *pointer_passed_to(struct call call, const void *value)
{
    struct stack_frame frame;
    if (address_sanitizer_is_loaded() || !symbols_frame_of_call(call.return_address, &frame))
        return NULL;
    size_t count;
    const struct local *locals = symbols_locals_of(&frame, &count);
    const struct variable *passed = NULL;
    const struct c_type *pointee = NULL;
    for (const struct local *local = locals; local < locals + count; local++) {
        const struct c_type *type =
            local->variable.size == sizeof value ? symbols_type_of(&local->variable) : NULL;
        if (!type || type->kind != C_POINTER)
            continue;
        uintptr_t held = local_address(local, &frame);
        if (!local->is_in_register && !is_on_own_stack((const void *)held))
            continue;
        if (!local->is_in_register)
            memcpy(&held, (const void *)held, sizeof held);
        if (held != (uintptr_t)value)
            continue;
        if (pointee && pointee != type->element)
            return NULL;
        pointee = type->element;
        passed = local->is_named ? &local->variable : passed;
    }
    return passed;
}

bool finding_suspect_ampersand(struct finding *finding, const struct memory_object *object)
{
    const struct c_type *type = object->variable ? symbols_type_of(object->variable) : NULL;
    if (!type || type->kind != C_POINTER)
        return false;
    const char *name = object->variable->name;
    finding_help(finding, "%s is a pointer: pass %s, not &%s", name, name, name);
    return true;
}

/* A write would damage frames, or the allocator that all PEs share. */
static bool may_go_on(const struct buffer_use *use)
{
    return !use->writes && os_is_mapped(use->start + use->length - 1);
}

struct finding *overrun_finding(const struct buffer_use *use, const struct memory_object *object)
{
    struct call call = use->call;
    bool is_freed = object->kind == MEMORY_FREED_BLOCK;
    enum finding_kind kind = is_freed ? FINDING_USE_AFTER_FREE : FINDING_OUT_OF_BOUNDS;
    if (!use->writes && finding_is_repeat(kind, call))
        return NULL;
    struct finding *finding =
        finding_new(kind, "the %s of %s %s%s", use->role, call.routine,
                    is_freed ? "is in a block that was freed" : "runs past the end of ",
                    is_freed           ? ""
                    : object->variable ? object->variable->name
                                       : "its heap block");
    finding_site(finding, this_pe->number, call);
    finding_address(finding, use->start);
    const struct variable *pointer = object->variable ? NULL : pointer_passed_to(call, use->start);
    if (pointer)
        finding_detail(finding, "the call has it from the pointer %s", pointer->name);
    if (is_freed) {
        finding_help(finding, "free a block after its last use");
        return finding;
    }
    size_t offset = (size_t)(use->start - object->start);
    finding_detail(finding, "the call needs %zu bytes from there, and there is room for %zu",
                   use->length, offset < object->size ? object->size - offset : 0);
    finding_suspect_ampersand(finding, object);
    return finding;
}

void overrun_raise(struct finding *finding, const struct buffer_use *use)
{
    (may_go_on(use) ? finding_report : finding_stop_unless_suppressed)(finding);
}
