/* Makes the profile of a finished job from what its threads recorded. */
#pragma once

#include "trace/profile.h"

/* One moment by both clocks. Two of them give the rate of the ticks. */
struct moment {
    uint64_t ticks, nanoseconds;
};

struct moment moment_now(void);

/* Freezes the lanes, whose events it goes on using. */
struct profile *profile_create(struct moment start, struct outcome outcome);
void profile_destroy(struct profile *profile);
