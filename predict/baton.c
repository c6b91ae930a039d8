#include "predict/baton.h"

#include "core/job/ending.h"
#include "core/waiting/deadline.h"
#include "predict/waiters.h"

#include <math.h>
#include <sys/param.h>
#include <utlist.h>

enum { STEPS_BETWEEN_SEARCHES = 1024, STEPS_BETWEEN_SEARCHES_PER_PE = 64 };

/* What a step counts for on the clock of deadlines, which stands still otherwise. */
enum { STEP_NANOSECONDS = 10000 };

enum player_state {
    AWAITING_TURN,
    GIVEN_TURN,
    ASIDE,       /* in a signal handler, or stopped in one */
    MISSED_TURN, /* meanwhile */
};

/* The lock guards the first three. Whoever has raised is_inside owns the rest. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct modelled_pe *_Atomic holder;
static bool is_inside;
static struct player *_Atomic arrivals; /* that came without the turn; latest first */

static _Atomic bool are_abolished;
static _Atomic uint64_t steps;
static double now; /* of the last event, or of the last player to enter */
static int steps_since_search;

/* Set by the event that has just happened. */
static struct player *next_player;
static struct modelled_pe *next_holder;

static THREAD_LOCAL bool has_turn, is_asleep;

static void set_has_turn(bool value)
{
    has_turn = value;
    waiters_listen(value);
}

static void choose_player(struct event *event, double time)
{
    (void)time;
    struct player *player = CONTAINER_OF(event, struct player, turn);
    player->pe->queued--;
    player->pe->attends = false;
    next_player = player;
}

static void choose_holder(struct event *event, double time)
{
    (void)time;
    struct modelled_pe *pe = CONTAINER_OF(event, struct modelled_pe, turn_back);
    next_holder = pe->is_detached ? pe : NULL;
}

static void prepare_to_queue(struct player *player)
{
    player->turn.happen = choose_player;
    player->pe->queued++;
}

static void queue(struct player *player)
{
    prepare_to_queue(player);
    events_post(&player->turn, player->time);
}

static void admit_arrivals(void)
{
    if (!arrivals)
        return;
    pthread_mutex_lock(&lock);
    struct player *player = atomic_exchange(&arrivals, NULL);
    pthread_mutex_unlock(&lock);
    for (; player; player = player->next_arrival) {
        if (player->is_outside || !(player_is_main(player) || player->is_listed))
            player_come_in(player);
        queue(player);
    }
}

/* To the PE's own code, or with NULL to nobody. False if somebody has arrived meanwhile. */
static bool let_go(struct modelled_pe *pe)
{
    pthread_mutex_lock(&lock);
    bool is_done = !arrivals || job.is_over;
    if (is_done) {
        holder = pe;
        is_inside = false;
        set_has_turn(false);
    }
    pthread_mutex_unlock(&lock);
    return is_done;
}

static bool hand_to(struct player *player)
{
    holder = player->pe;
    for (;;) {
        if (atomic_compare_exchange_strong(&player->state, &(uint32_t){ASIDE}, MISSED_TURN))
            return false;
        set_has_turn(false);
        if (atomic_compare_exchange_strong(&player->state, &(uint32_t){AWAITING_TURN}, GIVEN_TURN))
            break;
        set_has_turn(true);
    }
    os_wake_all(&player->state);
    return true;
}

void baton_count_step(double time)
{
    if (++steps_since_search < STEPS_BETWEEN_SEARCHES + STEPS_BETWEEN_SEARCHES_PER_PE * job.npes)
        return;
    wait_clock_advance((uint64_t)steps_since_search * STEP_NANOSECONDS);
    steps_since_search = 0;
    waiters_wake_any(time);
}

static struct event *next_event(void)
{
    admit_arrivals();
    baton_count_step(now);
    if (!events_are_due(INFINITY))
        waiters_wake_any(now);
    if (!events_are_due(INFINITY) && waiters_skip_to_deadline())
        waiters_wake_any(now);
    return job.is_over ? NULL : events_take(&now);
}

/* Returns true, and keeps the turn, if the next player is the one given. */
static bool pass_turn(const struct player *self)
{
    for (;;) {
        steps++;
        struct event *event = next_event();
        if (!event && let_go(NULL))
            return false;
        if (!event)
            continue;
        next_player = NULL;
        next_holder = NULL;
        event->happen(event, now);
        waiters_wake(now, now);
        if (next_player && next_player == self) {
            holder = self->pe;
            return true;
        }
        if (next_player && hand_to(next_player))
            return false;
        if (next_holder) {
            if (let_go(next_holder))
                return false;
            events_post(event, now);
        }
    }
}

static void sleep_until_given_turn(struct player *self)
{
    is_asleep = true;
    while (self->state != GIVEN_TURN && !job.is_over)
        os_sleep_on(&self->state, AWAITING_TURN, OS_FOREVER);
    is_asleep = false;
    self->state = AWAITING_TURN;
    thread_stop_if_job_is_over();
    set_has_turn(true);
    stopwatch_note_switch();
}

static void yield_turn(struct player *self)
{
    if (!pass_turn(self))
        sleep_until_given_turn(self);
}

