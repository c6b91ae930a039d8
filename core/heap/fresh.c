#include "core/heap/fresh.h"

#include "core/job/job.h"

#include <string.h>
#include <sys/param.h>

enum { MOST_FILLED_PER_PE = 1 << 20, MOST_FILLED_IN_ALL = 16 << 20 };

static void fill(char *start, size_t size)
{
    static const uint64_t word = FRESH_WORD;
    for (size_t done; size; start += done, size -= done) {
        size_t byte = (uintptr_t)start % sizeof word;
        done = MIN(size, sizeof word - byte);
        if (done == sizeof word)
            memcpy(start, &word, sizeof word);
        else
            memcpy(start, (const char *)&word + byte, done);
    }
}

void fresh_fill(void *start, size_t size)
{
    if (!start || (!job.options.check && !job.options.chaos))
        return;
    size_t end_size = MIN(MOST_FILLED_PER_PE, MOST_FILLED_IN_ALL / (size_t)job.npes) / 2;
    if (size <= 2 * end_size) {
        fill(start, size);
    } else {
        fill(start, end_size);
        fill((char *)start + size - end_size, end_size);
    }
}
