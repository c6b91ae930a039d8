/* A PE's threads are taken to have a core each. So between two calls of its main thread, the PE
 * takes as long as the thread that computed most. */
#include "predict/player.h"

#include "core/memory.h"
#include "core/supervision/deadlock_os.h"
#include "predict/links.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

/* A PE that calls the library so soon after a delivery was spinning on it. */
enum { PROMPT_NANOSECONDS = 200000 };

struct modelled_pe *modelled_pes;
THREAD_LOCAL struct player *this_player;
_Atomic int spinning_pe;

/* They last until the job ends, since the queue may still hold one that was stopped. */
static struct helper_record {
    struct player player;
    struct helper_record *next;
} * _Atomic helper_records;

void players_open(void)
{
    spinning_pe = -1;
    modelled_pes = allocate((size_t)job.npes, sizeof *modelled_pes);
    for (int number = 0; number < job.npes; number++) {
        struct modelled_pe *pe = &modelled_pes[number];
        pe->number = number;
        pe->main.pe = pe;
        pe->living = 1;
        pe->touched_at = pe->finished_at = -1;
    }
}

void players_close(void)
{
    for (struct helper_record *record = helper_records, *next; record; record = next) {
        next = record->next;
        free(record);
    }
    helper_records = NULL;
    free(modelled_pes);
}

void players_for_each(void (*visit)(struct player *player))
{
    for (int pe = 0; pe < job.npes; pe++)
        visit(&modelled_pes[pe].main);
    for (struct helper_record *record = helper_records; record; record = record->next)
        visit(&record->player);
}

static struct player *add_helper(struct modelled_pe *pe)
{
    struct helper_record *record = allocate(1, sizeof *record);
    record->player.pe = pe;
    record->next = helper_records;
    while (!atomic_compare_exchange_weak(&helper_records, &record->next, record))
        continue;
    pe->living++;
    return &record->player;
}

void player_begin(void)
{
    struct modelled_pe *pe = &modelled_pes[this_pe->number];
    struct player *player = this_thread->is_main ? &pe->main : add_helper(pe);
    pthread_getcpuclockid(pthread_self(), &player->cpu_clock);
    player->kernel_id = this_thread->kernel_id;
    player->thread = this_thread;
    this_thread->parking_word = &player->state;
    this_player = player;
}

void player_end(struct player *player)
{
    struct modelled_pe *pe = player->pe;
    player->has_ended = true;
    if (player->is_listed) {
        pe->joined = MAX(pe->joined, player->time);
        LL_DELETE2(pe->helpers, player, next_helper);
    }
}

void player_spend(struct player *player, double time)
{
    player->time += time;
    player->pe->computing += player_is_main(player) ? time : 0;
}

void helper_begin_sleep(struct player *helper, double length)
{
    helper->sleep_began = helper->time;
    helper->sleep_length = length;
    helper->asleep += length;
    helper->lead += length;
}

/* As when the main thread is joining this one, or waits for it at the end of a parallel region. */
static bool is_waited_for(const struct player *helper)
{
    const struct modelled_pe *pe = helper->pe;
    /* A main thread that calls meanwhile falls asleep for want of the turn, so that comes last. */
    if (!pe->main.has_ended &&
        (!pe->main.is_outside || pe->main.is_sleeping ||
         !kernel_thread_is_asleep(pe->main.kernel_id) || pe->main.is_calling))
        return false;
    for (const struct player *other = pe->helpers; other; other = other->next_helper)
        if (other != helper && !other->is_sleeping && !kernel_thread_is_asleep(other->kernel_id))
            return false;
    return true;
}

bool helper_end_sleep(struct player *helper)
{
    double length = helper->sleep_length;
    helper->sleep_length = 0;
    if (!is_waited_for(helper))
        return false;
    helper->lead -= length;
    helper->time = MAX(helper->time, helper->sleep_began + length);
    return true;
}

double compute_time(double nanoseconds)
{
    return job.options.no_compute ? 0 : nanoseconds / job_machine.cpu_speed;
}

