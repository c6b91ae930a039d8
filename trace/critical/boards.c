#include "trace/critical/boards.h"

#include "core/job/job.h"
#include "core/memory.h"

#include <stdlib.h>
#include <sys/param.h>

enum { POSTINGS = 16, WATCHED_RANGES = 4 };

struct board {
    /* They only grow, under the lock. Every put reads them. */
    CACHE_ALIGNED struct watched_range {
        _Atomic uintptr_t start, end;
    } watched[WATCHED_RANGES];

    CACHE_ALIGNED pthread_mutex_t lock;
    uint64_t last_serial;
    struct board_entry {
        uintptr_t start, end;
        uint64_t serial;
        uint32_t site;
        struct posting posting;
    } * entries; /* once there is one */
};

static struct board *boards;

void boards_open(void)
{
    boards = allocate_aligned((size_t)job.npes, sizeof *boards);
    for (int pe = 0; pe < job.npes; pe++)
        pthread_mutex_init(&boards[pe].lock, NULL);
}

void boards_destroy(void)
{
    for (struct board *board = boards; board < boards + job.npes; board++) {
        for (size_t index = 0; board->entries && index < POSTINGS; index++)
            path_release(board->entries[index].posting.path);
        free(board->entries);
        pthread_mutex_destroy(&board->lock);
    }
    free(boards);
}

/* By how much the range must grow to hold the span. */
static uintptr_t growth_for(const struct watched_range *range, struct board_span span)
{
    uintptr_t start = range->start, end = range->end;
    return MAX(end, span.end) - end + start - MIN(start, span.start);
}

static struct watched_range *range_for(struct board *board, struct board_span span)
{
    struct watched_range *best = board->watched;
    for (struct watched_range *range = best; range < board->watched + WATCHED_RANGES; range++) {
        if (!range->end || !growth_for(range, span))
            return range;
        best = growth_for(range, span) < growth_for(best, span) ? range : best;
    }
    return best;
}

void boards_watch(struct board_span span)
{
    struct board *board = &boards[span.board];
    struct watched_range *range = range_for(board, span);
    if (span.start == span.end || (range->end && !growth_for(range, span)))
        return;
    pthread_mutex_lock(&board->lock);
    range = range_for(board, span);
    range->start = range->end ? MIN(range->start, span.start) : span.start;
    range->end = MAX(range->end, span.end);
    pthread_mutex_unlock(&board->lock);
}

bool boards_are_watched(struct board_span span)
{
    const struct watched_range *watched = boards[span.board].watched;
    for (size_t index = 0; index < WATCHED_RANGES && watched[index].end; index++)
        if (span.start < watched[index].end && span.end > watched[index].start)
            return true;
    return false;
}

/* The oldest, but a site that has half the board makes room itself: a flood of data must not push
 * out the flag before it. */
static struct board_entry *entry_to_replace(struct board_entry *entries, uint32_t site)
{
    struct board_entry *oldest = entries, *oldest_of_site = NULL;
    size_t of_site = 0;
    for (struct board_entry *entry = entries; entry < entries + POSTINGS; entry++) {
        oldest = entry->serial < oldest->serial ? entry : oldest;
        if (entry->site == site && (!of_site++ || entry->serial < oldest_of_site->serial))
            oldest_of_site = entry;
    }
    return oldest->serial && of_site >= POSTINGS / 2 ? oldest_of_site : oldest;
}

void boards_post(struct board_span span, uint32_t site, struct posting posting)
{
    struct board *board = &boards[span.board];
    pthread_mutex_lock(&board->lock);
    if (!board->entries)
        board->entries = allocate(POSTINGS, sizeof *board->entries);
    struct board_entry *entry = entry_to_replace(board->entries, site);
    struct path *replaced = entry->posting.path;
    *entry = (struct board_entry){span.start, span.end, ++board->last_serial, site, posting};
    pthread_mutex_unlock(&board->lock);
    path_release(replaced);
}

/* An arrival is an estimate, and may be a little late. */
static bool has_arrived(struct posting posting, uint64_t now)
{
    return posting.arrival - (posting.arrival - posting.path->time) / 4 <= now;
}

struct posting boards_latest(struct board_span span, int lane, uint64_t now)
{
    struct board *board = &boards[span.board];
    struct posting latest = {0};
    pthread_mutex_lock(&board->lock);
    for (size_t index = 0; board->entries && index < POSTINGS; index++) {
        const struct board_entry *entry = &board->entries[index];
        if (span.start < entry->end && span.end > entry->start &&
            entry->posting.path->lane != lane && entry->posting.arrival >= latest.arrival &&
            has_arrived(entry->posting, now))
            latest = entry->posting;
    }
    if (latest.path)
        path_retain(latest.path);
    pthread_mutex_unlock(&board->lock);
    return latest;
}
