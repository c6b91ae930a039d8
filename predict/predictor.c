#include "predict/predictor.h"

#include "core/job/ending.h"
#include "core/job/model.h"
#include "predict/baton.h"
#include "predict/calls.h"
#include "predict/flights.h"
#include "predict/links.h"
#include "predict/machine_choice.h"
#include "predict/meetings.h"
#include "predict/overseer.h"
#include "predict/summary.h"
#include "predict/waiters.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

/* When one PE ends the job, the others run on for a moment. */
enum { CALLS_AFTER_THE_END = 256 };

/* A loop that only reads the clock must see it move, and may be waiting for another PE too. */
enum { READING_NANOSECONDS = 25, READINGS_AHEAD = 64 };

/* Where the thread is. An op that comes from the predictor's own code is a signal handler's, or
 * belongs to another PE's event. It is performed at once, and takes no modelled time. */
static THREAD_LOCAL enum place { IN_PROGRAM, IN_CALL, IN_PREDICTOR } place;

static THREAD_LOCAL uint64_t readings_in_a_row, readings_at_last_look;

static enum place move_to(enum place next)
{
    enum place last = place;
    atomic_signal_fence(memory_order_seq_cst);
    place = next;
    atomic_signal_fence(memory_order_seq_cst);
    return last;
}

static bool is_measured(void)
{
    return !job.options.no_compute && player_is_main(this_player);
}

static void enter(bool gathers_pace)
{
    move_to(IN_PREDICTOR);
    this_player->stretch = is_measured() ? stopwatch_stop() : 0;
    this_player->gathers_pace = gathers_pace;
    atomic_store_explicit(&this_player->is_calling, true, memory_order_relaxed);
    baton_enter();
    call_begin();
}

static void leave(bool comes_back_soon)
{
    baton_leave(comes_back_soon);
    atomic_store_explicit(&this_player->is_calling, false, memory_order_relaxed);
    if (is_measured())
        stopwatch_start(&this_player->cpu_at_start);
    move_to(IN_PROGRAM);
}

static bool can_enter(void)
{
    return this_player && place == IN_PROGRAM && !job.is_over;
}

static void pass_on(struct op *op, const struct observer *const *rest)
{
    move_to(IN_CALL);
    observe_rest(op, rest);
    move_to(IN_PREDICTOR);
}

static void start_thread(struct op *op, const struct observer *const *rest)
{
    move_to(IN_PREDICTOR);
    player_begin();
    if (player_is_main(this_player))
        baton_begin();
    else
        baton_enter();
    call_begin();
    pass_on(op, rest);
    leave(true);
}

static void end_thread(struct op *op, const struct observer *const *rest)
{
    if (can_enter()) {
        enter(true);
        flights_await_own_buffers();
    }
    move_to(IN_PREDICTOR);
    observe_rest(op, rest);
    baton_end();
    this_player = NULL;
}

static void stop_if_long_after_the_end(void)
{
    static THREAD_LOCAL unsigned calls;
    if (job_end_is_requested() && ++calls > CALLS_AFTER_THE_END && !this_thread->is_ending_job)
        thread_stop();
}

static void time_call(struct op *op, const struct observer *const *rest)
{
    stop_if_long_after_the_end();
    enter(op->kind != OP_THREAD_CREATE);
    readings_in_a_row = readings_at_last_look = 0;
    pass_on(op, rest);
    call_end(op);
    leave(true);
}

static void wrap_outside(struct op *op, const struct observer *const *rest)
{
    if (op->kind == OP_THREAD_START) {
        start_thread(op, rest);
    } else if (op->kind == OP_THREAD_END && this_player) {
        end_thread(op, rest);
    } else if (can_enter()) {
        time_call(op, rest);
    } else {
        bool is_aside = this_player && baton_step_aside();
        observe_rest(op, rest);
        if (is_aside)
            baton_step_back();
    }
}

static void perform_here(struct op *op, const struct observer *const *rest)
{
    pass_on(op, rest);
    waiters_wake(this_player->time, this_player->time);
}

static void wrap_inside(struct op *op, const struct observer *const *rest)
{
    if (place != IN_CALL) {
        observe_rest(op, rest);
        return;
    }
    move_to(IN_PREDICTOR);
    call_take(op, rest, perform_here);
    move_to(IN_CALL);
}

static uint64_t whole_nanoseconds(double time)
{
    return (uint64_t)(MIN(time, 0x1p62) + 0.5);
}

static uint64_t now(void)
{
    return this_player ? whole_nanoseconds(this_player->time) : 0;
}

static size_t eager_limit(int from, int to)
{
    return link_between(from, to)->eager_limit;
}

static void inquire(void)
{
    if (place != IN_CALL)
        return;
    move_to(IN_PREDICTOR);
    call_inquire();
    move_to(IN_CALL);
}

static void yield(struct call call)
{
    (void)call;
    if (!can_enter())
        return;
    stop_if_long_after_the_end();
    enter(true);
    call_inquire();
    leave(true);
}

