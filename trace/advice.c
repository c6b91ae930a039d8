#include "trace/advice.h"

#include "core/memory.h"
#include "core/output/pe_list.h"
#include "trace/figures.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    LEAST_CALLS_IN_RUNS = 8,
    LEAST_POLLS = 1000,
    LEAST_MEETINGS = 3,
    LEAST_PERCENT_SAVED = 1,
    /* Computing is measured, so even work comes out a little uneven. */
    LEAST_PERCENT_SAVED_BY_BALANCE = 10,
    /* Shorter waits are the scheduler's doing as often as the program's. */
    LEAST_MEAN_WAIT_NANOSECONDS = 100000,
};

/* At least three quarters. */
static bool is_most_of(uint64_t part, uint64_t whole)
{
    return 4 * part >= 3 * whole;
}

/* Whether the PEs spend a tenth of the job or more waiting here, and long at a time. */
static bool waits_much(const struct profile *profile, const struct site *site)
{
    return 10 * site->totals.waited >= profile->duration * (uint64_t)profile->npes &&
           site->totals.waited >= site->totals.calls * LEAST_MEAN_WAIT_NANOSECONDS;
}

/* The counts of all threads, with the step of the thread that has most. */
static struct runs runs_at(const struct site *site)
{
    struct runs typical = {0};
    uint64_t count = 0, calls = 0;
    for (const struct tally *tally = site->tallies; tally; tally = tally->next_at_site) {
        count += tally->runs.count;
        calls += tally->runs.calls;
        if (tally->runs.calls > typical.calls)
            typical = tally->runs;
    }
    return (struct runs){count, calls, typical.size, typical.element_size, typical.step};
}

static char *advise_on_repeats(const struct site *site, uint64_t length)
{
    if (site->activity != ACTIVITY_GET || length < LEAST_POLLS)
        return NULL;
    return format_text("This loop reads the same remote value about %" PRIu64 " times running. If "
                       "it waits for a change, have the other PE put a flag here, and use "
                       "shmem_wait_until. If not, read it once.",
                       length);
}

static bool has_runs(const struct site *site, struct runs runs)
{
    return runs.calls >= LEAST_CALLS_IN_RUNS && is_most_of(runs.calls, site->totals.calls);
}

/* The routine that would move a run at once: "shmem_iget32". Free it. */
static char *routine_for_run(const struct site *site, struct runs runs)
{
    const char *verb = site->activity == ACTIVITY_GET ? "get" : "put";
    bool is_strided = (size_t)labs(runs.step) != runs.size;
    size_t bits = 8 * runs.element_size;
    if (!site->tallies->is_symmetric)
        return format_text("%s%s", site->routine, is_strided ? " with an MPI_Type_vector" : "");
    if (!is_strided)
        return format_text("shmem_%smem", verb);
    return format_text("shmem_%s%s%zu", runs.size == runs.element_size ? "i" : "ib", verb, bits);
}

static void promise_for_run(const struct profile *profile, struct site *site, struct runs runs,
                            const char *noun, const char *cure)
{
    if (100 * site->saving < LEAST_PERCENT_SAVED * profile->duration || !site->saving)
        return;
    uint64_t calls = site->path_calls ? site->path_calls : site->totals.calls;
    uint64_t length = runs.calls / runs.count;
    char *each =
        calls >= 2 * length ? format_text(" for each %s", grouped_count_text(length).text) : NULL;
    site->promise = format_text(
        "%s makes %s %ss of %zu byte%s, %d%% of the run; one %s%s would save about %s%s",
        site->line, grouped_count_text(calls).text, noun, runs.size, runs.size == 1 ? "" : "s",
        percent_of(MAX(site->path_calling.time, site->saving), profile->duration), cure,
        each ? each : "", rough_time_text(site->saving).text,
        is_most_of(site->saving, site->path_calling.time) ? ""
                                                          : ", until other work sets the pace");
    free(each);
}

static char *advise_on_transfers(const struct profile *profile, struct site *site)
{
    struct runs runs = runs_at(site);
    if (!has_runs(site, runs))
        return NULL;
    uint64_t length = runs.calls / runs.count;
    if (!runs.step)
        return site->tallies->is_symmetric ? advise_on_repeats(site, length) : NULL;

    size_t step = (size_t)labs(runs.step);
    const char *verb = site->activity == ACTIVITY_GET ? "get" : "put";
    if (step < runs.size || step % runs.element_size)
        return NULL;
    char *routine = routine_for_run(site, runs), *advice;
    if (step == runs.size)
        advice =
            format_text("This loop makes about %" PRIu64 " small %ss in a row, of neighbouring "
                        "elements on one PE. One %s could move them all; on a cluster "
                        "each call is a trip across the network.",
                        length, verb, routine);
    else
        advice =
            format_text("This loop makes about %" PRIu64 " small %ss in a row, %zu elements apart "
                        "on one PE. One %s with a stride of %zu could move them all; on a "
                        "cluster each call is a trip across the network.",
                        length, verb, step / runs.element_size, routine, step / runs.element_size);
    promise_for_run(profile, site, runs, verb, routine);
    free(routine);
    return advice;
}

