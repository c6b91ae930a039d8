#include "check/race/report.h"

#include "check/race/advice.h"
#include "core/findings/suppressed.h"
#include "core/heap/heap.h"
#include "core/heap/partition.h"
#include "core/memory.h"
#include "core/symbols/symbols.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

/* Two instructions, by their offsets in the program, whose race was noted. */
struct racing_pair {
    uintptr_t offsets[2];
    UT_hash_handle hh;
};

static struct racing_pair *pairs;
static struct race *new_races;

static bool is_first_between(const struct access_record *one, const struct access_record *other)
{
    uintptr_t first =
        (uintptr_t)one->kind.call.return_address - (uintptr_t)job.pes[one->agent->pe].image;
    uintptr_t second =
        (uintptr_t)other->kind.call.return_address - (uintptr_t)job.pes[other->agent->pe].image;
    struct racing_pair wanted = {{first < second ? first : second, first < second ? second : first},
                                 {0}};
    struct racing_pair *pair;
    HASH_FIND(hh, pairs, wanted.offsets, sizeof wanted.offsets, pair);
    if (pair)
        return false;
    pair = allocate(1, sizeof *pair);
    *pair = wanted;
    HASH_ADD(hh, pairs, offsets, sizeof pair->offsets, pair);
    return true;
}

static struct side side_of(const struct access_record *access)
{
    struct side side = {access->kind, access->agent->pe};
    if (!side.kind.call.routine)
        side.kind.call.routine = side.kind.writes ? "a store" : "a load";
    return side;
}

void race_note(const struct access_record *earlier, const struct access_record *later,
               const struct clock *known, const char *address, bool is_unready)
{
    if (!is_first_between(earlier, later))
        return;
    uint64_t heard_time = clock_time(known, earlier->agent->slot);
    struct race *race = allocate(1, sizeof *race);
    *race = (struct race){.earlier = side_of(earlier),
                          .later = side_of(later),
                          .address = address,
                          .is_unready = is_unready,
                          .is_one_agent = earlier->agent == later->agent,
                          .is_issue_known = heard_time >= earlier->time,
                          .is_fenced = earlier->fenced_at};
    const struct release *release = agent_release_at(earlier->agent, heard_time);
    if (release && !race->is_one_agent && heard_time > earlier->time - !earlier->carried)
        race->release = *release;
    LL_PREPEND(new_races, race);
}

struct race *races_take_new(void)
{
    struct race *races = new_races;
    if (races)
        new_races = NULL;
    return races;
}

void races_close(void)
{
    while (pairs) {
        struct racing_pair *pair = pairs;
        HASH_DEL(pairs, pair);
        free(pair);
    }
}

static bool is_suppressed(const struct race *race)
{
    bool earlier = site_is_suppressed(FINDING_RACE, race->earlier.kind.call.return_address);
    bool later = site_is_suppressed(FINDING_RACE, race->later.kind.call.return_address);
    return earlier || later;
}

static void print_private_object(FILE *out, const char *address)
{
    struct variable local;
    const struct variable *global;
    const char *function;
    size_t byte;
    if (symbols_local_of(address, &local, &byte, &function))
        variable_print_element(out, &local, byte);
    else if ((global = symbols_variable_of(address, &byte)))
        variable_print_element(out, global, byte);
    else
        fputs("a private buffer", out);
}

/* A block has no type, so its elements are counted as the routines count them. */
static bool print_element_of_block(FILE *out, const struct race *race, struct place place)
{
    size_t size = race->earlier.kind.element_size > 1 ? race->earlier.kind.element_size
                                                      : race->later.kind.element_size;
    struct heap_block block;
    if (place.area != PLACE_HEAP || size <= 1 ||
        !heap_find(partitions.allocator, place.offset, &block))
        return false;
    fprintf(out, "element %zu (byte %zu) of the block from ", (place.offset - block.offset) / size,
            place.offset - block.offset);
    symbols_print_line(out, block.allocated_by.return_address);
    return true;
}

static struct finding *new_finding(const struct race *race)
{
    char *object;
    size_t length;
    struct place place = place_of(race->address);
    FILE *out = open_memstream(&object, &length);
    if (place.area == PLACE_NOWHERE)
        print_private_object(out, race->address);
    else if (!print_element_of_block(out, race, place))
        symbols_print_object(out, race->address);
    fclose(out);
    struct finding *finding =
        finding_new(FINDING_RACE, "%s races with %s on %s, in the memory of PE %d",
                    race->earlier.kind.call.routine, race->later.kind.call.routine, object,
                    place.area == PLACE_NOWHERE ? race->later.pe : place.pe);
    free(object);
    return finding;
}

static void add_side(struct finding *finding, const struct side *side)
{
    const struct access_kind *kind = &side->kind;
    const char *verb = kind->manner == MANNER_WATCH           ? "watches it"
                       : kind_is_atomic(kind) && kind->writes ? "updates it atomically"
                       : kind_is_atomic(kind)                 ? "reads it atomically"
                       : kind->writes                         ? "writes it"
                                                              : "reads it";
    finding_site_noted(finding, side->pe, kind->call, "%s %s%s", kind->call.routine, verb,
                       kind->outlives_call && !kind->is_remote ? " until it is complete" : "");
}

void races_report(struct race *races)
{
    struct race *race, *next;
    LL_FOREACH_SAFE(races, race, next) {
        if (!is_suppressed(race)) {
            struct call *call = &race->later.kind.call;
            if (race->later.pe == this_pe->number)
                call->return_address = symbols_users_caller(call->return_address);
            struct finding *finding = new_finding(race);
            add_side(finding, &race->earlier);
            add_side(finding, &race->later);
            advise(finding, race);
            finding_report(finding);
        }
        free(race);
    }
}
