#include "schedule/steer/surroundings.h"

#include "core/job/job.h"
#include "core/job/observer.h"
#include "core/job/repetition.h"
#include "core/memory.h"
#include "core/system/os.h"
#include "schedule/runners.h"
#include "schedule/steer/recording.h"

#include <sys/param.h>
#include <uthash.h>

enum { HIGHEST_PROCESS = 1 << 22, PROCESS_NUMBERS = 1 << 22 };
/* A loop that waits for a time must get there, so the steps grow. */
enum { NANOSECONDS_PER_READING = 1000, READINGS_PER_GROWTH = 1024 };

static struct pe_clock {
    _Atomic uint64_t time, readings;
    uint64_t steps; /* of its PE */
} * clocks;

/* Updates commute, so none of them may learn the time from another. */
static struct word_clock {
    uint64_t location, written, updated;
    UT_hash_handle hh;
} * word_clocks;

static _Atomic uint64_t free_since; /* by the system's clock */

/* Once PEs run freely, nothing repeats anyway, and threads may wait for each other by the clock. */
static uint64_t time_running_freely(void)
{
    if (runners_are_serialized())
        return 0;
    atomic_compare_exchange_strong(&free_since, &(uint64_t){0}, os_nanoseconds());
    uint64_t since = free_since;
    return os_nanoseconds() - since;
}

static uint64_t read_clock(void)
{
    struct pe_clock *own = &clocks[this_pe->number < 0 ? 0 : this_pe->number];
    run_record->facts.has_asked_time = true;
    if (runners_are_serialized())
        own->time += NANOSECONDS_PER_READING * (1 + own->readings++ / READINGS_PER_GROWTH);
    return own->time + time_running_freely();
}

/* A loop of sleeps may be waiting for another PE. If that does not end it, the watchdog will. */
static void let_others_run(struct call call)
{
    enum { FIRST_TURN = 256, LAST_TURN = 4096 };
    static THREAD_LOCAL uint64_t sleeps, steps;
    const struct pe_clock *own = &clocks[this_pe->number];
    sleeps = steps == own->steps ? sleeps + 1 : 1;
    if (sleeps % FIRST_TURN == 0 && sleeps <= LAST_TURN)
        observe_poll(call);
    steps = own->steps;
}

/* A sleep orders nothing among PEs. But it may be waiting for a timer or a child. */
static bool sleep_for(uint64_t nanoseconds)
{
    if (!runners_are_serialized() || !this_thread)
        return true;
    clocks[this_pe->number].time += nanoseconds;
    let_others_run((struct call){"a sleep", __builtin_return_address(0)});
    return job.program->awaits_outside_events();
}

static void note_process_asked(void)
{
    run_record->facts.has_asked_pid = true;
}

static void note_file_written(void)
{
    run_record->facts.has_written_files = true;
}

static void note_unexplored(const char *reason)
{
    if (runners_are_serialized())
        record_doubt("%s", reason);
}

void surroundings_open(uint32_t date, uint32_t process)
{
    static struct repetition repetition = {
        read_clock, sleep_for, .note_process_asked = note_process_asked,
        .note_file_written = note_file_written, .note_unexplored = note_unexplored};
    repetition.date = date;
    repetition.first_process = (pid_t)(HIGHEST_PROCESS + process % PROCESS_NUMBERS);
    clocks = allocate((size_t)job.npes, sizeof *clocks);
    active_repetition = &repetition;
}

uint64_t surroundings_time(void)
{
    return clocks[this_pe->number].time;
}

uint64_t surroundings_readings(void)
{
    return clocks[this_pe->number].readings;
}

static uint64_t touch_word(const struct footprint *footprint, uint64_t time)
{
    struct word_clock *word;
    HASH_FIND(hh, word_clocks, &footprint->start, sizeof footprint->start, word);
    if (!word && (!time || footprint->mode == READS_BYTES))
        return time;
    if (!word) {
        word = allocate(1, sizeof *word);
        word->location = footprint->start;
        HASH_ADD(hh, word_clocks, location, sizeof word->location, word);
    }
    time = MAX(time, word->written);
    if (footprint->mode == UPDATES_BYTES)
        word->updated = MAX(word->updated, time);
    else
        time = MAX(time, word->updated);
    if (footprint->mode == WRITES_BYTES)
        word->written = time;
    return time;
}

uint64_t surroundings_note_step(const struct step *step, uint64_t time)
{
    if (step->footprint.mode)
        time = touch_word(&step->footprint, time);
    if (!actor_is_operation(step->actor)) {
        clocks[pe_of_actor(step->actor)].time = time;
        clocks[pe_of_actor(step->actor)].steps++;
    }
    return time;
}
