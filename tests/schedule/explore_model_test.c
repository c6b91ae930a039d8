/* "All" is a promise. For programs drawn from seeds, --explore must find just the outcomes that a
 * model of the standards has when it tries every order with no reduction, and chaos must find no
 * other. EXPLORE_SEEDS=FIRST-LAST tries others. */
#include "tests/schedule/programs/drawn.h"
#include "tests/support/harness.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SEEDS = 40, MOST_SCHEDULES = 100, CHAOS_RUNS = 3, MOST_OUTCOMES = 4096 };

/* What an instruction has started. */
enum __attribute__((packed)) progress { IDLE, PENDING, BUFFERED, OVER, SEEN };

struct state {
    struct model_pe {
        uint32_t digest;
        int16_t last, words[WORDS_PER_PE], payloads[MOST_INSTRUCTIONS];
        int8_t next, stage;
        int8_t source[MOST_INSTRUCTIONS], tag[MOST_INSTRUCTIONS]; /* of a receive */
        int8_t fences[MOST_INSTRUCTIONS], fence_count;
        enum progress progress[MOST_INSTRUCTIONS];
        bool is_unmatched[MOST_INSTRUCTIONS]; /* a send's message */
        int8_t barriers;
    } pes[MOST_PES];
    int32_t is_locked;
};

static struct drawn drawn;
static void *visited;
static uint32_t outcomes[MOST_OUTCOMES];
static size_t outcome_count, moves;
static bool can_deadlock;

static void visit(const struct state *state);

static void go(struct state state, int pe, int skipped)
{
    state.pes[pe].next = (int8_t)(state.pes[pe].next + 1 + skipped);
    state.pes[pe].stage = 0;
    visit(&state);
}

static void go_seeing(struct state state, int pe, long seen, int skipped)
{
    state.pes[pe].digest = fold(state.pes[pe].digest, seen);
    state.pes[pe].last = (int16_t)seen;
    go(state, pe, skipped);
}

static void go_to_stage(struct state state, int pe, int8_t stage)
{
    state.pes[pe].stage = stage;
    visit(&state);
}

static bool has_pending(const struct model_pe *own, int pe, int peer, int before_fence)
{
    for (int index = 0; index < drawn.lengths[pe]; index++)
        if (own->progress[index] == PENDING && own->fences[index] < before_fence &&
            (peer == ANY || drawn.instructions[pe][index].peer == peer))
            return true;
    return false;
}

static void arrive_at_barrier(struct state state, int pe)
{
    if (!state.pes[pe].stage) {
        state.pes[pe].barriers++;
        go_to_stage(state, pe, 1);
        return;
    }
    for (int other = 0; other < drawn.npes; other++)
        if (state.pes[other].barriers < state.pes[pe].barriers)
            return;
    go(state, pe, 0);
}

static void fetch(struct state state, int pe, struct instruction at)
{
    int16_t *word = &state.pes[at.peer].words[at.word], before = *word;
    if (has_pending(&state.pes[pe], pe, at.peer, state.pes[pe].fence_count))
        return;
    if (at.code == DO_FETCH_ADD)
        *word = (int16_t)(before + at.value);
    if (at.code == DO_SWAP || (at.code == DO_COMPARE_SWAP && before == at.value - 1))
        *word = (int16_t)at.value;
    if (at.code != DO_FETCH_UNTIL)
        go_seeing(state, pe, before, 0);
    else if (before >= at.value)
        go(state, pe, 0);
}

/* A test of both looks at one after the other. */
static void watch_any(struct state state, int pe, struct instruction at)
{
    const struct model_pe *own = &state.pes[pe];
    for (int index = own->stage > 0; index < WORDS_PER_PE; index++)
        if (own->words[index] >= at.value)
            go_seeing(state, pe, index, 0);
    if (at.code == DO_TEST_ANY && own->words[own->stage] < at.value && own->stage)
        go_seeing(state, pe, -1, 0);
    else if (at.code == DO_TEST_ANY && own->words[own->stage] < at.value)
        go_to_stage(state, pe, 1);
}

