#include "schedule/explore/explore.h"

#include "core/job/ending.h"
#include "core/memory.h"
#include "core/options/option_table.h"
#include "core/output/variety.h"
#include "core/symbols/symbols.h"
#include "core/system/address_sanitizer.h"
#include "schedule/explore/search.h"
#include "schedule/explore/token.h"
#include "schedule/steer/steering.h"
#include "schedule/steer/surroundings.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static struct circumstances circumstances;
static struct variety *variety;
static struct record *own_record; /* of a replay */
static bool is_unseen_run;

/* Free it. */
static char *token_of(const struct plan *plan, const struct run_facts *facts)
{
    static uint64_t fingerprint;
    fingerprint = fingerprint ? fingerprint : job.program->fingerprint();
    return token_write(&(struct token){fingerprint,
                                       job.npes,
                                       plan->order,
                                       plan->seed,
                                       {facts->has_asked_time ? circumstances.date : 0,
                                        facts->has_asked_pid ? circumstances.process : 0},
                                       plan->departure_count,
                                       plan->departures});
}

/* Free it. */
static char *command_of(const struct slot *slot)
{
    struct options options = job.options;
    char *token = token_of(&slot->plan, &slot->record.facts), *command = NULL;
    options.explore = 0;
    options.replay = token;
    FILE *out = open_memstream(&command, &(size_t){0});
    if (out) {
        options_print_command(out, &options, job.argv);
        fclose(out);
    }
    free(token);
    return command ? command : format_text("%s", "");
}

static void note_pass(const struct slot *slot)
{
    if (!variety_add(variety, slot->transcript))
        return;
    char *command = command_of(slot);
    variety_set_replay(variety, command);
    free(command);
}

static void tell_of_pass(const struct search_result *result)
{
    variety_print(variety, stderr);
    uint64_t count = result->schedules ? result->schedules : 1;
    if (*result->doubt)
        fprintf(stderr, "shmemu: explored %" PRIu64 " schedules, not all: %s", count,
                result->doubt);
    else
        fprintf(stderr, "shmemu: explored all %" PRIu64 " schedules", count);
    if (result->first.has_script)
        fputs(" (Python's own loads and stores went unseen)", stderr);
    if (result->first.has_unrebuilt)
        fprintf(stderr, " (loads and stores went unseen; rebuild with `%s --check`)",
                result->first.is_mpi_alone ? "mpicc" : "oshcc");
    fputc('\n', stderr);
}

/* Makes the run once more, for its story and, unless the user has seen it fail, for its output. */
static struct outcome tell_of_failure(const struct search_result *result)
{
    struct slot *slot = result->failed;
    struct outcome outcome = result->outcome;
    struct run_facts before = slot->record.facts;
    if (workers_interruption() && result->was_shown)
        return outcome;
    if (!result->was_shown)
        fprintf(stderr, "shmemu: a run fails, after %" PRIu64 " schedule%s that passed:\n",
                result->schedules, result->schedules == 1 ? "" : "s");
    bool is_reduced = result->is_reliable && slot->plan.order == ORDER_PLAIN;
    if (!result->was_shown || is_reduced) {
        slot->plan.tells_story = is_reduced;
        slot->audience = result->was_shown ? AUDIENCE_NONE : AUDIENCE_USER;
        slot->keeps_transcript = false;
        workers_submit(slot);
        workers_finish(slot);
        outcome = slot->status && !result->was_shown ? outcome_of(slot) : outcome;
        fputs(slot->record.facts.story, stderr);
    }
    slot->record.facts.has_asked_time |= before.has_asked_time;
    slot->record.facts.has_asked_pid |= before.has_asked_pid;
    char *command = command_of(slot);
    fprintf(stderr, "shmemu: to %s this run: %s\n",
            result->is_reliable && slot->status ? "replay" : "try to replay", command);
    free(command);
    return outcome;
}

