/* The kinds of value that options take. Space around a number is ignored, so a value that came
 * from a file with CRLF line ends is as good as any. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Stores the value in *field and returns NULL, or returns what was expected instead. */
typedef const char *value_parser(const char *text, void *field);

value_parser parse_pe_count;       /* int */
value_parser parse_repeat_count;   /* int */
value_parser parse_size;           /* size_t, as the specification defines SHMEM_SYMMETRIC_SIZE */
value_parser parse_seconds;        /* double */
value_parser parse_seed;           /* uint64_t; FRESH_SEED or `on` picks one */
value_parser parse_switch;         /* bool */
value_parser parse_presence;       /* bool: true whatever the text */
value_parser parse_path;           /* const char *, the text itself */
value_parser parse_output_path;    /* the same, but `-` is standard output */
value_parser parse_output_pattern; /* the same, with %r and %% */
value_parser parse_suppressions;   /* const char *, the text itself */

/* Returns what follows the number, which has no minus sign, or NULL. */
const char *read_decimal(const char *text, long double *number);

bool is_blank(const char *text);

/* 0, no, off or false. */
bool says_off(const char *text);

#define FRESH_SEED "random"

/* Short enough to type. */
uint64_t fresh_seed(void);