static void step_access(struct state state, int pe, struct instruction at)
{
    struct model_pe *own = &state.pes[pe];
    bool is_quiet = !has_pending(own, pe, ANY, INT8_MAX), was_locked = state.is_locked;
    int word = own->words[at.word];
    if (at.code <= DO_ADD) {
        own->progress[own->next] = PENDING;
        own->fences[own->next] = own->fence_count;
        go(state, pe, 0);
    } else if (at.code <= DO_FETCH_UNTIL) {
        fetch(state, pe, at);
    } else if (at.code == DO_TEST) {
        go_seeing(state, pe, word >= at.value, 0);
    } else if (at.code <= DO_TEST_UNTIL) {
        if (at.code == DO_WAIT_EQUAL ? word == at.value : word >= at.value)
            go(state, pe, 0);
    } else if (at.code <= DO_TEST_ANY) {
        watch_any(state, pe, at);
    } else if (at.code == DO_TRY_LOCK) {
        state.is_locked = true;
        go_seeing(state, pe, was_locked, was_locked ? 2 : 0);
    } else if (at.code == DO_BARRIER && is_quiet) {
        arrive_at_barrier(state, pe);
    } else if (at.code == DO_FENCE || at.code == DO_SKIP_IF_ODD) {
        own->fence_count = (int8_t)(own->fence_count + (at.code == DO_FENCE));
        go(state, pe, at.code == DO_SKIP_IF_ODD && own->last & 1);
    } else if (at.code == DO_LOCK ? !was_locked : is_quiet) {
        state.is_locked = at.code == DO_QUIET ? was_locked : at.code == DO_LOCK;
        go(state, pe, 0);
    }
}

static void deliver(struct state state, int pe, int index)
{
    struct instruction at = drawn.instructions[pe][index];
    int16_t *word = &state.pes[at.peer].words[at.word];
    if (has_pending(&state.pes[pe], pe, at.peer, state.pes[pe].fences[index]))
        return;
    *word = (int16_t)(at.value + (at.code == DO_ADD ? *word : 0));
    state.pes[pe].progress[index] = IDLE;
    visit(&state);
}

static bool is_posted(const struct state *state, int pe, int index)
{
    return drawn.instructions[pe][index].code >= DO_RECEIVE &&
           state->pes[pe].progress[index] == PENDING;
}

static bool fits(const struct state *state, int pe, int receive, int sender, int send)
{
    const struct model_pe *own = &state->pes[pe];
    struct instruction sent = drawn.instructions[sender][send];
    return state->pes[sender].is_unmatched[send] && sent.peer == pe &&
           (own->source[receive] == ANY || own->source[receive] == sender) &&
           (own->tag[receive] == ANY || own->tag[receive] == sent.value);
}

/* The sender's message that the receive can take now, or -1. */
static int offer(const struct state *state, int pe, int receive, int sender)
{
    for (int send = 0; send < drawn.lengths[sender]; send++) {
        if (!fits(state, pe, receive, sender, send))
            continue;
        for (int earlier = 0; earlier < receive; earlier++)
            if (is_posted(state, pe, earlier) && fits(state, pe, earlier, sender, send))
                return -1;
        return send;
    }
    return -1;
}

static void match(struct state state, int pe, int receive, int sender)
{
    int send = offer(&state, pe, receive, sender);
    if (send < 0)
        return;
    state.pes[sender].is_unmatched[send] = false;
    if (state.pes[sender].progress[send] == PENDING)
        state.pes[sender].progress[send] = OVER;
    state.pes[pe].progress[receive] = OVER;
    state.pes[pe].payloads[receive] = state.pes[sender].payloads[send];
    visit(&state);
}

static bool is_complete(enum progress progress)
{
    return progress == BUFFERED || progress == OVER;
}

static void post(struct state state, int pe, int source, int tag)
{
    struct model_pe *own = &state.pes[pe];
    own->source[own->next] = (int8_t)source;
    own->tag[own->next] = (int8_t)tag;
    own->progress[own->next] = PENDING;
    if (drawn.instructions[pe][own->next].code == DO_IRECEIVE)
        go(state, pe, 0);
    else
        go_to_stage(state, pe, 1);
}

