#include "mpi/datatypes/cursor.h"

#include "core/memory.h"

#include <stdlib.h>

static bool is_leaf(enum leaf_kind kind, const struct datatype *type)
{
    if (kind == LEAF_STRIDED)
        return type->is_dense ||
               (type->block_count == 1 && is_contiguous(type->blocks->type, type->blocks->count));
    return kind == LEAF_UNIFORM ? has_one_basic_type(type) : !type->block_count;
}

static char *block_start(const struct cursor_level *level)
{
    return displaced(displaced(level->element, (MPI_Aint)level->repeat * level->type->stride),
                     level->block->displacement);
}

/* Moves a level from the start of its array to an offset, and returns the offset in that block. */
static size_t seek(struct cursor_level *level, size_t offset)
{
    const struct datatype *type = level->type;
    size_t repeat_size = type->size / type->repeats, skipped = offset / type->size;
    level->element = displaced(level->element, (MPI_Aint)skipped * type->bounds.extent);
    level->elements_left -= skipped;
    level->repeat = offset % type->size / repeat_size;
    level->block = block_at(type, offset % repeat_size);
    return offset % repeat_size - level->block->offset;
}

static ALWAYS_INLINE void descend(struct type_cursor *cursor, const struct datatype *type,
                                  char *base, size_t count, size_t offset)
{
    while (!is_leaf(cursor->kind, type)) {
        struct cursor_level *level = &cursor->levels[cursor->depth++];
        *level = (struct cursor_level){type, type->blocks, base, .elements_left = count};
        if (offset)
            offset = seek(level, offset);
        type = level->block->type;
        base = block_start(level);
        count = level->block->count;
    }
    cursor->type = type;
    cursor->base = base;
    cursor->size = count * type->size;
    cursor->offset = offset;
}

void cursor_open(struct type_cursor *cursor, enum leaf_kind kind, const struct datatype *type,
                 char *buffer, size_t offset)
{
    bool is_shallow = type->depth <= CURSOR_INLINE_LEVELS || is_leaf(kind, type);
    cursor->kind = kind;
    cursor->depth = 0;
    cursor->levels =
        is_shallow ? cursor->inline_levels : reallocate(NULL, type->depth, sizeof *cursor->levels);
    descend(cursor, type, buffer, type->size ? SIZE_MAX / type->size : 0, offset);
}

void cursor_close(struct type_cursor *cursor)
{
    if (cursor->levels != cursor->inline_levels)
        free(cursor->levels);
}

/* False at the end of the level's array. */
static bool next_block(struct cursor_level *level)
{
    const struct datatype *type = level->type;
    if (++level->block < type->blocks + type->block_count)
        return true;
    level->block = type->blocks;
    if (++level->repeat < type->repeats)
        return true;
    level->repeat = 0;
    level->element = displaced(level->element, type->bounds.extent);
    return --level->elements_left;
}

void cursor_next_leaf(struct type_cursor *cursor)
{
    struct cursor_level *level = &cursor->levels[cursor->depth - 1];
    for (; !next_block(level); level--)
        cursor->depth--;
    descend(cursor, level->block->type, block_start(level), level->block->count, 0);
}
