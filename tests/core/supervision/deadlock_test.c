/* The proof of deadlock, against threads that act at the worst moment.
 *
 * The supervisor asks each wait's condition, and that lets a test time its events without a clock.
 * PE 0 waits for a goal. An actor is held on its way to it, as if starved of the CPU, and let go
 * just after the supervisor's nth look at PE 0. Whatever n is, there must be no verdict. */
#include "core/supervision/deadlock.h"

#include "core/job/ending.h"
#include "core/waiting/wait.h"
#include "tests/support/harness.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { SURVEYS = 4 };

struct flag {
    _Atomic bool is_up;
    struct bell bell;
};

struct flag_wait {
    struct wait wait;
    struct flag *flag;
};

static struct stage {
    void (*on_second_pe)(void);
    void (*at_the_look)(void);
    int looks_to_go;
    struct flag goal, next_survey, end;
    _Atomic bool is_held, is_released, has_acted;
} stage;

static void raise_flag(struct flag *flag)
{
    flag->is_up = true;
    bell_ring_lightly(&flag->bell);
}

static bool is_up(const struct wait *wait)
{
    return CONTAINER_OF(wait, const struct flag_wait, wait)->flag->is_up;
}

static void await_flag(struct flag *flag, bool (*is_over)(const struct wait *))
{
    struct flag_wait wait = {{.call = THIS_CALL, .is_over = is_over, .bell = &flag->bell}, flag};
    wait_until_over(&wait.wait);
}

static void nap_until(const _Atomic bool *condition)
{
    while (!*condition && !job_end_is_requested())
        usleep(500);
}

static bool is_goal_reached(const struct wait *wait)
{
    bool answer = is_up(wait);
    if (!this_thread && --stage.looks_to_go == 0)
        stage.at_the_look();
    return answer;
}

/* Once woken, PE 0 is starved too, for as long as the survey that has passed it lasts. */
static bool has_next_survey_begun(const struct wait *wait)
{
    if (!this_thread)
        raise_flag(&stage.next_survey);
    return is_up(wait);
}

static int play(void *unused __attribute__((unused)))
{
    if (this_pe->number == 1) {
        stage.on_second_pe();
    } else {
        nap_until(&stage.is_held);
        await_flag(&stage.goal, is_goal_reached);
        await_flag(&stage.next_survey, has_next_survey_begun);
        raise_flag(&stage.end);
    }
    return 0;
}

static struct result run_stage(void (*on_second_pe)(void), void (*at_the_look)(void), int look)
{
    stage = (struct stage){
        .on_second_pe = on_second_pe, .at_the_look = at_the_look, .looks_to_go = look};
    return run_pes(2, play, NULL);
}

static void release_actor(void)
{
    stage.is_released = true;
    nap_until(&stage.has_acted);
}

static void assert_no_verdict(void (*on_second_pe)(void))
{
    for (int look = 1; look <= SURVEYS; look++)
        assert_clean(run_stage(on_second_pe, release_actor, look));
}

static void be_held(void)
{
    stage.is_held = true;
    nap_until(&stage.is_released);
}

static void act(void)
{
    raise_flag(&stage.goal);
    stage.has_acted = true;
}

static void act_and_sleep(void)
{
    be_held();
    act();
    await_flag(&stage.end, is_up);
}

TEST(a_pe_may_act_behind_the_surveys_back)
{
    assert_no_verdict(act_and_sleep);
}

/* The sleeper sees it true, and nobody else ever does. */
static bool was_briefly_true(const struct wait *wait)
{
    (void)wait;
    if (!this_thread || !this_thread->sleeping_in)
        return false;
    be_held();
    return true;
}

static void leave_wait_and_act(void)
{
    await_flag(&stage.end, was_briefly_true);
    act();
}

TEST(a_sleeper_may_be_on_its_way_out)
{
    assert_no_verdict(leave_wait_and_act);
}

static void reach_goal_in_silence(void)
{
    stage.is_held = true;
    while (!stage.goal.bell.has_sleepers)
        usleep(500);
    stage.goal.is_up = true;
    stage.has_acted = true;
}

static void ring_late(void)
{
    nap_until(&stage.has_acted);
    bell_wake(&stage.goal.bell);
}

TEST(a_condition_may_be_true_before_its_sleeper_wakes)
{
    assert_clean(run_stage(reach_goal_in_silence, ring_late, SURVEYS + 1));
}

static void act_in_handler(int number)
{
    (void)number;
    be_held();
    act();
}

static bool is_up_after_signal(const struct wait *wait)
{
    if (this_thread && this_thread->sleeping_in && !stage.is_held)
        raise(SIGRTMIN);
    return is_up(wait);
}

static void handle_signal_in_sleep(void)
{
    await_flag(&stage.end, is_up_after_signal);
}

TEST(a_sleeper_may_be_running_a_handler)
{
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = act_in_handler}, NULL);
    assert_no_verdict(handle_signal_in_sleep);
    signal(SIGRTMIN, SIG_DFL);
}

static pthread_key_t key;

static void act_in_destructor(void *unused)
{
    (void)unused;
    be_held();
    act();
}

static void exit_with_destructor(void)
{
    pthread_setspecific(key, &key);
}

