/* A history is what must be remembered of one word: the accesses that a later one could still race
 * with, each with the bytes that it touched. It never changes, so words with the same past
 * mostly share one, by its number; 0 is the empty one. Histories and accesses that nothing refers
 * to are collected. All functions need the detector's lock. */
#pragma once

#include "check/race/access.h"

/* An access, at one word. */
struct touch {
    const struct access_record *access;
    uintptr_t word;
    uint8_t bytes;             /* a bit for each */
    const struct clock *known; /* its agent's clock */
    /* For a collective's result, what all who may write it know. Otherwise NULL. */
    const struct clock *known_to_writers;
    bool is_symmetric;
};

void histories_close(void);

/* A record of what the agent does now. */
struct access_record *access_new(struct agent *agent, const struct access_kind *kind,
                                 bool is_of_one_call);

uint64_t access_next_serial(void);

/* Notes the races between the touch and the history, and returns the history that follows. */
uint32_t history_after(uint32_t history, const struct touch *touch);

struct seen_value {
    struct agent *agent;
    const char *variable;
    uint8_t bytes;
    bool sees_flags;       /* as a wait does; a fetch sees only atomics */
    const uint64_t *value; /* NULL if it is not known */
    bool is_news;          /* set by history_seen: the agent had not heard of one of the writes */
};

/* The agent has seen the variable's value, and acquires what the writes in its history carry.
 * Returns the history that follows. */
uint32_t history_seen(uint32_t history, struct seen_value *sighting);

size_t history_length(uint32_t history);
bool history_carries_order(uint32_t history);

/* One of the PE's stores or local buffers that has written some of the bytes, at or after a
 * serial, or NULL. Leaves only those bytes. */
const struct access_record *history_local_write(uint32_t history, uint8_t *bytes, int pe,
                                                uint64_t since);

/* Whether seeing it twice teaches no more than seeing it once. What a signal delivers depends on
 * its value too, and coalesced updates leave what they carry outside the history. */
bool history_tells_all(uint32_t history);

/* Whether so many are alive that their numbers are about to run out. */
bool histories_are_exhausted(void);

/* To collect, keep all that cells and threads refer to, and then sweep. */
bool histories_need_collecting(void);
/* A collection reads so many bytes more from now on, and so waits longer. */
void histories_allow_for(size_t bytes_scanned);
void history_keep(uint32_t history);
void access_keep(struct access_record *access);
void histories_sweep(size_t bytes_scanned);
