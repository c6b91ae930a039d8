#include "check/race/report.h"

#include "check/race/advice.h"
#include "check/race/causes.h"
#include "check/race/memory/exposure.h"
#include "check/race/order/window_order.h"
#include "core/findings/finding_stream.h"
#include "core/findings/suppressed.h"
#include "core/heap/heap.h"
#include "core/heap/partition.h"
#include "core/interpreter/sites.h"
#include "core/job/observer.h"
#include "core/memory.h"
#include "core/symbols/statement.h"
#include "core/symbols/symbols.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

enum { CALLERS_SHOWN = 3 };

/* Two instructions, by their offsets in the program, whose race was noted. */
struct racing_pair {
    uintptr_t offsets[2];
    UT_hash_handle hh;
};

static struct racing_pair *pairs;
static struct race *new_races;
/* They are races unless the job turns out to call MPI_Win_sync. */
static struct race *possible_polls;
/* One of them was in a loop that would have called it, had the flag come later. */
static _Atomic bool has_loop_with_sync;

static bool is_first_between(const struct access_record *one, const struct access_record *other)
{
    uintptr_t first = call_site_key(one->kind.call, one->agent->pe);
    uintptr_t second = call_site_key(other->kind.call, other->agent->pe);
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
    struct side side = {access->kind, access->agent->pe, extras_of(access)->request != 0,
                        extras_of(access)->bookmark};
    if (!side.kind.call.routine)
        side.kind.call.routine = side.kind.writes ? "a store" : "a load";
    return side;
}

void race_note_return(const struct access_record *access, const struct return_slot *frame,
                      const char *buffer, struct call call)
{
    if (!is_first_between(access,
                          &(struct access_record){.agent = access->agent,
                                                  .kind.call.return_address = frame->address}))
        return;
    struct race *race = allocate(1, sizeof *race);
    *race = (struct race){.earlier = side_of(access),
                          .later = {.kind.call = call, .pe = access->agent->pe},
                          .address = buffer,
                          .returned = frame};
    LL_PREPEND(new_races, race);
}

void race_note_abandoned(const struct exposure *window, struct access_kind kind)
{
    struct race *race = allocate(1, sizeof *race);
    *race = (struct race){.earlier = {kind_of_call(ROLE_FREED, window->call), .pe = window->pe},
                          .later = {kind, .pe = this_pe->number},
                          .returned = window->frame};
    LL_PREPEND(new_races, race);
}

/* Then the later access is only to whatever has taken the buffer's place. */
static bool has_outlived_frame(const struct access_record *access)
{
    return extras_of(access)->frame && !access->completed_at &&
           is_on_own_stack(extras_of(access)->frame->place) &&
           frame_has_returned(extras_of(access)->frame);
}

void race_note(const struct access_record *earlier, const struct access_record *later,
               const struct clock *known, const char *address, bool is_unready)
{
    if (has_outlived_frame(earlier))
        return;
    bool is_of_freed = earlier->kind.role == ROLE_FREED;
    /* Looking for a poll teaches the reader. */
    uint64_t heard_time = clock_time(known, earlier->agent->slot);
    int poller =
        is_of_freed ? -1 : window_order_poller(earlier, later, known, exposure_is_shared(address));
    const struct access_record *poll = poller < 0 ? polls_note_race(earlier, later, address) : NULL;
    if ((poller >= 0 && window_order_has_synced()) ||
        !is_first_between(poll ? poll : earlier, poll ? poll : later))
        return;
    struct race *race = allocate(1, sizeof *race);
    *race = (struct race){.earlier = side_of(earlier),
                          .later = side_of(later),
                          .address = address,
                          .owner = access_owner(later),
                          .poller = poller,
                          .is_unready = is_unready,
                          .is_one_agent = earlier->agent == later->agent,
                          .is_issue_known = heard_time >= earlier->time,
                          .is_fenced = earlier->fenced_at};
    const struct release *release = agent_release_at(earlier->agent, heard_time);
    if (release && !race->is_one_agent && heard_time > earlier->time - !earlier->carried)
        race->release = *release;
    for (uint64_t time = earlier->time;
         earlier->kind.is_of_mpi && !race->is_one_agent && time <= heard_time &&
         time < earlier->time + REMEMBERED_RELEASES;
         time++)
        if ((release = agent_release_at(earlier->agent, time)) && release->target < 0) {
            race->release = *release;
            break;
        }
    const struct exposure *exposure = exposure_at(address);
    if (exposure)
        race->window = (struct window_place){exposure->call, (size_t)(address - exposure->start),
                                             exposure->is_shared};
    race->is_poll = poll;
    if (!poll)
        race->unseen_flag = polls_unseen_flag(earlier, later, known);
    else if (!poll->kind.call.routine)
        (poll == later ? &race->later : &race->earlier)->kind.call.routine = VOLATILE_LOAD;
    LL_PREPEND(*(poller >= 0 ? &possible_polls : &new_races), race);
}

