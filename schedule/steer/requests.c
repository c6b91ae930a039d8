#include "schedule/steer/requests.h"

#include "core/job/job.h"

/* Requests are numbered in sequence. */
static ARRAY_OF(struct request_state) * by_pe;

void requests_open(void)
{
    by_pe = allocate((size_t)job.npes, sizeof *by_pe);
}

struct request_state *request_state(int pe, uint64_t request)
{
    while (by_pe[pe].count < request)
        APPEND(by_pe[pe], (struct request_state){0});
    return request ? &by_pe[pe].items[request - 1] : NULL;
}