static void begin_program(void)
{
    if (can_enter() && is_measured()) {
        stopwatch_note_switch();
        stopwatch_start(&this_player->cpu_at_start);
    }
}

static void end_program(void)
{
    if (!can_enter())
        return;
    enter(true);
    if (this_player->pe->finished_at < 0)
        summary_note_finish(this_player);
    leave(true);
}

static struct model_times read_clock(void)
{
    static THREAD_LOCAL struct model_times last;
    struct player *self = this_player;
    bool enters = can_enter();
    if (!self || (!enters && place != IN_CALL))
        return last;
    int saved_errno = errno;
    if (enters) {
        stop_if_long_after_the_end();
        enter(true);
    }
    double lead = self->lead;
    if (readings_in_a_row++ &&
        whole_nanoseconds(self->time + lead) < last.elapsed + READING_NANOSECONDS)
        player_spend(self, (double)(last.elapsed + READING_NANOSECONDS) - (self->time + lead));
    last =
        (struct model_times){whole_nanoseconds(self->time + lead), whole_nanoseconds(self->asleep)};
    if (enters && readings_in_a_row >= readings_at_last_look + READINGS_AHEAD +
                                           readings_at_last_look / POLLING_TOLERANCE) {
        readings_at_last_look = readings_in_a_row;
        baton_catch_up();
    }
    if (enters)
        leave(true);
    errno = saved_errno;
    return last;
}

/* One too short to count, such as usleep(0), is how a polling loop yields. */
static void sleep_on_main(struct player *self, double length)
{
    if (length < MAX(job_machine.test_time, 1)) {
        call_inquire();
        return;
    }
    self->asleep += length;
    player_spend(self, length);
    baton_catch_up();
}

/* Threads may wait for each other by sleeping, and they work in real time. */
static bool sleep_for(uint64_t nanoseconds, bool is_over)
{
    struct player *self = this_player;
    if (!can_enter())
        return true;
    stop_if_long_after_the_end();
    enter(true);
    bool is_main = player_is_main(self), is_real = self->pe->living > 1 || !is_main;
    if (is_main && (nanoseconds || !is_over))
        sleep_on_main(self, (double)nanoseconds);
    if (!is_main && nanoseconds)
        helper_begin_sleep(self, (double)nanoseconds);
    if (!is_main && is_over && helper_end_sleep(self))
        baton_catch_up();
    self->is_sleeping = is_real && !is_over && nanoseconds;
    leave(!is_main || !self->is_sleeping);
    return is_real;
}

static void release(void)
{
    meetings_close();
    flights_close();
    waiters_close();
    events_clear();
    players_close();
    links_close();
}

static bool open_predictor(void)
{
    /* With one thread running, a poll that yields its core gains nothing. */
    job.is_oversubscribed = false;
    if (job.program->owns_process)
        os_expect_sleepers(job.npes);
    stopwatch_calibrate();
    links_open();
    players_open();
    waiters_open();
    flights_open();
    meetings_open();
    baton_open();
    return true;
}

static void close_predictor(struct outcome outcome)
{
    if (!outcome.status && !outcome.signal)
        summary_print();
    if (!job.program->owns_process)
        release();
}

/* Before the other observers close, so that the report can plot this job too. */
static void stop_predictor(struct outcome outcome)
{
    overseer_stop();
    if (!outcome.status && !outcome.signal)
        summary_hand_over();
}

/* Messages wait in the order of their arrival, so the first is the earliest. */
static size_t choose_first(size_t count)
{
    (void)count;
    return 0;
}

static bool has_pending_ops(void)
{
    return baton_is_held() && flights_are_in_the_air();
}

static const struct scheduling scheduling = {.choose = choose_first,
                                             .is_serializing = baton_is_held,
                                             .has_pending_ops = has_pending_ops,
                                             .yield = yield};

const struct observer stopwatch_observer = {
    .open = open_predictor, .wrap = wrap_outside, .close = close_predictor};
const struct observer predictor_observer = {.open = overseer_start,
                                            .wrap = wrap_inside,
                                            .close = stop_predictor,
                                            .scheduling = &scheduling};

static const struct model interface = {.name = job_machine.name,
                                       .now = now,
                                       .price = links_price,
                                       .eager_limit = eager_limit,
                                       .carry = flight_carry,
                                       .inquire = inquire,
                                       .begin_program = begin_program,
                                       .end_program = end_program,
                                       .read_clock = read_clock,
                                       .sleep = sleep_for};

bool predictor_prepare(void)
{
    active_model = NULL;
    if (!options_name_machine(&job.options))
        return true;
    if (!machine_from_options(&job.options, &job_machine))
        return false;
    job.options.pes_per_node = job_machine.cores_per_node;
    /* A thread that spins while another waits for a core here would seem to compute. */
    if (job.program->owns_process)
        setenv("OMP_WAIT_POLICY", "passive", false);
    active_model = &interface;
    return true;
}