static void become_run(struct slot *slot, bool (*is_rebuilt)(int pe))
{
    struct options *options = &job.options;
    options->timeout_seconds = slot->timeout_seconds;
    options->transcript_path = slot->keeps_transcript ? slot->transcript_path : NULL;
    options->is_run_of_search = true;
    options->is_unseen = slot->audience != AUDIENCE_USER;
    if (options->is_unseen) {
        options->stdout_pattern = options->stderr_pattern = NULL;
        options->trace_path = options->report_path = NULL;
        options->stats = false;
    }
    is_unseen_run = slot->audience == AUDIENCE_NONE;
    if (is_unseen_run)
        options->journal_path = NULL;
    /* One PE runs at a time, and an arena for each would only have to be mapped. */
    mallopt(M_ARENA_MAX, 1);
    if (slot->audience != AUDIENCE_NONE && options->journal_path && !slot->plan.step_count) {
        options->replay = token_of(
            &slot->plan, &(struct run_facts){.has_asked_time = true, .has_asked_pid = true});
        options->explore = 0;
    }
    steering_follow(&slot->plan, &slot->record, is_rebuilt);
    surroundings_open(circumstances.date, circumstances.process);
}

static bool begin_search(bool (*is_rebuilt)(int pe), struct outcome *outcome)
{
    circumstances = (struct circumstances){(uint32_t)time(NULL), (uint32_t)getpid()};
    struct slot *run = NULL;
    /* The checks read the debug information, which takes longer than a small run does. */
    symbols_read_variables();
    symbols_locate((const char *)job.program->main_address + 1);
    if (!workers_start(job.cores, &run))
        return false;
    if (run) {
        become_run(run, is_rebuilt);
        return true;
    }
    variety = variety_new();
    struct search_result result =
        search_schedules((uint64_t)job.options.explore, job.options.timeout_seconds,
                         (struct search_hooks){note_pass});
    if (result.failed) {
        *outcome = tell_of_failure(&result);
    } else {
        tell_of_pass(&result);
        int signal = workers_interruption();
        *outcome = (struct outcome){signal ? 128 + signal : result.outcome.status, signal};
    }
    variety_free(variety);
    workers_stop();
    /* A core file of the search would replace the run's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    return false;
}

static bool begin_replay(bool (*is_rebuilt)(int pe))
{
    static struct plan plan;
    static struct record record;
    struct token token = {.program = job.program->fingerprint()};
    enum token_verdict verdict = token_read(job.options.replay, &token);
    if (verdict == TOKEN_IS_DAMAGED)
        fprintf(stderr, "shmemu: --replay is \"%s\", but must be what --explore printed\n",
                job.options.replay);
    else if (verdict == TOKEN_IS_OF_OTHER_PROGRAM)
        fputs("shmemu: the program has changed since this run was found, so it cannot be replayed\n"
              "  help: run --explore again\n",
              stderr);
    else if (token.npes != job.npes)
        fprintf(stderr, "shmemu: this run was found with -np %d, and cannot be replayed with %d\n",
                token.npes, job.npes);
    plan = (struct plan){token.order, token.seed, .tells_story = token.order == ORDER_PLAIN,
                         .departure_count = token.departure_count, .departures = token.departures};
    steering_follow(&plan, own_record = &record, is_rebuilt);
    surroundings_open(token.circumstances.date ? token.circumstances.date : (uint32_t)time(NULL),
                      token.circumstances.process);
    return verdict == TOKEN_IS_GOOD && token.npes == job.npes;
}

bool explore_begin(bool (*is_rebuilt)(int pe), struct outcome *outcome)
{
    *outcome = (struct outcome){.status = STATUS_REFUSED};
    if (!job.program->owns_process) {
        fputs("shmemu: --explore and --replay need a program whose main runs on each PE, not one "
              "that calls shmemu_run\n",
              stderr);
        return false;
    }
    return job.options.replay ? begin_replay(is_rebuilt) : begin_search(is_rebuilt, outcome);
}

void explore_end(struct outcome outcome)
{
    /* Nothing is left but the runtime's own destructors, and a sanitizer's search for leaks. */
    if (is_unseen_run && !outcome.status && !outcome.signal && job_all_pes_exited() &&
        !address_sanitizer_is_loaded())
        _exit(0);
    if (own_record && (outcome.status || outcome.signal))
        fputs(own_record->facts.story, stderr);
}
