#include "tools/launcher/ranks/arrivals.h"

#include "core/launch/messages.h"
#include "tools/tool.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* In `./a | ./b` the ranks arrive in any order, so different programs may yet find their like. */
static const double settling_time = 0.2;

static struct arrival **waiting; /* by rank, oldest first */
static int rank_count, ranks_present, tentative_count;
static double latest;

void arrivals_open(int npes)
{
    rank_count = npes;
    waiting = allocate((size_t)npes, sizeof(struct arrival *));
}

void arrivals_add(struct arrival *arrival)
{
    ranks_present += !waiting[arrival->record.facts.rank];
    tentative_count += arrival->record.facts.is_tentative;
    latest = arrival->time = events_now();
    DL_APPEND(waiting[arrival->record.facts.rank], arrival);
}

void arrivals_remove(struct arrival *arrival)
{
    DL_DELETE(waiting[arrival->record.facts.rank], arrival);
    ranks_present -= !waiting[arrival->record.facts.rank];
    tentative_count -= arrival->record.facts.is_tentative;
}

void arrival_free(struct arrival *arrival)
{
    watch_close(&arrival->watch);
    packet_close_descriptors(&arrival->packet);
    packet_free(&arrival->packet);
    rank_record_free(&arrival->record);
    free(arrival);
}

const struct arrival *arrivals_of_rank(int rank)
{
    return waiting[rank];
}

/* One that has no limit on its patience counts as the program, for as long as a job can come. */
static bool may_be_helper(const struct arrival *arrival)
{
    return arrival->record.facts.is_tentative && arrival->record.facts.patience_milliseconds >= 0;
}

const struct arrival *arrivals_first_firm(void)
{
    const struct arrival *arrival;
    for (int rank = 0; ranks_present && rank < rank_count; rank++)
        DL_FOREACH(waiting[rank], arrival)
            if (!may_be_helper(arrival))
                return arrival;
    return NULL;
}

static void dismiss(struct arrival *arrival)
{
    packet_send_plain(arrival->watch.descriptor, MESSAGE_ALONE, NULL, 0);
    arrivals_remove(arrival);
    arrival_free(arrival);
}

static bool is_alike(const struct arrival *one, const struct arrival *other)
{
    return !strcmp(one->record.identity, other->record.identity);
}

static bool has_same_arguments(const struct arrival *one, const struct arrival *other)
{
    char *const *left = one->record.argv, *const *right = other->record.argv;
    while (*left && *right && !strcmp(*left, *right))
        left++, right++;
    return !*left && !*right;
}

static struct arrival *like_of(const struct arrival *model, int rank)
{
    struct arrival *arrival, *found = NULL;
    DL_FOREACH(waiting[rank], arrival) {
        if (is_alike(arrival, model) && has_same_arguments(arrival, model))
            return arrival;
        found = !found && is_alike(arrival, model) ? arrival : found;
    }
    return found;
}

/* Whether a rank of its section waits with another program, and cannot do without a job. */
static bool has_firm_rival(const struct arrival *tentative, const struct arrival *firm)
{
    return firm && firm->record.facts.section == tentative->record.facts.section &&
           !like_of(tentative, firm->record.facts.rank);
}

void arrivals_dismiss(bool is_hopeless)
{
    struct arrival *arrival, *next;
    const struct arrival *firm = tentative_count ? arrivals_first_firm() : NULL;
    for (int rank = 0; tentative_count && rank < rank_count; rank++) {
        DL_FOREACH_SAFE(waiting[rank], arrival, next) {
            const struct rank_facts *facts = &arrival->record.facts;
            if ((facts->is_tentative && is_hopeless) ||
                (may_be_helper(arrival) &&
                 (has_firm_rival(arrival, firm) ||
                  events_time_has_come(arrival->time + facts->patience_milliseconds / 1e3))))
                dismiss(arrival);
        }
    }
}

static bool match_alike(int first, int end, struct arrival **members)
{
    DL_FOREACH(waiting[first], members[first]) {
        int rank = first + 1;
        while (rank < end && (members[rank] = like_of(members[first], rank)))
            rank++;
        if (rank == end)
            return true;
    }
    return false;
}

/* A helper is the likelier the fewer ranks run it, and on the first rank. */
static struct arrival *likeliest_helper(int first, int end)
{
    struct arrival *arrival, *found = NULL;
    int fewest = rank_count + 1;
    for (int rank = first; rank < end; rank++) {
        DL_FOREACH(waiting[rank], arrival) {
            int count = 0;
            for (int other = first; may_be_helper(arrival) && other < end; other++)
                count += like_of(arrival, other) != NULL;
            if (count && count < fewest) {
                fewest = count;
                found = arrival;
            }
        }
    }
    return found;
}

static bool match_section(int first, int end, struct arrival **members)
{
    if (match_alike(first, end, members))
        return true;
    struct arrival *helper = likeliest_helper(first, end);
    if (helper) {
        dismiss(helper);
        events_time_has_come(events_now() + settling_time);
        return false;
    }
    for (int rank = first; rank < end; rank++)
        members[rank] = waiting[rank];
    return events_time_has_come(latest + settling_time);
}

bool arrivals_match(struct arrival **members)
{
    if (ranks_present < rank_count)
        return false;
    for (int first = 0, end = 0; first < rank_count; first = end) {
        while (end < rank_count &&
               waiting[end]->record.facts.section == waiting[first]->record.facts.section)
            end++;
        if (!match_section(first, end, members))
            return false;
    }
    return true;
}
