/* As generated_test.c, for MPI. The columns are in a window, and are accessed through a datatype by
 * one-sided calls, and by their owner's sends and receives. */
#include "tests/support/ranks.h"

#include <stdlib.h>

enum { SEEDS = 150, LINKS = 10, MOST_STEPS = 8 * LINKS, COLUMNS = 3, ROWS = 5, EVERY_RANK = -1 };

enum action {
    PUT,
    ACCUMULATE,
    RECEIVE,
    START_RECEIVE,
    GET,
    REQUEST_GET,
    FETCH,
    SEND,
    START_SEND,
    ACCESS_COUNT,

    WAIT = ACCESS_COUNT,
    FLUSH,
    FLUSH_ALL,
    FLUSH_LOCAL,
    FENCE,
    BARRIER,
    BROADCAST,
    MESSAGE,
    SYNCHRONOUS_ANSWER,
    FLAG,
};

struct step {
    enum action action;
    int rank, target, column;
};

static struct program {
    uint64_t seed;
    int ranks;
    bool uses_fences;
    struct step steps[MOST_STEPS];
    int count, omitted;
    int link_starts[LINKS], link_ends[LINKS];
} program;

struct memory {
    MPI_Win window, flags;
    MPI_Datatype column;
    unsigned char table[ROWS][COLUMNS], buffers[MOST_STEPS][ROWS];
    MPI_Request requests[MOST_STEPS];
    int request_count;
};

static int pick(int bound)
{
    return (int)random_below(&program.seed, (uint64_t)bound);
}

static void add(enum action action, int who, int target)
{
    program.steps[program.count++] = (struct step){action, who, target, 0};
}

static bool is_write(enum action action)
{
    return action < GET;
}

static bool is_atomic(enum action action)
{
    return action == ACCUMULATE || action == FETCH;
}

static bool is_local(enum action action)
{
    return action == RECEIVE || action == START_RECEIVE || action == SEND || action == START_SEND;
}

/* One that conflicts with the other, if there is one. */
static struct step random_access(int who, int column, const struct step *other)
{
    struct step step = {PUT, who, column % program.ranks, column};
    do
        step.action = (enum action)pick(ACCESS_COUNT);
    while ((is_local(step.action) && who != step.target) ||
           (step.action == REQUEST_GET && program.uses_fences) ||
           (other && !is_write(other->action) && !is_write(step.action)) ||
           (other && is_atomic(other->action) && is_atomic(step.action)));
    return step;
}

/* Returns whether all ranks then know of it. */
static bool add_completion(struct step access)
{
    enum action action = access.action;
    if (action == START_RECEIVE || action == START_SEND || action == REQUEST_GET)
        add(WAIT, access.rank, 0);
    else if (!is_local(action) && program.uses_fences)
        add(FENCE, EVERY_RANK, 0);
    else if (!is_local(action))
        add((enum action)(FLUSH + pick(is_write(action) ? 2 : 3)), access.rank, access.target);
    return program.uses_fences && !is_local(action);
}

static void add_message(int from, int to)
{
    enum action way = (enum action)(BARRIER + pick(FLAG - BARRIER + 1));
    if (from != to)
        add(way, from, to);
}

static void generate(void)
{
    struct step latest[COLUMNS];
    program.ranks = 2 + pick(3);
    program.uses_fences = !pick(3);
    for (int column = 0; column < COLUMNS; column++)
        latest[column] = (struct step){SEND, pick(program.ranks), 0, column};
    for (int link = 0; link < LINKS; link++) {
        int column = pick(COLUMNS), next = pick(program.ranks), third = pick(program.ranks);
        add_completion(latest[column]);
        struct step first = random_access(latest[column].rank, column, NULL);
        program.link_starts[link] = program.count;
        program.steps[program.count++] = first;
        if (!add_completion(first)) {
            bool is_relayed = third != first.rank && third != next && first.rank != next;
            if (is_relayed)
                add(MESSAGE, first.rank, third);
            if (is_relayed)
                add(pick(2) ? MESSAGE : FLAG, third, next);
            else
                add_message(first.rank, next);
        }
        program.link_ends[link] = program.count;
        program.steps[program.count++] = latest[column] = random_access(next, column, &first);
    }
}

static void access_column(struct memory *memory, struct step step, int index)
{
    MPI_Datatype byte = MPI_UNSIGNED_CHAR, type = memory->column;
    MPI_Request *request = &memory->requests[memory->request_count];
    unsigned char *buffer = memory->buffers[index], *column = &memory->table[0][step.column];
    int target = step.target, place = step.column;
    switch (step.action) {
    case PUT:
        MPI_Put(buffer, ROWS, byte, target, place, 1, type, memory->window);
        return;
    case ACCUMULATE:
        MPI_Accumulate(buffer, ROWS, byte, target, place, 1, type, MPI_SUM, memory->window);
        return;
    case GET:
        MPI_Get(buffer, ROWS, byte, target, place, 1, type, memory->window);
        return;
    case FETCH:
        MPI_Get_accumulate(NULL, 0, byte, buffer, ROWS, byte, target, place, 1, type, MPI_NO_OP,
                           memory->window);
        return;
    case RECEIVE:
        MPI_Gather(buffer, ROWS, byte, column, 1, type, 0, MPI_COMM_SELF);
        return;
    case SEND:
        MPI_Sendrecv(column, 1, type, 0, index, buffer, ROWS, byte, 0, index, MPI_COMM_SELF,
                     MPI_STATUS_IGNORE);
        return;
    case REQUEST_GET:
        MPI_Rget(buffer, ROWS, byte, target, place, 1, type, memory->window, request);
        break;
    case START_RECEIVE:
        MPI_Irecv(column, 1, type, 0, index, MPI_COMM_SELF, request);
        MPI_Send(buffer, ROWS, byte, 0, index, MPI_COMM_SELF);
        break;
    default:
        MPI_Iallgather(column, 1, type, buffer, ROWS, byte, MPI_COMM_SELF, request);
    }
    memory->request_count++;
}

