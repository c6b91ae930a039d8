/* The time that the trace records: the machine's ticks, or under a model its nanoseconds. */
#pragma once

#include "core/job/model.h"
#include "core/system/os.h"

static ALWAYS_INLINE uint64_t clock_now(void)
{
    return model_is_on() ? model_now() : os_ticks();
}

/* Not every machine's cores agree on the ticks to the last one. */
static ALWAYS_INLINE uint64_t ticks_between(uint64_t start, uint64_t end)
{
    return end > start ? end - start : 0;
}
