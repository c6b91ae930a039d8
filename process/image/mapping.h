/* Maps an object's file again, as the loader mapped the original. */
#pragma once

#include "process/image/objects.h"

size_t mapping_alignment(const struct elf_object *object);

/* How many of the process's mappings each copy takes. */
long mapping_count(const struct elf_object *object);

/* The file's absolute path, to be freed. */
char *mapping_path(const struct elf_object *object);

/* Zeroed memory that costs nothing until it is touched: the copies' .bss, once their other
 * segments are mapped over it. The path is NULL for the process's own executable. On
 * failure both name the limit, and return NULL or false. */
char *mapping_reserve(const struct elf_object *object, size_t size);
bool mapping_repeat(const struct elf_object *object, const char *path, char *first_base,
                    size_t stride, size_t count);

/* Zeroes the start of .bss, which shares a page with the end of .data. */
void mapping_clear_tail(const struct elf_object *object, char *base);
