/* PEs by their numbers, as messages give them. */
#pragma once

#include <stddef.h>
#include <stdio.h>

/* "PE 3" or "PEs 0-3, 6". Sorts the numbers, which may repeat, and cuts a long list short. */
void print_pe_list(FILE *out, int *pes, size_t count);