void baton_open(void)
{
    now = 0;
    steps_since_search = 0;
    arrivals = NULL;
    are_abolished = false;
    is_inside = true;
    for (int pe = 0; pe < job.npes; pe++) {
        modelled_pes[pe].turn_back.happen = choose_holder;
        queue(&modelled_pes[pe].main);
    }
    pass_turn(NULL);
}

void baton_begin(void)
{
    sleep_until_given_turn(this_player);
}

/* Takes the turn if it is the PE's or nobody's, and otherwise asks for it. */
static bool take_or_ask(struct player *self)
{
    pthread_mutex_lock(&lock);
    bool takes = !is_inside && (!holder || holder == self->pe);
    if (takes) {
        is_inside = true;
        holder = self->pe;
    } else {
        self->next_arrival = arrivals;
        arrivals = self;
    }
    pthread_mutex_unlock(&lock);
    return takes;
}

void baton_enter(void)
{
    struct player *self = this_player;
    if (take_or_ask(self)) {
        set_has_turn(true);
        steps++;
        player_come_in(self);
    } else {
        sleep_until_given_turn(self);
    }
    now = self->time;
    self->pe->attends = false;
    waiters_wake(now, now);
}

static void go_on_without(struct modelled_pe *pe, double time)
{
    pe->is_detached = pe->attends = true;
    pe_attend(pe, time);
    pass_turn(NULL);
}

static void leave(struct player *self, bool comes_back_soon)
{
    struct modelled_pe *pe = self->pe;
    do
        admit_arrivals();
    while (comes_back_soon && !pe->queued && !let_go(pe));
    if (has_turn)
        go_on_without(pe, self->time);
}

void baton_leave(bool comes_back_soon)
{
    player_go_out(this_player);
    leave(this_player, comes_back_soon);
}

void baton_end(void)
{
    struct player *self = this_player;
    bool has_others = --self->pe->living;
    if (baton_step_aside() || !has_turn)
        return;
    if (self->wait) {
        waiters_remove(self);
        self->pe->queued--;
    }
    self->state = ASIDE;
    player_end(self);
    leave(self, has_others);
}

void baton_catch_up(void)
{
    struct player *self = this_player;
    admit_arrivals();
    if (!events_are_due(self->time))
        return;
    queue(self);
    yield_turn(self);
}

void baton_block(const struct wait *wait)
{
    struct player *self = this_player;
    self->woken_at = self->cause_began = self->time;
    waiters_wake(self->time, self->time);
    if (wait->is_over(wait))
        return;
    prepare_to_queue(self);
    waiters_add(self, wait);
    self->pe->attends = true;
    pe_attend(self->pe, self->time);
    yield_turn(self);
}

void baton_wait(const struct wait *wait)
{
    struct player *self = this_player;
    baton_block(wait);
    if (player_is_main(self))
        self->pe->waiting += MAX(0, MIN(self->cause_began, self->woken_at) - self->time);
    self->time = self->woken_at;
}

bool baton_step_aside(void)
{
    if (!is_asleep)
        return false;
    is_asleep = false;
    if (atomic_exchange(&this_player->state, ASIDE) == GIVEN_TURN) {
        this_player->state = MISSED_TURN;
        set_has_turn(true);
        pass_turn(NULL);
    }
    return true;
}

void baton_step_back(void)
{
    struct player *self = this_player;
    if (atomic_exchange(&self->state, AWAITING_TURN) == MISSED_TURN && take_or_ask(self))
        self->state = GIVEN_TURN;
    is_asleep = true;
}

bool baton_is_held(void)
{
    return holder && !are_abolished;
}

void baton_judge(struct ruling (*judge)(struct baton_holder holder, void *context), void *context)
{
    /* A thread that has crashed may never let go. */
    if (pthread_mutex_trylock(&lock) != 0) {
        judge((struct baton_holder){holder, .steps = steps}, context);
        return;
    }
    struct modelled_pe *pe = holder;
    bool is_free = !is_inside;
    struct ruling ruling = judge(
        (struct baton_holder){
            pe, pe && is_free,
            is_free && (arrivals || events_are_due(INFINITY) || waiters_have_hope()), steps},
        context);
    bool takes_turn = is_free && (!pe || ruling.detaches);
    is_inside |= takes_turn;
    pthread_mutex_unlock(&lock);
    if (!takes_turn)
        return;
    set_has_turn(true);
    if (pe && ruling.back_at >= 0)
        events_post(&pe->turn_back, ruling.back_at);
    if (pe)
        go_on_without(pe, MAX(ruling.back_at, pe->main.time));
    else
        pass_turn(NULL);
}

static void wake_to_stop(struct player *player)
{
    player->state = GIVEN_TURN;
    os_wake_all(&player->state);
}

void baton_abolish(void)
{
    are_abolished = true;
    if (!job.is_over || job.program->owns_process)
        return;
    /* The stacks of sleepers go when they stop, and an event in progress may still use one. */
    enum { TRIES = 1000, PAUSE_NANOSECONDS = 200000 };
    _Atomic uint32_t never_changed = 0;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        pthread_mutex_lock(&lock);
        bool is_quiet = !is_inside;
        pthread_mutex_unlock(&lock);
        if (is_quiet)
            break;
        os_sleep_on(&never_changed, 0, PAUSE_NANOSECONDS);
    }
    players_for_each(wake_to_stop);
}
