/* A player is one of the program's threads, with its modelled clock. Unless a comment says
 * otherwise, all here belongs to whoever has the turn (baton.h). */
#pragma once

#include "core/waiting/wait.h"
#include "predict/events.h"
#include "predict/stopwatch.h"

#include <time.h>

struct player {
    struct modelled_pe *pe;
    double time;
    double asleep; /* how much of its elapsed time it has slept */
    bool is_outside, has_ended;
    bool is_sleeping; /* in real time */

    /* Of a thread other than the main one. */
    double lead; /* of the clocks that it reads, by sleeps that held nobody up */
    double sleep_began, sleep_length;
    bool is_listed;
    uint64_t cpu_counted;
    struct player *next_helper;

    /* Set by its own thread before it first asks for the turn, or each time. */
    clockid_t cpu_clock;
    pid_t kernel_id;
    const struct thread *thread;
    _Atomic uint64_t cpu_at_start; /* roughly, when it last left */
    _Atomic bool is_calling;       /* from before it asks for the turn until it has let it go */
    double stretch;                /* what a main thread has computed since it left the library */
    bool gathers_pace; /* the call comes after what the PE's other threads have computed */

    struct event turn;
    _Atomic uint32_t state; /* baton.c's */
    struct player *next_arrival;

    const struct wait *wait; /* that blocks it, or NULL */
    struct player *prev_waiter, *next_waiter;
    /* Of its last wait: when it ended, and when another PE began whatever ended it. */
    double woken_at, cause_began;
};

struct modelled_pe {
    int number;
    struct player main, *helpers;
    _Atomic int living;
    int queued;               /* its players that wait for the turn or are blocked */
    double spawned, joined;   /* when its latest thread began, and when the latest ended */
    bool is_detached;         /* it runs its own code without the turn */
    struct event turn_back;   /* after that */
    bool has_pointer;         /* into another PE's memory */
    double touched_at;        /* the last delivery to it while it was detached, or negative */
    uint64_t cpu_at_touch;    /* of its main thread */
    bool attends;             /* it is waiting in the library, so it serves requests for data */
    struct event *unattended; /* those that came at other times, latest first */

    double computing, waiting; /* its main thread's */
    double finished_at;        /* negative until then */
};

extern INTERNAL struct modelled_pe *modelled_pes;

/* NULL before the thread starts, and after it ends. */
extern THREAD_LOCAL struct player *this_player;

/* The first PE that was found to spin outside the library, or -1. From then on times are rough. */
extern INTERNAL _Atomic int spinning_pe;

void players_open(void);
void players_close(void);

/* On any thread, and with those that have ended. */
void players_for_each(void (*visit)(struct player *player));

/* On a thread that starts, without the turn. Sets this_player. */
void player_begin(void);
void player_end(struct player *player);

static inline bool player_is_main(const struct player *player)
{
    return player == &player->pe->main;
}

/* It enters the library, so its clock gains what it has computed; or it leaves. */
void player_come_in(struct player *player);
void player_go_out(struct player *player);

/* Time that counts as computing. */
void player_spend(struct player *player, double time);

/* Around a real sleep of a thread other than the main one. The second says whether it took modelled
 * time, which it does only if the PE had nothing else to do: a thread that ticks in the background
 * must not drag its PE along. */
void helper_begin_sleep(struct player *helper, double length);
bool helper_end_sleep(struct player *helper);

/* Modelled time for so much of this machine's. */
double compute_time(double nanoseconds);

/* Of all the PE's threads that run their own code. */
uint64_t pe_cpu_nanoseconds(const struct modelled_pe *pe);

/* How long the PE has computed since its main thread left the library, on this machine. */
uint64_t pe_stretch_so_far(const struct modelled_pe *pe);

/* Another PE has written to its memory. */
void pe_note_delivery(struct modelled_pe *pe, double time);

/* Posts the event at that time if the PE attends, or else once it does. */
void pe_post_when_attending(struct modelled_pe *pe, struct event *event, double time);
void pe_attend(struct modelled_pe *pe, double time);