static void pass_flag(const struct memory *memory, struct step step, int index)
{
    int value = rank == step.rank;
    if (value) {
        MPI_Accumulate(&value, 1, MPI_INT, 0, index, 1, MPI_INT, MPI_REPLACE, memory->flags);
        MPI_Win_flush(0, memory->flags);
    }
    while (rank == step.target && !value) {
        MPI_Fetch_and_op(NULL, &value, MPI_INT, 0, index, MPI_NO_OP, memory->flags);
        MPI_Win_flush_local(0, memory->flags);
    }
}

static void pass_word(const struct memory *memory, struct step step, int index)
{
    bool is_from = rank == step.rank, is_to = rank == step.target;
    if (step.action == FENCE)
        MPI_Win_fence(0, memory->window);
    else if (step.action == BARRIER)
        MPI_Barrier(WORLD);
    else if (step.action == BROADCAST)
        MPI_Bcast(&(int){0}, 1, MPI_INT, step.rank, WORLD);
    else if (step.action == FLAG)
        pass_flag(memory, step, index);
    else if (step.action == MESSAGE && is_from)
        MPI_Send(NULL, 0, MPI_INT, step.target, index, WORLD);
    else if (step.action == SYNCHRONOUS_ANSWER && is_to)
        MPI_Ssend(NULL, 0, MPI_INT, step.rank, index, WORLD);
    else if (is_from || is_to)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, index, WORLD, MPI_STATUS_IGNORE);
}

static void complete(struct memory *memory, struct step step)
{
    if (step.action == FLUSH) {
        MPI_Win_flush(step.target, memory->window);
    } else if (step.action == FLUSH_ALL) {
        MPI_Win_flush_all(memory->window);
    } else if (step.action == FLUSH_LOCAL) {
        MPI_Win_flush_local(step.target, memory->window);
    } else {
        MPI_Waitall(memory->request_count, memory->requests, MPI_STATUSES_IGNORE);
        memory->request_count = 0;
    }
}

static void execute(void)
{
    int flags[MOST_STEPS] = {0};
    struct memory memory = {0};
    MPI_Type_vector(ROWS, 1, COLUMNS, MPI_UNSIGNED_CHAR, &memory.column);
    MPI_Type_commit(&memory.column);
    MPI_Win_create(memory.table, sizeof memory.table, 1, MPI_INFO_NULL, WORLD, &memory.window);
    MPI_Win_create(flags, sizeof flags, sizeof *flags, MPI_INFO_NULL, WORLD, &memory.flags);
    MPI_Win_lock_all(0, memory.flags);
    if (program.uses_fences)
        MPI_Win_fence(0, memory.window);
    else
        MPI_Win_lock_all(0, memory.window);
    for (int index = 0; index < program.count; index++) {
        struct step step = program.steps[index];
        if (index == program.omitted)
            continue;
        if (step.action >= FENCE)
            pass_word(&memory, step, index);
        else if (step.rank == rank && step.action >= WAIT)
            complete(&memory, step);
        else if (step.rank == rank)
            access_column(&memory, step, index);
    }
    complete(&memory, (struct step){.action = WAIT});
    if (program.uses_fences)
        MPI_Win_fence(0, memory.window);
    else
        MPI_Win_unlock_all(memory.window);
    MPI_Win_unlock_all(memory.flags);
    MPI_Win_free(&memory.window);
    MPI_Win_free(&memory.flags);
    MPI_Type_free(&memory.column);
}

/* Ends the program with one of its links, and leaves out or weakens a step of that link's handover.
 * Returns false if there is no such step. */
static bool make_racy(void)
{
    int link = pick(LINKS), first = program.link_starts[link];
    int steps = program.link_ends[link] - first - 1;
    if (!steps)
        return false;
    program.count = program.link_ends[link] + 1;
    int broken = first + 1 + pick(steps);
    if (program.steps[broken].action == FLUSH && is_write(program.steps[first].action))
        program.steps[broken].action = FLUSH_LOCAL;
    else
        program.omitted = broken;
    return true;
}

TEST(race_free_programs_pass_and_their_twins_do_not)
{
    int twins = 0;
    for (int seed = 1; seed <= SEEDS; seed++) {
        if (seed == SEEDS / 2)
            setenv("SHMEMU_CHAOS", "1", true);
        program = (struct program){.seed = (uint64_t)seed, .omitted = -1};
        generate();
        struct result result = run_ranks(program.ranks, execute);
        if (result.status)
            fail_msg("seed %d is free of races, but:\n%s", seed, result.err);
        if (!make_racy())
            continue;
        twins++;
        result = run_ranks(program.ranks, execute);
        if (!result.status)
            fail_msg("the twin of seed %d has a race", seed);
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