/* Returns what it has used since the last count. */
static double count_cpu(struct player *helper)
{
    if (job.options.no_compute)
        return 0;
    uint64_t before = helper->cpu_counted;
    helper->cpu_counted = MAX(before, cpu_nanoseconds(helper->cpu_clock));
    return compute_time((double)(helper->cpu_counted - before));
}

static void bring_helper_in(struct player *helper)
{
    struct modelled_pe *pe = helper->pe;
    double used = count_cpu(helper);
    if (helper->is_listed) {
        helper->time = MAX(helper->time + used, pe->main.time);
        return;
    }
    helper->is_listed = true;
    helper->time = pe->spawned;
    LL_PREPEND2(pe->helpers, helper, next_helper);
}

static bool was_spinning(const struct modelled_pe *pe)
{
    return pe->touched_at >= 0 &&
           cpu_nanoseconds(pe->main.cpu_clock) - pe->cpu_at_touch < PROMPT_NANOSECONDS;
}

static void bring_main_in(struct player *player)
{
    struct modelled_pe *pe = player->pe;
    if (was_spinning(pe)) {
        atomic_compare_exchange_strong(&spinning_pe, &(int){-1}, pe->number);
        pe->waiting += MAX(0, pe->touched_at - player->time);
        player->time = MAX(player->time, pe->touched_at);
        player->stretch = 0;
    }
    pe->touched_at = -1;
    double end = MAX(player->time + compute_time(player->stretch), pe->joined);
    for (struct player *helper = pe->helpers; helper && player->gathers_pace;
         helper = helper->next_helper)
        if (helper->is_outside) {
            helper->time += count_cpu(helper);
            end = MAX(end, helper->time);
        }
    pe->computing += end - player->time;
    player->time = end;
}

void player_come_in(struct player *player)
{
    player->is_outside = false;
    player->pe->is_detached = false;
    if (player_is_main(player))
        bring_main_in(player);
    else
        bring_helper_in(player);
}

/* What threads use while the main one is in the library is mostly OpenMP's idle spinning. */
void player_go_out(struct player *player)
{
    player->is_outside = true;
    if (!player_is_main(player)) {
        count_cpu(player);
        return;
    }
    for (struct player *helper = player->pe->helpers; helper && player->gathers_pace;
         helper = helper->next_helper)
        if (helper->is_outside) {
            count_cpu(helper);
            helper->time = MAX(helper->time, player->time);
        }
}

uint64_t pe_cpu_nanoseconds(const struct modelled_pe *pe)
{
    uint64_t total = pe->main.has_ended ? 0 : cpu_nanoseconds(pe->main.cpu_clock);
    for (const struct player *helper = pe->helpers; helper; helper = helper->next_helper)
        total += cpu_nanoseconds(helper->cpu_clock);
    return total;
}

uint64_t pe_stretch_so_far(const struct modelled_pe *pe)
{
    uint64_t longest = 0;
    for (const struct player *player = &pe->main; player;
         player = player_is_main(player) ? pe->helpers : player->next_helper) {
        uint64_t start = player_is_main(player) ? player->cpu_at_start : player->cpu_counted;
        uint64_t present = cpu_nanoseconds(player->cpu_clock);
        longest = MAX(longest, present - MIN(start, present));
    }
    return longest;
}

void pe_note_delivery(struct modelled_pe *pe, double time)
{
    if (!pe->is_detached || !pe->main.is_outside || pe->helpers)
        return;
    pe->touched_at = time;
    pe->cpu_at_touch = cpu_nanoseconds(pe->main.cpu_clock);
}

void pe_post_when_attending(struct modelled_pe *pe, struct event *event, double time)
{
    if (pe->attends)
        events_post(event, MAX(time, pe->main.time));
    else
        LL_PREPEND(pe->unattended, event);
}

void pe_attend(struct modelled_pe *pe, double time)
{
    struct event *in_order = NULL;
    for (struct event *event; (event = pe->unattended);) {
        pe->unattended = event->next;
        LL_PREPEND(in_order, event);
    }
    for (; in_order; in_order = in_order->next)
        events_post(in_order, time);
}