TEST(a_pe_that_has_exited_may_still_be_at_work)
{
    assert_int_equal(pthread_key_create(&key, act_in_destructor), 0);
    assert_no_verdict(exit_with_destructor);
    pthread_key_delete(key);
}

static void act_after_leaving_pe(void *value)
{
    if (this_thread)
        pthread_setspecific(key, value);
    else
        act_in_destructor(value);
}

static void *end_with_destructor(void *unused)
{
    exit_with_destructor();
    return unused;
}

static void join_ending_thread(void)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, end_with_destructor, NULL) == 0);
    pthread_join(thread, NULL);
}

TEST(a_thread_that_has_left_its_pe_may_still_be_at_work)
{
    assert_int_equal(pthread_key_create(&key, act_after_leaving_pe), 0);
    assert_no_verdict(join_ending_thread);
    pthread_key_delete(key);
}

/* As in pthread_create, but the thread never gets as far as running. */
static void announce_thread(void)
{
    struct thread *thread = job_add_thread(this_pe, false);
    stage.is_held = true;
    await_flag(&stage.end, is_up);
    job_remove_thread(thread);
}

TEST(a_thread_may_be_about_to_start)
{
    assert_clean(run_stage(announce_thread, act, SURVEYS + 1));
}

static pthread_mutex_t observers_lock = PTHREAD_MUTEX_INITIALIZER;

static void *hold_lock_for_runtime(void *unused)
{
    deadlock_ignore_this_thread();
    pthread_mutex_lock(&observers_lock);
    stage.is_held = true;
    while (!stage.is_released && !job_end_is_requested())
        sched_yield();
    pthread_mutex_unlock(&observers_lock);
    return unused;
}

static void act_under_lock(void)
{
    struct thread *own = this_thread;
    pthread_t thread;
    job_adopt_thread(NULL);
    pthread_create(&thread, NULL, hold_lock_for_runtime, NULL);
    job_adopt_thread(own);
    nap_until(&stage.is_held);
    pthread_mutex_lock(&observers_lock);
    act();
    pthread_mutex_unlock(&observers_lock);
    pthread_join(thread, NULL);
}

TEST(the_runtimes_thread_may_hold_a_lock)
{
    assert_clean(run_stage(act_under_lock, release_actor, SURVEYS + 1));
}

static void stop_and_continue(void)
{
    pid_t parent = getpid();
    char command[256];
    snprintf(command, sizeof command,
             "kill -STOP %d; while grep -hs ^State /proc/%d/task/*/status | grep -qv '[TtZX] ('; "
             "do :; done; kill -CONT %d",
             parent, parent, parent);
    if (system(command) != 0)
        abort();
}

static void stop_and_release(void)
{
    stop_and_continue();
    release_actor();
}

static void sleep_for_good(void)
{
    stage.is_held = true;
    await_flag(&stage.end, is_up);
}

TEST(stopping_the_process_during_a_proof_changes_no_verdict)
{
    for (int look = 1; look <= SURVEYS; look++) {
        assert_clean(run_stage(leave_wait_and_act, stop_and_release, look));
        assert_finding(run_stage(sleep_for_good, stop_and_continue, look), "deadlock", "waits in");
    }
}

/* A model of a job: each PE waits for one other, or for none, before it is done. */
enum { MODEL_PES = 6 };

struct model {
    int awaited[MODEL_PES];
    struct flag done[MODEL_PES];
};

static int follow_model(void *argument)
{
    struct model *model = argument;
    int awaited = model->awaited[this_pe->number];
    if (awaited < 0)
        usleep(60000); /* long enough for the supervisor to look */
    else
        await_flag(&model->done[awaited], is_up);
    raise_flag(&model->done[this_pe->number]);
    return 0;
}

static bool has_cycle(const struct model *model)
{
    for (int pe = 0; pe < MODEL_PES; pe++) {
        int at = pe;
        for (int steps = 0; steps < MODEL_PES && at >= 0; steps++)
            at = model->awaited[at];
        if (at >= 0)
            return true;
    }
    return false;
}

TEST(a_deadlock_is_reported_exactly_when_the_waits_form_a_cycle)
{
    uint64_t seed = 4;
    for (int round = 0; round < 16; round++) {
        struct model model = {0};
        for (int pe = 0; pe < MODEL_PES; pe++)
            model.awaited[pe] = (int)random_below(&seed, MODEL_PES + 4) - 4;
        struct result result = run_pes(MODEL_PES, follow_model, &model);
        if (has_cycle(&model))
            assert_finding(result, "deadlock", "waits in await_flag");
        else
            assert_clean(result);
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_pe_may_act_behind_the_surveys_back),
        CASE(a_sleeper_may_be_on_its_way_out),
        CASE(a_condition_may_be_true_before_its_sleeper_wakes),
        CASE(a_sleeper_may_be_running_a_handler),
        CASE(a_pe_that_has_exited_may_still_be_at_work),
        CASE(a_thread_that_has_left_its_pe_may_still_be_at_work),
        CASE(a_thread_may_be_about_to_start),
        CASE(the_runtimes_thread_may_hold_a_lock),
        CASE(stopping_the_process_during_a_proof_changes_no_verdict),
        CASE(a_deadlock_is_reported_exactly_when_the_waits_form_a_cycle),
    };
    return RUN_CASES(cases);
}
