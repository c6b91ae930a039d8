/* Commands printed so that a shell reads back the same words. */
#pragma once

#include <stdio.h>

/* Quoted only if it needs to be. */
void print_shell_word(FILE *out, const char *word);

/* Words up to a NULL, apart by spaces, with no newline. */
void print_shell_words(FILE *out, char *const *words);
