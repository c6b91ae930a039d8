/* The variable or block that holds a buffer of the calling PE, wherever that is. An object is given
 * only where it is certain, so a buffer that leaves one is a mistake. */
#pragma once

#include "core/findings/finding.h"
#include "core/symbols/debug_info.h"

struct memory_object {
    enum {
        MEMORY_UNKNOWN,
        MEMORY_LOCAL,
        MEMORY_GLOBAL,
        MEMORY_PRIVATE_BLOCK,
        MEMORY_SYMMETRIC_BLOCK,
        MEMORY_FREED_BLOCK, /* of the symmetric heap */
    } kind;
    const char *start;
    size_t size;
    const struct variable *variable; /* NULL for a block */
};

/* For a call that is under way on this thread. Finding a local variable takes microseconds, so the
 * answer may be the one that the same call got before, at the same depth of the stack. */
struct memory_object memory_object_at(const void *address, struct call call);

/* The same with no such risk. A finding must rest on this one. */
struct memory_object memory_object_afresh(const void *address, struct call call);

static inline bool memory_object_holds(const struct memory_object *object, const void *start,
                                       size_t length)
{
    size_t offset = (uintptr_t)start - (uintptr_t)object->start;
    return object->kind == MEMORY_UNKNOWN ||
           (object->kind != MEMORY_FREED_BLOCK && offset <= object->size &&
            length <= object->size - offset);
}

/* Whether this thread has not lately asked with these three. It spares a loop a slow look. */
bool buffer_question_is_new(struct call call, const char *role, const void *subject);

/* The pointer variable that the call's statement names and that has this value, or NULL. */
const struct variable *pointer_passed_to(struct call call, const void *value);

/* One of a call's buffers, from its lowest byte to its highest. */
struct buffer_use {
    struct call call;
    const char *role, *start;
    size_t length;
    bool writes;
};

/* For a buffer that its object does not hold; NULL if that was reported before. The caller adds
 * what the call asked for and the help, unless the finding has one, and raises it with the second.
 */
struct finding *overrun_finding(const struct buffer_use *use, const struct memory_object *object);
void overrun_raise(struct finding *finding, const struct buffer_use *use);

/* If the object is a pointer variable, gives the finding the help for `&pointer`, and says so. */
bool finding_suspect_ampersand(struct finding *finding, const struct memory_object *object);
