#include "check/race/crowd.h"

#include "check/race/flight.h"
#include "core/memory.h"
#include "core/partition.h"

#include <stdlib.h>

enum { DETOURS_BEFORE_CROWD = 512 };

_Static_assert(2 * SCALAR_COUNT <= 1 << (32 - TAG_SHIFT), "a tag holds a scalar and a domain");

static struct clock *pools; /* by target */
static bool is_any_pooled;

void crowds_open(void)
{
    pools = allocate((size_t)job.npes, sizeof *pools);
    is_any_pooled = false;
}

void crowds_close(void)
{
    for (int pe = 0; pe < job.npes; pe++)
        clock_clear(&pools[pe]);
    free(pools);
}

static bool is_blind_update(const struct deed *deed)
{
    return deed->manner == MANNER_ATOMIC && deed->writes && deed->outlives_call && deed->domain < 2;
}

void crowd_count_detour(struct strand *strand, const struct access_record *access)
{
    if (is_blind_update(&access->deed) && strand->is_in_long_run &&
        ++strand->detours == DETOURS_BEFORE_CROWD)
        strand_renew(strand);
}

void crowd_enroll(struct access_record *access)
{
    const struct deed *deed = &access->deed;
    if (!is_blind_update(deed) || access->strand->detours < DETOURS_BEFORE_CROWD)
        return;
    access->tag = 2u * deed->scalar + deed->domain;
    clock_join(&pools[deed->target], &access->strand->clock);
    flight_arrived(access, &access->strand->clock);
    is_any_pooled = true;
}

void crowd_acquire(struct strand *strand, const char *variable)
{
    int owner = is_any_pooled ? place_of(variable).pe : -1;
    if (owner >= 0 && pools[owner].size) {
        strand_learn(strand, &pools[owner]);
        flight_learn_deliveries(strand, owner);
    }
}
