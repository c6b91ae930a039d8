/* Seeded programs that are free of races by construction, and their racy twins.
 *
 * A program is one list of steps, of which each PE takes its own. It is made of links: an access to
 * a column, a handover to another PE, and that PE's conflicting access. The columns are interleaved
 * byte by byte, and handovers only point forward in the list. So nothing but a link's own handover
 * orders its two accesses, and a twin that lacks one step of it must have a race. */
#include "tests/support/harness.h"

#include <shmem.h>
#include <stdlib.h>

enum { SEEDS = 150, LINKS = 12, MOST_STEPS = 12 * LINKS, COLUMNS = 3, ROWS = 5, EVERY_PE = -1 };

enum action {
    PUT,
    PUT_NBI,
    GET,
    GET_NBI,
    FENCE,
    QUIET,
    PE_QUIET,
    SYNC,
    BROADCAST,
    SET_FLAG,
    PUT_FLAG,
    SIGNAL,
    WAIT,
    POLL,
};

struct step {
    enum action action;
    int pe, target, context;
    int index; /* of a column or a flag */
};

struct program {
    uint64_t seed;
    int npes, flags;
    struct step steps[MOST_STEPS];
    int count, omitted;
    int link_starts[LINKS + 1];
};

struct memory {
    char table[ROWS][COLUMNS];
    uint64_t flags[MOST_STEPS], words[MOST_STEPS][2];
    shmem_ctx_t contexts[2];
    char buffers[MOST_STEPS][ROWS];
};

static int pick(struct program *program, int bound)
{
    return (int)random_below(&program->seed, (uint64_t)bound);
}

static void add(struct program *program, struct step step)
{
    program->steps[program->count++] = step;
}

static void add_flag(struct program *program, int from, int home, int to, int context)
{
    static const enum action writes[] = {SET_FLAG, SIGNAL, PUT_FLAG};
    bool waits = home == to && pick(program, 2);
    enum action write = writes[waits ? pick(program, 3) : 0];
    add(program, (struct step){write, from, home, context, program->flags});
    add(program, (struct step){waits ? WAIT : POLL, to, home, 0, program->flags++});
}

static void add_message(struct program *program, int from, int to)
{
    int way = pick(program, 4), third = pick(program, program->npes);
    if (from == to)
        return;
    if (way == 0) {
        add(program, (struct step){SYNC, .pe = EVERY_PE});
    } else if (way == 1) {
        add(program, (struct step){BROADCAST, EVERY_PE, from, 0, program->flags++});
    } else if (way == 2 && third != from && third != to) {
        add_flag(program, from, third, third, pick(program, 2));
        add_flag(program, third, to, to, pick(program, 2));
    } else {
        add_flag(program, from, pick(program, 2) ? to : third, to, pick(program, 2));
    }
}

static bool is_write(struct step step)
{
    return step.action == PUT || step.action == PUT_NBI;
}

static void add_handover(struct program *program, struct step first, struct step second)
{
    struct step ordering = first;
    bool shares_path =
        first.pe == second.pe && first.context == second.context && second.action != GET_NBI;
    if (is_write(first) && (shares_path || first.pe != second.pe) && pick(program, 2)) {
        ordering.action = FENCE;
        add(program, ordering);
        if (!shares_path)
            add_flag(program, first.pe, first.target, second.pe, first.context);
        return;
    }
    ordering.action = pick(program, 2) ? QUIET : PE_QUIET;
    if (first.action != GET)
        add(program, ordering);
    add_message(program, first.pe, second.pe);
}

static struct step random_access(struct program *program, int column, bool must_write)
{
    enum action action = (enum action)pick(program, must_write ? PUT_NBI + 1 : GET_NBI + 1);
    int pe = pick(program, program->npes);
    return (struct step){action, pe, column % program->npes, pick(program, 2), column};
}

/* A link's first access is on the PE and context of its column's latest, after a quiet. */
static void generate(struct program *program)
{
    struct step latest[COLUMNS];
    program->npes = 2 + pick(program, 3);
    for (int column = 0; column < COLUMNS; column++)
        latest[column] = random_access(program, column, false);
    for (int link = 0; link < LINKS; link++) {
        int column = pick(program, COLUMNS);
        struct step first = latest[column];
        first.action = QUIET;
        add(program, first);
        first.action = random_access(program, column, false).action;
        program->link_starts[link] = program->count;
        latest[column] = random_access(program, column, !is_write(first));
        add(program, first);
        add_handover(program, first, latest[column]);
        add(program, latest[column]);
    }
    program->link_starts[LINKS] = program->count + 1;
}

