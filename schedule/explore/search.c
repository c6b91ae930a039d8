#include "schedule/explore/search.h"

#include "core/job/job.h"
#include "core/system/error_text.h"
#include "core/system/os.h"
#include "schedule/explore/progress.h"
#include "schedule/explore/reduction.h"
#include "schedule/explore/reversals.h"
#include "schedule/explore/unbuffered.h"
#include "schedule/explore/wakeup_tree.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    /* Runs that only repeat a schedule do not count, so they need a limit of their own. */
    RUNS_PER_SCHEDULE = 10,
    LEAST_RUNS = 1000,
    LEAST_VARIED_RUNS = 50,
    SCHEDULES_PER_VARIED_RUN = 20,
    RUNS_WITH_THREADS = 20,
    WORK_FOR_FIRST_RUN = 400000000,
    WORK_FOR_A_RUN = 40000000,
    STANDSTILLS_REMEMBERED = 1 << 16,
    SECONDS_FOR_REDUCTION = 20,
    MILLISECONDS_PER_LOOK = 250,
};

struct standstill {
    struct step *steps;
    size_t count;
};

struct search {
    struct search_result result;
    struct search_hooks hooks;
    uint64_t budget, start;
    double timeout_seconds;
    struct wakeup_tree tree;
    struct wakeup_node *leaves[SLOTS]; /* by slot; NULL for a run that is not the tree's */
    uint64_t planned, submitted, finished;
    uint64_t leaves_under_way, tree_runs, varied_runs, runs_with_threads;
    uint64_t retried; /* the run that failed, but not again or not in view; 0 for none */
    bool is_large, is_abandoned;
    bool is_serial;    /* runs could disturb each other */
    bool keeps_output; /* a failure may not come again */
    ARRAY_OF(struct standstill) standstills;
    uint64_t known_standstills[STANDSTILLS_REMEMBERED];
};

PRINTF_LIKE(2, 3) static void doubt(struct search *search, const char *format, ...)
{
    if (*search->result.doubt)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(search->result.doubt, DOUBT_SIZE, format, arguments);
    va_end(arguments);
}

static double seconds_of(const struct search *search)
{
    return (double)(os_nanoseconds() - search->start) / 1e9;
}

/* The last slot is the reduction's. */
static size_t window(void)
{
    return workers_slot_count() - 1;
}

static struct slot *slot_of(uint64_t run)
{
    return workers_slot(run % window());
}

static uint64_t most_tree_runs(const struct search *search)
{
    return MAX(search->budget * RUNS_PER_SCHEDULE, LEAST_RUNS);
}

static bool may_take_leaf(const struct search *search)
{
    return wakeup_tree_leaves_waiting(&search->tree) && !search->is_abandoned &&
           search->result.schedules + search->leaves_under_way < search->budget &&
           search->tree_runs < most_tree_runs(search);
}

/* The tree's runs differ from each other first at their ends, so a large job gets some that differ
 * everywhere. They take two turns in three while they last. */
static bool is_turn_to_vary(const struct search *search)
{
    uint64_t most =
        MAX(search->budget / SCHEDULES_PER_VARIED_RUN, MIN(search->budget, LEAST_VARIED_RUNS));
    return search->is_large && search->varied_runs < most &&
           (search->is_abandoned || (may_take_leaf(search) && search->planned % 3));
}

static bool plan_run(struct search *search)
{
    struct slot *slot = slot_of(search->planned);
    struct plan *plan = &slot->plan;
    struct wakeup_node **leaf = &search->leaves[search->planned % window()];
    *plan = (struct plan){ORDER_LATE, .is_described = true, .described_by = ORDER_LATE,
                          .steps = plan->steps, .departures = plan->departures};
    *leaf = NULL;
    if (search->standstills.count) {
        struct standstill last = search->standstills.items[--search->standstills.count];
        memcpy(plan->steps, last.steps, (plan->step_count = last.count) * sizeof *last.steps);
        free(last.steps);
    } else if (is_turn_to_vary(search)) {
        plan->order = ORDER_VARIED;
        plan->seed = (uint32_t)++search->varied_runs;
        plan->is_described = false;
    } else if (may_take_leaf(search)) {
        *leaf = wakeup_tree_take(&search->tree, plan->steps, &plan->step_count);
        plan->is_searched = true;
        search->leaves_under_way++;
        search->tree_runs++;
    } else {
        return false;
    }
    slot->keeps_transcript = true;
    slot->timeout_seconds = search->timeout_seconds;
    search->planned++;
    return true;
}