void races_settle_possible_polls(int pe)
{
    for (struct race **link = &possible_polls, *race; (race = *link);) {
        if (race->poller != pe) {
            link = &race->next;
            continue;
        }
        *link = race->next;
        if (window_order_has_synced())
            free(race);
        else
            LL_PREPEND(new_races, race);
    }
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
    struct race *race, *next;
    LL_FOREACH_SAFE(possible_polls, race, next)
        free(race);
    possible_polls = NULL;
    has_loop_with_sync = false;
    causes_close();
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

static size_t element_size_of(const struct race *race)
{
    return race->earlier.kind.element_size > 1 ? race->earlier.kind.element_size
                                               : race->later.kind.element_size;
}

static void print_place_in_window(FILE *out, const struct race *race)
{
    size_t size = element_size_of(race), byte = race->window.byte;
    if (size > 1)
        fprintf(out, "element %zu (byte %zu)", byte / size, byte);
    else
        fprintf(out, "byte %zu", byte);
    fputs(" of the window from ", out);
    symbols_print_line(out, race->window.made_by.return_address);
}

static void print_private_object(FILE *out, const struct race *race)
{
    const char *address = race->address;
    struct variable local;
    const struct variable *global;
    const char *function;
    size_t byte;
    if (symbols_local_of(address, &local, &byte, &function))
        variable_print_element(out, &local, byte);
    else if ((global = symbols_variable_of(address, &byte)))
        variable_print_element(out, global, byte);
    else if (race->window.made_by.routine)
        print_place_in_window(out, race);
    else
        fputs("a private buffer", out);
}

/* A block has no type, so its elements are counted as the routines count them. */
static bool print_element_of_block(FILE *out, const struct race *race, struct place place)
{
    size_t size = element_size_of(race);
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
        print_private_object(out, race);
    else if (!print_element_of_block(out, race, place))
        symbols_print_object(out, race->address);
    fclose(out);
    const char *first = race->earlier.kind.call.routine, *second = race->later.kind.call.routine;
    int owner = place.area == PLACE_NOWHERE ? race->owner : place.pe;
    struct finding *finding;
    if (race->earlier.kind.role == ROLE_FREED)
        finding = finding_new(FINDING_USE_AFTER_FREE, "%s reaches %s, which PE %d has freed",
                              second, object, owner);
    else if (race->window.is_shared)
        finding = finding_new(FINDING_RACE, "%s races with %s on %s, in shared memory", first,
                              second, object);
    else
        finding = finding_new(FINDING_RACE, "%s races with %s on %s, in the memory of PE %d", first,
                              second, object, owner);
    free(object);
    return finding;
}

static void print_callers(FILE *out, const struct side *side)
{
    const struct call_stack *stack = side->kind.stack;
    for (size_t index = 1, shown = 0; stack && index < stack->count && shown < CALLERS_SHOWN;
         index++) {
        const void *address = stack->slots[index].address;
        const struct location *caller = symbols_locate(address);
        if (!caller->is_users || !caller->file || address == side->kind.call.return_address)
            continue;
        for (; caller && shown < CALLERS_SHOWN; caller = caller->inlined_into, shown++) {
            fputs(shown || side->is_one_call ? "\ncalled from " : "\nfirst called from ", out);
            location_print(out, caller);
        }
    }
}

static void add_side(struct finding *finding, const struct side *side, const char *address)
{
    const struct access_kind *kind = &side->kind;
    const char *verb = kind->role == ROLE_FREED               ? "gives it back"
                       : kind->manner == MANNER_WATCH         ? "watches it"
                       : kind_is_atomic(kind) && kind->writes ? "updates it atomically"
                       : kind_is_atomic(kind)                 ? "reads it atomically"
                       : kind->writes                         ? "writes it"
                                                              : "reads it";
    struct text_stream stream;
    print_callers(text_begin(&stream), side);
    char *callers = text_end(&stream);
    finding_site_noted(finding, side->pe, kind->call, "%s %s%s%s", kind->call.routine, verb,
                       kind->outlives_call && !kind->is_remote ? " until it is complete" : "",
                       callers);
    finding_pin_site(finding, side->bookmark, address);
    free(callers);
}

/* Free the result. */
static char *gone_variable(const struct return_slot *frame)
{
    const struct location *holder = symbols_locate(frame->address);
    while (holder->inlined_into)
        holder = holder->inlined_into;
    return format_text("a local variable of %s%s, which has returned",
                       holder->function ? holder->function : "a function",
                       holder->function ? "()" : "");
}

static void report_abandoned(const struct race *race)
{
    char *variable = gone_variable(race->returned);
    struct call made_by = race->earlier.kind.call;
    struct finding *finding =
        finding_new(FINDING_USE_AFTER_FREE, "%s is given a window whose memory on PE %d is %s",
                    race->later.kind.call.routine, race->earlier.pe, variable);
    free(variable);
    finding_site_noted(finding, race->earlier.pe, made_by, "%s exposes it", made_by.routine);
    finding_site(finding, race->later.pe, race->later.kind.call);
    finding_help(finding, "give the window memory that lasts until MPI_Win_free, as that of "
                          "MPI_Win_allocate does");
    if (race->later.kind.is_remote)
        finding_stop(finding);
    finding_report(finding);
}

static void report_return(const struct race *race)
{
    const struct side *user = &race->earlier;
    char *variable = gone_variable(race->returned);
    struct finding *finding =
        finding_new(FINDING_RACE, "the buffer of %s is %s", user->kind.call.routine, variable);
    free(variable);
    add_side(finding, user, race->address);
    finding_site_noted(finding, user->pe, race->later.kind.call, "it is still in use at %s",
                       race->later.kind.call.routine);
    advise(finding, race);
    /* It would overwrite the frames of whatever runs next. A get has done its work by now. */
    if (user->kind.role == ROLE_REQUEST_WRITE || (user->kind.writes && observers_schedule()))
        finding_stop(finding);
    finding_report(finding);
}

static void report_race(struct race *race)
{
    struct call_stack stack;
    struct call *call = &race->later.kind.call;
    if (race->poller < 0) { /* or it was found earlier, and may be another thread's */
        call_stack_unwind(&stack, *call);
        race->later.kind.stack = &stack;
        race->later.is_one_call = true;
        call->return_address = symbols_users_caller(call->return_address);
    }
    struct finding *finding = new_finding(race);
    add_side(finding, &race->earlier, race->address);
    add_side(finding, &race->later, race->address);
    advise(finding, race);
    /* The access would damage the allocator's own data. */
    if (race->earlier.kind.role == ROLE_FREED)
        finding_stop(finding);
    finding_report(finding);
}

static bool polls_with_sync(const struct race *race)
{
    const struct side *reader = race->earlier.kind.writes ? &race->later : &race->earlier;
    return race->poller >= 0 && !race->returned && !reader->kind.writes &&
           statement_loops_over(symbols_locate(reader->kind.call.return_address), "MPI_Win_sync");
}

void races_report(struct race *races)
{
    for (const struct race *race = races; race; race = race->next)
        if (polls_with_sync(race))
            has_loop_with_sync = true;
    struct race *next;
    for (struct race *noted = races; noted; noted = next) {
        struct race race = *noted;
        next = noted->next;
        free(noted);
        if ((race.poller >= 0 && !race.returned && has_loop_with_sync) || is_suppressed(&race) ||
            !cause_is_new(&race))
            continue;
        if (race.returned && race.earlier.kind.role == ROLE_FREED)
            report_abandoned(&race);
        else if (race.returned)
            report_return(&race);
        else
            report_race(&race);
    }
}