static void access_column(struct memory *memory, struct step step, char *buffer)
{
    shmem_ctx_t context = memory->contexts[step.context];
    char *column = &memory->table[0][step.index];
    if (step.action == PUT)
        shmem_ctx_char_iput(context, column, buffer, COLUMNS, 1, ROWS, step.target);
    else if (step.action == GET)
        shmem_ctx_char_iget(context, buffer, column, 1, COLUMNS, ROWS, step.target);
    else if (step.action == PUT_NBI)
        shmem_ctx_char_put_nbi(context, column + 2 * COLUMNS, buffer, 1, step.target);
    else
        shmem_ctx_char_get_nbi(context, buffer, column + 2 * COLUMNS, 1, step.target);
}

static void take(struct memory *memory, struct step step, char *buffer)
{
    shmem_ctx_t context = memory->contexts[step.context];
    uint64_t *flag = &memory->flags[step.index], *words = memory->words[step.index];
    switch (step.action) {
    case FENCE:
        shmem_ctx_fence(context);
        break;
    case QUIET:
        shmem_ctx_quiet(context);
        break;
    case PE_QUIET:
        shmem_ctx_pe_quiet(context, &step.target, 1);
        break;
    case SYNC:
        shmem_sync_all();
        break;
    case BROADCAST:
        shmem_uint64_broadcast(SHMEM_TEAM_WORLD, &words[0], &words[1], 1, step.target);
        break;
    case SET_FLAG:
        shmem_ctx_uint64_atomic_set(context, flag, 1, step.target);
        break;
    case PUT_FLAG:
        shmem_ctx_uint64_p(context, flag, 1, step.target);
        break;
    case SIGNAL:
        shmem_ctx_signal_add(context, flag, 1, step.target);
        break;
    case WAIT:
        shmem_uint64_wait_until(flag, SHMEM_CMP_EQ, 1);
        break;
    case POLL:
        while (!shmem_uint64_atomic_fetch(flag, step.target))
            continue;
        break;
    default:
        access_column(memory, step, buffer);
    }
}

static int execute(void *argument)
{
    const struct program *program = argument;
    shmem_init();
    struct memory *memory = shmem_calloc(1, sizeof *memory);
    memory->contexts[0] = SHMEM_CTX_DEFAULT;
    EXPECT(shmem_ctx_create(0, &memory->contexts[1]) == 0);
    for (int index = 0; index < program->count; index++) {
        struct step step = program->steps[index];
        if (index != program->omitted && (step.pe == EVERY_PE || step.pe == shmem_my_pe()))
            take(memory, step, memory->buffers[index]);
    }
    shmem_ctx_destroy(memory->contexts[1]);
    shmem_finalize();
    return 0;
}

/* Ends the program with one of its links, and leaves out a step of that link's handover. A flag's
 * write must stay, or its reader would hang. Returns false if there is no such step. */
static bool make_racy(struct program *program)
{
    int link = pick(program, LINKS), first = program->link_starts[link];
    program->count = program->link_starts[link + 1] - 1;
    int steps = program->count - first - 2;
    if (!steps)
        return false;
    program->omitted = first + 1 + pick(program, steps);
    enum action action = program->steps[program->omitted].action;
    program->omitted += action == SET_FLAG || action == PUT_FLAG || action == SIGNAL;
    return true;
}

TEST(race_free_programs_pass_and_their_twins_do_not)
{
    int twins = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct program program = {.seed = seed, .omitted = -1};
        generate(&program);
        struct result result = run_pes(program.npes, execute, &program);
        if (result.status)
            fail_msg("seed %d is free of races, but:\n%s", (int)seed, result.err);
        if (!make_racy(&program))
            continue;
        twins++;
        result = run_pes(program.npes, execute, &program);
        if (!result.status)
            fail_msg("seed %d has a race without step %d", (int)seed, program.omitted);
        assert_finding(result, "race", "");
    }
    assert_true(twins > SEEDS / 2);
}

int main(void)
{
    setenv("SHMEMU_CHECK", "1", true);
    const struct CMUnitTest cases[] = {CASE(race_free_programs_pass_and_their_twins_do_not)};
    return RUN_CASES(cases);
}