static void submit_runs(struct search *search)
{
    for (; search->submitted < search->planned &&
           (!search->is_serial || search->submitted == search->finished);
         search->submitted++) {
        struct slot *slot = slot_of(search->submitted);
        slot->audience = !search->submitted     ? AUDIENCE_USER
                         : search->keeps_output ? AUDIENCE_LATER
                                                : AUDIENCE_NONE;
        workers_submit(slot);
    }
}

/* They keep their plans, and can be submitted again. */
static void cancel_runs_from(struct search *search, uint64_t first)
{
    for (uint64_t run = first; run < search->submitted; run++)
        workers_cancel(slot_of(run));
    for (uint64_t run = first; run < search->submitted; run++)
        workers_finish(slot_of(run));
    search->submitted = MIN(search->submitted, first);
}

static void keep_standstill(const struct step *steps, size_t count, void *context)
{
    struct search *search = context;
    uint64_t digest = 1;
    for (size_t index = 0; index < count; index++) {
        uint64_t bits = (steps[index].actor * 1021 + (uint64_t)steps[index].alternative + 3) *
                        0x9e3779b97f4a7c15;
        digest += (bits ^ bits >> 32) * 0xbf58476d1ce4e5b9 >> 1;
    }
    /* The same steps in another order leave other values. */
    for (size_t index = 0; index < count; index++)
        if (steps[index].footprint.mode)
            digest = digest * 1000003 + steps[index].actor;
    uint64_t *known = &search->known_standstills[digest % STANDSTILLS_REMEMBERED];
    if (*known == digest)
        return;
    *known = digest;
    struct standstill kept = {allocate(count + 1, sizeof *steps), count};
    if (count)
        memcpy(kept.steps, steps, count * sizeof *steps);
    APPEND(search->standstills, kept);
}

static void search_record(struct search *search, struct wakeup_node *leaf, const struct slot *slot)
{
    const struct run_facts *facts = &slot->record.facts;
    search->leaves_under_way--;
    if (facts->has_diverged) {
        doubt(search, "%s",
              facts->has_lost_turn ? facts->doubt
                                   : "the program does not repeat itself: in the same schedule it "
                                     "made other calls");
        search->is_large = true;
    } else if (*facts->doubt) {
        doubt(search, "%s", facts->doubt);
    }
    search->result.schedules += !facts->is_redundant && !facts->has_diverged;
    if (facts->has_diverged || search->is_abandoned) {
        wakeup_tree_finish(&search->tree, leaf, NULL);
        return;
    }
    int64_t work = search->finished ? WORK_FOR_A_RUN : WORK_FOR_FIRST_RUN;
    if (facts->may_be_early && !*search->result.doubt &&
        reversals_need_early_returns(&slot->record, work))
        doubt(search, "there are more where a collective returns before all PEs have called it");
    struct graph graph = graph_of(&slot->record, work, false);
    const char *reason =
        wakeup_tree_finish(&search->tree, leaf, graph.work_left > 0 ? &graph : NULL);
    if (facts->has_buffered && graph.work_left > 0)
        unbuffered_find_standstills(&graph, keep_standstill, search);
    if (reason)
        doubt(search, "%s", reason);
    if (graph.work_left <= 0)
        doubt(search, "a run has too many steps that could be reordered");
    search->is_abandoned |= graph.work_left <= 0;
    search->is_large |= search->is_abandoned ||
                        search->tree_runs > MAX(search->budget / 10 * 6, LEAST_RUNS) ||
                        wakeup_tree_estimate(&search->tree).runs > (double)search->budget;
    graph_free(&graph);
}

static void go_serial(struct search *search, uint64_t from)
{
    if (!search->is_serial)
        cancel_runs_from(search, from);
    search->is_serial = true;
}

static void take_pass(struct search *search, struct slot *slot)
{
    const struct run_facts *facts = &slot->record.facts;
    struct wakeup_node *leaf = search->leaves[search->finished % window()];
    if (leaf)
        search_record(search, leaf, slot);
    search->runs_with_threads += facts->has_lost_turn;
    if (facts->has_written_files || facts->has_lost_turn || facts->has_diverged)
        go_serial(search, search->finished + 1);
    search->keeps_output |= facts->has_lost_turn || facts->has_diverged;
    plan_as_described(slot);
    search->hooks.note_pass(slot);
    search->finished++;
}

