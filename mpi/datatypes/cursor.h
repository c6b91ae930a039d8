/* A cursor goes through an endless array of a type in packed order, one leaf at a time. It keeps
 * the path from the type down to the leaf on a stack of its own, so a type may be nested to any
 * depth, and a step takes constant time on average. */
#pragma once

#include "mpi/datatypes/datatype.h"

/* The types that a cursor does not look inside. */
enum leaf_kind {
    LEAF_BASIC,
    LEAF_UNIFORM, /* made of one basic type, its unit */
    LEAF_STRIDED, /* dense, or one contiguous block repeated */
};

enum { CURSOR_INLINE_LEVELS = 8 };

struct cursor_level {
    const struct datatype *type;
    const struct type_block *block;
    char *element;
    size_t repeat, elements_left;
};

struct type_cursor {
    /* The leaf: an array of `size` packed bytes, of which `offset` are behind the cursor. */
    const struct datatype *type;
    char *base;
    size_t size, offset;

    enum leaf_kind kind;
    size_t depth;
    struct cursor_level *levels, inline_levels[CURSOR_INLINE_LEVELS];
};

/* At that offset of the packed form. In a type of size 0 there is nowhere to move. */
void cursor_open(struct type_cursor *cursor, enum leaf_kind kind, const struct datatype *type,
                 char *buffer, size_t offset);
void cursor_close(struct type_cursor *cursor);

void cursor_next_leaf(struct type_cursor *cursor);

/* The bytes left in the leaf, after moving on to the next if there are none. The caller adds those
 * that it takes to the offset. */
static inline size_t cursor_bytes_ahead(struct type_cursor *cursor)
{
    if (cursor->offset == cursor->size)
        cursor_next_leaf(cursor);
    return cursor->size - cursor->offset;
}
