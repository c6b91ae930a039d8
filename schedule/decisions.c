#include "schedule/decisions.h"

#include "core/memory.h"

#include <pthread.h>

/* Apart from the scheduler's: an API asks for a choice under locks that a pending operation takes
 * as it is performed. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const struct strategy *strategy;
static struct decision_log answers;
static size_t room;

void decisions_open(const struct strategy *chosen)
{
    answers.count = 0;
    answers.is_cut_short = false;
    strategy = chosen;
    strategy->open();
}

void decisions_close(void)
{
    strategy->close();
}

static bool repeats_last(struct transition transition, bool is_choice)
{
    const struct logged_decision *last = &answers.entries[answers.count - 1];
    return last->is_choice == is_choice && last->transition.kind == transition.kind &&
           last->transition.pe == transition.pe && last->transition.number == transition.number &&
           last->repeats < UINT32_MAX;
}

static void log_answer(struct transition transition, bool is_choice)
{
    if (answers.is_cut_short)
        return;
    if (answers.count && repeats_last(transition, is_choice)) {
        answers.entries[answers.count - 1].repeats++;
    } else if (answers.count == MOST_LOGGED_DECISIONS) {
        answers.is_cut_short = true;
    } else {
        if (answers.count == room) {
            room = room ? 2 * room : 256;
            answers.entries = reallocate(answers.entries, room, sizeof *answers.entries);
        }
        answers.entries[answers.count++] = (struct logged_decision){transition, is_choice, 1};
    }
}

struct transition decide(const struct decision *decision)
{
    pthread_mutex_lock(&lock);
    struct transition transition = strategy->next(decision);
    log_answer(transition, false);
    pthread_mutex_unlock(&lock);
    return transition;
}

size_t decide_among(enum choice_topic topic, size_t count)
{
    pthread_mutex_lock(&lock);
    size_t chosen = strategy->choose(topic, count);
    log_answer((struct transition){.number = chosen}, true);
    pthread_mutex_unlock(&lock);
    return chosen;
}

struct decision_log decisions_logged(void)
{
    return answers;
}