/* Returns false if the run is to be made again, alone. */
static bool take_failure(struct search *search, struct slot *slot)
{
    struct search_result *result = &search->result;
    progress_clear();
    cancel_runs_from(search, search->finished + 1);
    result->outcome = outcome_of(slot);
    result->was_shown = slot->audience == AUDIENCE_USER;
    bool is_final = result->outcome.status == STATUS_TIMEOUT || workers_interruption() ||
                    (slot->record.facts.has_lost_turn && slot->audience != AUDIENCE_NONE);
    result->is_reliable =
        !slot->record.facts.has_lost_turn &&
        (is_final || reduce_failure(slot, workers_slot(window()), SECONDS_FOR_REDUCTION));
    if (!result->is_reliable && slot->audience == AUDIENCE_NONE) {
        search->is_serial = search->keeps_output = true;
        search->submitted = search->finished;
        search->retried = search->finished;
        return false;
    }
    if (is_final || !result->is_reliable)
        plan_as_described(slot);
    if (!result->is_reliable && slot->audience == AUDIENCE_LATER) {
        workers_show_kept_output();
        result->was_shown = true;
    }
    result->failed = slot;
    return true;
}

static void show_progress(const struct search *search)
{
    struct tree_estimate estimate = wakeup_tree_estimate(&search->tree);
    double runs = (double)search->tree_runs;
    double left = estimate.share_done > 0 ? runs / estimate.share_done - runs : estimate.runs;
    left = MAX(left, (double)wakeup_tree_leaves_waiting(&search->tree));
    progress_show(
        (struct progress){search->result.schedules, search->finished, seconds_of(search),
                          MIN(left, (double)(search->budget - search->result.schedules))});
}

static bool must_stop(struct search *search)
{
    const char *reason =
        workers_interruption() ? "the search was interrupted"
        : search->timeout_seconds > 0 && seconds_of(search) > search->timeout_seconds
            ? "the time that --timeout allows ran out"
            : NULL;
    if (reason) {
        *search->result.doubt = '\0';
        doubt(search, "%s", reason);
    }
    return reason || search->runs_with_threads >= RUNS_WITH_THREADS;
}

/* The first is always waited for, and so is one that may hang: it has its own --timeout. */
static bool await_run(struct search *search, struct slot *slot)
{
    while (!workers_await(slot, MILLISECONDS_PER_LOOK)) {
        if (search->finished && workers_interruption())
            return !must_stop(search);
        if (search->finished)
            show_progress(search);
    }
    if (slot->error) {
        *search->result.doubt = '\0';
        doubt(search, "no more runs can be started: %s", error_text(slot->error));
        search->result.outcome.status = search->finished ? 0 : STATUS_REFUSED;
    }
    return !slot->error && !(search->finished && workers_interruption() && must_stop(search));
}

static void make_runs(struct search *search)
{
    for (;;) {
        while (search->planned - search->finished < window() && plan_run(search))
            continue;
        if (search->finished == search->planned ||
            (search->finished && search->finished != search->retried && must_stop(search)))
            return;
        submit_runs(search);
        struct slot *slot = slot_of(search->finished);
        if (!await_run(search, slot))
            return;
        if (!search->finished)
            search->result.first = slot->record.facts;
        if (!slot->status)
            take_pass(search, slot);
        else if (take_failure(search, slot))
            return;
        if (search->finished % window() == 0)
            show_progress(search);
    }
}

struct search_result search_schedules(uint64_t budget, double timeout_seconds,
                                      struct search_hooks hooks)
{
    struct search *search = allocate(1, sizeof *search);
    search->hooks = hooks;
    search->budget = budget;
    search->start = os_nanoseconds();
    search->timeout_seconds = timeout_seconds;
    search->tree = wakeup_tree_new();
    make_runs(search);
    progress_clear();
    cancel_runs_from(search, search->finished);
    if (search->retried && !search->result.failed) {
        *search->result.doubt = '\0';
        doubt(search, "a run failed beside others, and passed when it was made again alone");
    }
    if (wakeup_tree_leaves_waiting(&search->tree) && search->result.schedules >= budget)
        doubt(search, "that is the limit; raise it with --explore=N");
    else if (wakeup_tree_leaves_waiting(&search->tree))
        doubt(search, "polls that miss took %" PRIu64 " runs; raise the limit with --explore=N",
              search->tree_runs);
    job_debug("%" PRIu64 " runs, of which %" PRIu64 " were the tree's and %" PRIu64 " varied",
              search->finished, search->tree_runs, search->varied_runs);
    struct search_result result = search->result;
    wakeup_tree_free(&search->tree);
    while (search->standstills.count)
        free(search->standstills.items[--search->standstills.count].steps);
    free(search->standstills.items);
    free(search);
    return result;
}