static char *advise_on_messages(const struct profile *profile, struct site *site)
{
    struct runs runs = runs_at(site);
    if (!has_runs(site, runs))
        return NULL;
    promise_for_run(profile, site, runs, "send", "message");
    if (!site->promise) /* the receiver may be working on one while the next is made */
        return NULL;
    return format_text(
        "This loop sends about %" PRIu64 " small messages in a row to one PE. One "
        "message could carry them all; on a cluster each has a cost of its own at both ends.",
        runs.calls / runs.count);
}

static char *advise_on_polling(const struct site *site)
{
    uint64_t misses = 0;
    for (const struct tally *tally = site->tallies; tally; tally = tally->next_at_site)
        misses += tally->misses;
    if (misses < LEAST_POLLS || !is_most_of(misses, site->totals.calls))
        return NULL;
    return format_text("%" PRIu64 " of these %" PRIu64 " tests failed. Unless the loop does useful "
                       "work between them, use %s, which leaves the core to others.",
                       misses, site->totals.calls,
                       site->activity == ACTIVITY_LOCK ? "shmem_set_lock" : "shmem_wait_until");
}

static char *advise_on_contention(const struct profile *profile, const struct site *site)
{
    if (!waits_much(profile, site))
        return NULL;
    return format_text("The PEs queue for this lock for %" PRIu64 "%% of the job. Do less while "
                       "holding it, or use several locks; one word needs only an atomic.",
                       100 * site->totals.waited / (profile->duration * (uint64_t)profile->npes));
}

/* The last to arrive is the one member that does not have to wait. */
static size_t find_stragglers(const struct profile *profile, const struct site *site, int *pes)
{
    struct arrivals {
        uint64_t all, last;
    } *arrivals = allocate((size_t)profile->npes, sizeof *arrivals);
    for (const struct tally *tally = site->tallies; tally; tally = tally->next_at_site) {
        arrivals[tally->pe].all += tally->meets_all ? tally->totals.calls : 0;
        arrivals[tally->pe].last += tally->prompt_calls;
    }
    size_t count = 0;
    for (int pe = 0; pe < profile->npes; pe++)
        if (arrivals[pe].all >= LEAST_MEETINGS && is_most_of(arrivals[pe].last, arrivals[pe].all))
            pes[count++] = pe;
    free(arrivals);
    return count;
}

static char *advise_on_stragglers(const struct profile *profile, const struct site *site)
{
    if (!waits_much(profile, site))
        return NULL;
    int *pes = allocate((size_t)profile->npes, sizeof *pes);
    size_t count = find_stragglers(profile, site, pes);
    char *text = NULL;
    if (count) {
        FILE *out = open_memstream(&text, &(size_t){0});
        fputs("The others nearly always wait here for ", out);
        print_pe_list(out, pes, count);
        fputs(". The cost is not in this call: share out the work before it more evenly.", out);
        fclose(out);
    }
    free(pes);
    return text;
}

static void promise_for_balance(const struct profile *profile, struct site *site)
{
    if (100 * site->saving < LEAST_PERCENT_SAVED_BY_BALANCE * profile->duration || !site->saving)
        return;
    struct stretch work = site->path_computing;
    char *slowest =
        work.lead > work.time / 2 ? format_text("PE %d", work.pe) : format_text("the slowest");
    site->promise =
        format_text("at %s the PEs wait for %s; sharing out the computing before it evenly would "
                    "save about %s, %d%% of the run",
                    site->line, slowest, rough_time_text(site->saving).text,
                    percent_of(site->saving, profile->duration));
    free(slowest);
}

char *advice_for(const struct profile *profile, struct site *site)
{
    switch (site->activity) {
    case ACTIVITY_GET:
    case ACTIVITY_PUT:
        return advise_on_transfers(profile, site);
    case ACTIVITY_MESSAGE:
        return advise_on_messages(profile, site);
    case ACTIVITY_WATCH:
        return advise_on_polling(site);
    case ACTIVITY_LOCK:
        return site->totals.waited ? advise_on_contention(profile, site) : advise_on_polling(site);
    case ACTIVITY_COLLECTIVE:
        promise_for_balance(profile, site);
        return advise_on_stragglers(profile, site);
    default:
        return NULL;
    }
}
