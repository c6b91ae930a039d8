#include "core/supervision/polls.h"

#include "core/findings/finding_record.h"
#include "core/findings/finding_stream.h"
#include "core/memory.h"
#include "core/supervision/timed_sleep.h"
#include "core/symbols/symbols.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

enum { MOST_TESTS = 4 };

/* In nanoseconds. The first two count from the latest answer. */
enum {
    TIMEOUT = 250000000,
    TIMEOUT_FOR_FURTHER_TESTS = 20000000,
    LIMIT = 2000000000,
    STEP = 2000000,
};

/* The different calls that one thread has missed. */
struct poller {
    uint64_t thread;
    size_t count;
    struct missed_test {
        struct call call;
        char *awaited;
    } tests[MOST_TESTS];
    UT_hash_handle hh;
};

_Atomic bool polls_are_asked_for;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct poller *pollers;
static _Atomic uint32_t answers;

static struct poller *poller_of(const struct thread *thread)
{
    struct poller *poller;
    HASH_FIND(hh, pollers, &thread->id, sizeof thread->id, poller);
    return poller;
}

/* In the order of their addresses, so that PEs in one loop give the same report. */
static void add_test(struct missed_test test)
{
    struct poller *poller = poller_of(this_thread);
    if (!poller) {
        poller = allocate(1, sizeof *poller);
        poller->thread = this_thread->id;
        HASH_ADD(hh, pollers, thread, sizeof poller->thread, poller);
    }
    struct missed_test *place = &poller->tests[poller->count++];
    for (; place > poller->tests &&
           (uintptr_t)place[-1].call.return_address > (uintptr_t)test.call.return_address;
         place--)
        place[0] = place[-1];
    *place = test;
    answers++;
}

void poll_describe(const struct wait *wait)
{
    static THREAD_LOCAL const void *described[MOST_TESTS];
    size_t index = 0;
    while (index < MOST_TESTS && described[index] && described[index] != wait->call.return_address)
        index++;
    if (index == MOST_TESTS || described[index])
        return;

    struct text_stream stream;
    wait->describe(wait, text_begin(&stream));
    char *awaited = text_end(&stream);
    pthread_mutex_lock(&lock);
    if (polls_are_asked_for && *awaited) {
        described[index] = wait->call.return_address;
        add_test((struct missed_test){wait->call, awaited});
    } else {
        free(awaited);
    }
    pthread_mutex_unlock(&lock);
}

static bool is_answer_missing(void)
{
    bool is_missing = false;
    struct thread *thread;
    pthread_mutex_lock(&job.threads_lock);
    pthread_mutex_lock(&lock);
    DL_FOREACH(job.threads, thread) {
        pthread_mutex_lock(&thread->sleep_lock);
        is_missing |= thread->has_polled && thread->state == THREAD_RUNNING &&
                      !thread->sleeping_in && !poller_of(thread);
        pthread_mutex_unlock(&thread->sleep_lock);
    }
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&job.threads_lock);
    return is_missing;
}

static uint64_t answer_timeout(void)
{
    return is_answer_missing() ? TIMEOUT : answers ? TIMEOUT_FOR_FURTHER_TESTS : 0;
}

void polls_ask(void)
{
    answers = 0;
    polls_are_asked_for = true;
    for (uint64_t silence = 0, total = 0; silence < answer_timeout() && total < LIMIT;) {
        uint32_t seen = answers;
        uint64_t step = timed_sleep(&answers, seen, STEP);
        total += step;
        silence = answers == seen ? silence + step : 0;
    }
    polls_are_asked_for = false;
}

static char *note_for(const struct poller *poller, const char *subject)
{
    struct text_stream stream;
    FILE *out = text_begin(&stream);
    const struct missed_test *test = poller->tests;
    fprintf(out, "%spolls in %s %s", subject, test->call.routine, test->awaited);
    while (++test < poller->tests + poller->count) {
        fprintf(out, "\nand polls in %s at ", test->call.routine);
        symbols_print_line(out, test->call.return_address);
        fprintf(out, " %s", test->awaited);
    }
    return text_end(&stream);
}

bool polls_add_site(struct finding *finding, const struct thread *thread, const char *subject)
{
    pthread_mutex_lock(&lock);
    const struct poller *poller = poller_of(thread);
    if (poller)
        finding_add_site(finding, (struct finding_site){thread->pe->number, poller->tests->call,
                                                        .note = note_for(poller, subject)});
    pthread_mutex_unlock(&lock);
    return poller;
}

void polls_forget(void)
{
    pthread_mutex_lock(&lock);
    struct poller *poller = pollers;
    HASH_CLEAR(hh, pollers);
    while (poller) {
        struct poller *next = poller->hh.next;
        for (size_t index = 0; index < poller->count; index++)
            free(poller->tests[index].awaited);
        free(poller);
        poller = next;
    }
    pthread_mutex_unlock(&lock);
}
