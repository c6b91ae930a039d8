#include "core/output/pe_list.h"

#include <stdlib.h>

enum { MOST_RANGES = 8 };

static int ascending(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static size_t sort_and_drop_repeats(int *pes, size_t count)
{
    qsort(pes, count, sizeof *pes, ascending);
    size_t distinct = 0;
    for (size_t index = 0; index < count; index++)
        if (!distinct || pes[index] != pes[distinct - 1])
            pes[distinct++] = pes[index];
    return distinct;
}

void print_pe_list(FILE *out, int *pes, size_t count)
{
    count = sort_and_drop_repeats(pes, count);
    fputs(count == 1 ? "PE " : "PEs ", out);
    size_t first = 0;
    for (int ranges = 0; first < count && ranges < MOST_RANGES; ranges++) {
        size_t last = first;
        while (last + 1 < count && pes[last + 1] == pes[last] + 1)
            last++;
        fprintf(out, "%s%d", ranges ? ", " : "", pes[first]);
        if (last > first)
            fprintf(out, "-%d", pes[last]);
        first = last + 1;
    }
    if (first < count)
        fprintf(out, " and %zu more", count - first);
}
