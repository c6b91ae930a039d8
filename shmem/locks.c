/* Distributed locks: a ticket lock in PE 0's copy of the variable, which is 0 whenever the lock is
 * free. Otherwise it holds three 16-bit numbers: the ticket being served, the next to hand out, and
 * one more than the holder's PE (0 until the PE whose turn it is has noticed).
 *
 * The holder of ticket t sleeps on the bell of PE t % npes, so a release wakes one waiter.
 *
 * A test cannot queue, and would never succeed while others do. So a PE that has tested for long
 * may take the lock as it passes to the next in line, by moving the ticket being served back. That
 * happens to each waiter at most once. */
#include "core/findings/finding.h"
#include "core/findings/translate.h"
#include "core/job/observer.h"
#include "core/supervision/polls.h"
#include "core/symbols/symbols.h"
#include "core/system/os.h"
#include "core/waiting/wait.h"
#include "shmem/entry.h"
#include "shmem/operations/direct.h"
#include "shmem/ordering.h"

struct lock_state {
    _Alignas(long) uint16_t serving;
    uint16_t next, holder, flags;
};

enum {
    IS_WANTED = 1,  /* by a PE that has tested for long */
    WAS_PASSED = 2, /* the next in line, by such a PE */
    ALL_FLAGS = IS_WANTED | WAS_PASSED,
};

enum { LONG_TESTING = 64 }; /* misses since the PE last got a lock that it had missed */

_Static_assert(sizeof(struct lock_state) == sizeof(long), "the state fills the variable");

typedef _Atomic struct lock_state lock_word;

struct turn_wait {
    struct wait wait;
    lock_word *word;
    uint16_t ticket;
};

static uint16_t as_holder(void)
{
    return (uint16_t)(this_pe->number + 1);
}

static bool is_free(struct lock_state state)
{
    return !(state.serving | state.next | state.holder | state.flags);
}

static struct bell *bell_for(uint16_t ticket)
{
    return &job.pes[ticket % job.npes].bell;
}

static struct finding *misuse(struct call call, lock_word *word, const char *what, const char *help)
{
    struct finding *finding =
        finding_new(FINDING_LOCK_MISUSE, "%s is given %s", call.routine, what);
    struct place place = place_of(word);
    finding_site(finding, this_pe->number, call);
    finding_address(finding,
                    (place.area == PLACE_HEAP ? this_pe->heap : this_pe->image) + place.offset);
    finding_help(finding, "%s", help);
    return finding;
}

static bool is_sound(struct lock_state state)
{
    uint16_t tickets_out = (uint16_t)(state.next - state.serving);
    return is_free(state) || (state.flags <= ALL_FLAGS && state.holder <= job.npes && tickets_out &&
                              tickets_out <= MAX_PES);
}

static void require_sound(struct call call, lock_word *word, struct lock_state state)
{
    if (!is_sound(state))
        finding_stop(misuse(call, word, "a variable that does not hold a lock",
                            "set it to 0 on every PE, then call shmem_barrier_all before its first "
                            "use; after that, only the lock routines may touch it"));
}

static struct finding *taken_twice(struct call call, lock_word *word)
{
    return misuse(call, word, "a lock that this PE already holds",
                  "locks are not recursive, and belong to a PE, not to a thread: call "
                  "shmem_clear_lock first");
}

static bool is_served(const struct wait *wait)
{
    const struct turn_wait *turn = CONTAINER_OF(wait, struct turn_wait, wait);
    struct lock_state state = *turn->word;
    return state.serving == turn->ticket && !is_free(state);
}

static void describe_turn(const struct wait *wait, FILE *out)
{
    const struct turn_wait *turn = CONTAINER_OF(wait, struct turn_wait, wait);
    struct lock_state state = *turn->word;
    fputs(place_of(turn->word).area == PLACE_HEAP ? "for the lock in " : "for the lock ", out);
    symbols_print_object(out, (const void *)turn->word);
    if (state.holder && state.holder <= job.npes)
        fprintf(out, ", which PE %d %s", state.holder - 1,
                job.pes[state.holder - 1].has_exited ? "held when it exited" : "holds");
    else if (is_sound(state) && !is_free(state))
        fputs(", which is passing to the next in line", out);
    else
        fputs(", which the program overwrote while it was in use", out);
}

static bool take_if_free(lock_word *word, struct lock_state *state)
{
    *state = (struct lock_state){0};
    return atomic_compare_exchange_strong(word, state, ((struct lock_state){0, 1, as_holder(), 0}));
}

static void take(struct call call, lock_word *word)
{
    struct lock_state state, changed;
    if (take_if_free(word, &state))
        return;
    do {
        require_sound(call, word, state);
        if (state.holder == as_holder())
            finding_stop(taken_twice(call, word));
        changed = state;
        changed.next++;
    } while (!atomic_compare_exchange_weak(word, &state, changed));

    struct turn_wait turn = {
        {call, is_served, describe_turn, bell_for(state.next), RUNG_SURELY}, word, state.next};
    do {
        wait_until_over(&turn.wait);
        changed = state = *word;
        changed.holder = as_holder();
        changed.flags &= IS_WANTED;
    } while (state.serving != turn.ticket ||
             !atomic_compare_exchange_strong(word, &state, changed));
}

