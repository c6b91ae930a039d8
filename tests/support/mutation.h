/* For tests that damage a sound input at random. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define PICK(choices, seed) (choices)[random_below(seed, COUNT_OF(choices))]

/* The usual number, times the variable FUZZ_FACTOR. Each round is seeded with its number. */
uint64_t fuzz_rounds(uint64_t usual);

/* Changes a bit, a byte, or a field to a value at an edge. */
void mutate(void *bytes, size_t size, uint64_t *seed);

/* Drops, replaces or inserts a character, mostly a likely one. The text must have room to grow. */
void mistype(char *text, const char *likely, uint64_t *seed);

/* To be freed. */
void *read_whole_file(const char *path, size_t *size);
/* An executable one, in the scratch folder. */
void write_scratch_file(const char *name, const void *bytes, size_t size);