static void probe(struct state state, int pe, struct instruction at)
{
    struct model_pe *own = &state.pes[pe];
    uint32_t digest = own->digest;
    own->source[own->next] = (int8_t)at.peer;
    own->tag[own->next] = (int8_t)at.value;
    own->digest = at.code == DO_IPROBE ? fold(digest, 1) : digest;
    for (int sender = 0, send; sender < drawn.npes; sender++)
        if ((send = offer(&state, pe, own->next, sender)) >= 0)
            post(state, pe, sender, drawn.instructions[sender][send].value);
    own->digest = fold(digest, 0);
    if (at.code == DO_IPROBE)
        post(state, pe, at.peer, at.value);
}

static void complete_any(struct state state, int pe, struct instruction at)
{
    bool has_active = false;
    for (int index = 0; index < state.pes[pe].next; index++) {
        enum progress progress = state.pes[pe].progress[index];
        has_active |= progress != IDLE && progress != SEEN;
        state.pes[pe].progress[index] = SEEN;
        if (is_complete(progress))
            go_seeing(state, pe, index, 0);
        state.pes[pe].progress[index] = progress;
    }
    if (!has_active || at.code == DO_TEST_ANY_REQUEST)
        go_seeing(state, pe, has_active ? -1 : -2, 0);
}

static void step_message(struct state state, int pe, struct instruction at)
{
    struct model_pe *own = &state.pes[pe];
    if (at.code == DO_BARRIER) {
        arrive_at_barrier(state, pe);
    } else if (own->stage) {
        if (is_complete(own->progress[own->next])) {
            own->progress[own->next] = SEEN;
            go(state, pe, 0);
        }
    } else if (at.code <= DO_ISEND) {
        own->is_unmatched[own->next] = true;
        own->payloads[own->next] = (int16_t)(pe * MOST_INSTRUCTIONS + own->next + 1);
        for (int is_buffered = 0; is_buffered <= (at.code != DO_SSEND); is_buffered++) {
            own->progress[own->next] = is_buffered ? BUFFERED : PENDING;
            if (at.code == DO_ISEND)
                go(state, pe, 0);
            else
                go_to_stage(state, pe, 1);
        }
    } else if (at.code <= DO_IRECEIVE) {
        post(state, pe, at.peer, at.value);
    } else if (at.code <= DO_IPROBE) {
        probe(state, pe, at);
    } else {
        complete_any(state, pe, at);
    }
}

static void note_end(const struct state *state)
{
    uint32_t outcome = 0;
    for (int pe = 0; pe < drawn.npes; pe++) {
        const struct model_pe *own = &state->pes[pe];
        uint32_t digest = own->digest;
        if (own->next < drawn.lengths[pe] || has_pending(own, pe, ANY, INT8_MAX)) {
            can_deadlock = true;
            return;
        }
        for (int index = 0; index < MOST_INSTRUCTIONS; index++)
            digest = fold(digest, own->payloads[index]);
        for (int index = 0; index < WORDS_PER_PE; index++)
            digest = fold(digest, own->words[index]);
        outcome = fold(outcome * 31, digest ^ digest >> 15);
    }
    for (size_t index = 0; index < outcome_count; index++)
        if (outcomes[index] == outcome)
            return;
    assert_true(outcome_count < MOST_OUTCOMES);
    outcomes[outcome_count++] = outcome;
}

static int compare_states(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(struct state));
}