/* Returns whether it took the lock. Otherwise it asks the holder to stand back on release. */
static bool take_in_passing(lock_word *word, struct lock_state state)
{
    bool may_pass = !state.holder && !(state.flags & WAS_PASSED);
    struct lock_state changed = state;
    if (may_pass)
        changed =
            (struct lock_state){(uint16_t)(state.serving - 1), state.next, as_holder(), WAS_PASSED};
    else if (state.flags & IS_WANTED)
        return false;
    else
        changed.flags |= IS_WANTED;
    return atomic_compare_exchange_strong(word, &state, changed) && may_pass;
}

static bool try_to_take(struct call call, lock_word *word)
{
    static THREAD_LOCAL uint64_t misses;
    static THREAD_LOCAL lock_word *last_missed;
    struct lock_state state;
    bool is_taken = take_if_free(word, &state);
    if (!is_taken) {
        require_sound(call, word, state);
        last_missed = word;
        if (state.holder == as_holder())
            finding_tolerate(taken_twice(call, word));
        else if (++misses > LONG_TESTING)
            is_taken = take_in_passing(word, state);
    }
    if (!is_taken) {
        poll_missed_in(
            &(struct turn_wait){{.call = call, .describe = describe_turn}, word, 0}.wait);
    } else if (word == last_missed) {
        misses = 0;
        last_missed = NULL;
    }
    return is_taken;
}

static void release(struct call call, lock_word *word)
{
    /* The compare-and-swap publishes earlier puts to the next holder alone; this puts them before
     * later puts for everybody. Free on x86. */
    atomic_thread_fence(memory_order_release);
    struct lock_state state = {0, 1, as_holder(), 0}, changed = {0};
    while (!atomic_compare_exchange_weak(word, &state, changed)) {
        require_sound(call, word, state);
        if (state.holder != as_holder())
            finding_stop(
                misuse(call, word,
                       is_free(state) ? "a lock that is not held" : "a lock that another PE holds",
                       "clear a lock once, on the PE that set it; shmem_test_lock takes "
                       "it only when it returns 0"));
        changed = (struct lock_state){(uint16_t)(state.serving + 1), state.next, 0,
                                      state.flags & WAS_PASSED};
        if (changed.serving == changed.next)
            changed = (struct lock_state){0};
    }
    if (UNLIKELY(state.flags & IS_WANTED))
        os_yield();
    if (is_free(changed))
        return;
    bell_ring_lightly(bell_for(changed.serving));
    /* Stands back while the next in line takes over. Queueing up again at once would make every
     * later turn cost a trip of the cache line, or, if oversubscribed, a switch of threads. */
    if (is_oversubscribed())
        yield_if_cheap();
    for (int spins = spins_before_waiting() / 2; spins > 0; spins--)
        os_spin_pause();
}

static void perform_lock(struct op *op)
{
    lock_word *word = (lock_word *)(void *)op->lock.word;
    if (op->kind == OP_UNLOCK) {
        release(op->call, word);
    } else if (op->is_nonblocking) {
        op->lock.is_taken = try_to_take(op->call, word);
    } else {
        take(op->call, word);
        op->lock.is_taken = true;
    }
}

static bool lock_slowly(enum op_kind kind, struct call call, long *lock, bool is_test)
{
    initialized_state(call);
    struct op op;
    begin_op(&op, kind, call, perform_lock);
    op.is_nonblocking = is_test;
    op.lock.is_taken = op.lock.is_shared = false;
    op.lock.set = NULL;
    op.lock.word = translate(call, "lock", lock, sizeof *lock, 0, ACCESS_WRITE);
    observe(&op);
    return op.lock.is_taken;
}

static void perform_clear(struct op *op)
{
    imply_quiet(op->call, &this_pe->shmem->default_context);
    lock_slowly(OP_UNLOCK, op->call, op->arguments, false);
}

static lock_word *direct_word(long *lock)
{
    return (lock_word *)(void *)reach_directly(SHMEM_CTX_DEFAULT, lock, sizeof *lock, 0).address;
}

ENTRY(void, shmem_set_lock, long *lock)
{
    lock_word *word = direct_word(lock);
    if (word)
        take(THIS_CALL, word);
    else
        lock_slowly(OP_LOCK, THIS_CALL, lock, false);
}

ENTRY(int, shmem_test_lock, long *lock)
{
    lock_word *word = direct_word(lock);
    return !(word ? try_to_take(THIS_CALL, word) : lock_slowly(OP_LOCK, THIS_CALL, lock, true));
}

ENTRY(void, shmem_clear_lock, long *lock)
{
    lock_word *word = direct_word(lock);
    if (word)
        release(THIS_CALL, word);
    else
        observe_call(THIS_CALL, perform_clear, lock);
}