static void visit(const struct state *state)
{
    size_t moves_before = ++moves;
    if (can_deadlock || tfind(state, &visited, compare_states))
        return;
    tsearch(memcpy(malloc(sizeof *state), state, sizeof *state), &visited, compare_states);
    bool has_messages = drawn.flavor == FLAVOR_MESSAGES;
    for (int pe = 0; pe < drawn.npes; pe++) {
        if (state->pes[pe].next < drawn.lengths[pe])
            (has_messages ? step_message
                          : step_access)(*state, pe, drawn.instructions[pe][state->pes[pe].next]);
        for (int index = 0; index < drawn.lengths[pe]; index++) {
            if (!has_messages && state->pes[pe].progress[index] == PENDING)
                deliver(*state, pe, index);
            for (int sender = 0; has_messages && is_posted(state, pe, index) && sender < drawn.npes;
                 sender++)
                match(*state, pe, index, sender);
        }
    }
    if (moves == moves_before)
        note_end(state);
}

static void run_model(uint64_t seed)
{
    static const struct state start;
    drawn = draw_program(seed);
    outcome_count = can_deadlock = 0;
    visit(&start);
    tdestroy(visited, free);
    visited = NULL;
}

/* Returns how many of the model's outcomes the lines have. */
static size_t count_outcomes(uint64_t seed, const char *lines)
{
    bool is_found[MOST_OUTCOMES] = {false};
    size_t count = 0;
    for (char *end; *lines; lines = end + 1) {
        unsigned long outcome = strtoul(lines, &end, 10);
        size_t index = 0;
        while (index < outcome_count && outcomes[index] != outcome)
            index++;
        if (index == outcome_count)
            fail_msg("seed %lu: a run has an outcome that the model lacks", seed);
        count += !is_found[index];
        is_found[index] = true;
    }
    return count;
}

static struct result run_drawn(const char *flags, uint64_t seed)
{
    return run("rm -f \"$SCRATCH/outcomes\"; oshrun -np %d %s %s %lu 9>>\"$SCRATCH/outcomes\"; "
               "status=$?; cat \"$SCRATCH/outcomes\"; exit $status",
               drawn.npes, flags, build("oshcc -O1", "tests/schedule/programs/drawn.c"), seed);
}

/* Returns whether the search was whole. */
static bool compare_with_model(uint64_t seed)
{
    struct result explored = run_drawn(case_text("--explore=%d", MOST_SCHEDULES), seed);
    const char *all = strstr(explored.err, "explored all ");
    if (can_deadlock ? all || (explored.status && !strstr(explored.err, "error[deadlock]"))
                     : explored.status)
        fail_msg("seed %lu: the model has %s deadlock:\n%s", seed, can_deadlock ? "a" : "no",
                 explored.err);
    if (can_deadlock)
        return explored.status;
    size_t found = count_outcomes(seed, explored.out);
    if (all ? found != outcome_count : !strstr(explored.err, "--explore=N"))
        fail_msg("seed %lu: %zu outcomes of %zu:\n%s", seed, found, outcome_count, explored.err);
    if (all && drawn.flavor == FLAVOR_TELLING)
        assert_int_equal(strtoul(all + strlen("explored all "), NULL, 10), outcome_count);
    struct result chaotic = run_drawn(case_text("--repeat %d", CHAOS_RUNS), seed);
    assert_status(chaotic, 0);
    count_outcomes(seed, chaotic.out);
    return all;
}

TEST(explore_finds_the_outcomes_of_a_search_with_no_reduction)
{
    unsigned long first = 0, last = SEEDS - 1, whole = 0, deadlocks = 0, compared = 0;
    const char *range = getenv("EXPLORE_SEEDS");
    if (range) {
        char *end;
        first = strtoul(range, &end, 10);
        last = *end ? strtoul(end + 1, NULL, 10) : first;
    }
    for (uint64_t seed = first; seed <= last; seed++) {
        alarm(TEST_SECONDS); /* for each program */
        run_model(seed);
        /* Each deadlock takes the supervisor a while to prove. */
        if (can_deadlock && ++deadlocks > 2 + (seed - first) / 16)
            continue;
        compared++;
        whole += compare_with_model(seed);
    }
    print_message("%lu programs, %lu of them searched to the end\n", compared, whole);
    assert_true(2 * whole > compared);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(explore_finds_the_outcomes_of_a_search_with_no_reduction),
    };
    return RUN_CASES(cases);
}
