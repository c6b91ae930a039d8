#include "core/findings/suppressed.h"

#include "core/findings/finding_log.h"
#include "core/job/job.h"
#include "core/memory.h"
#include "core/options/suppressions.h"
#include "core/symbols/symbols.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool *is_used; /* by where the entry begins in the list; NULL until one is */

static void note_use(struct suppression entry)
{
    pthread_mutex_lock(&lock);
    if (!is_used)
        is_used = allocate(strlen(job.options.suppressions), sizeof *is_used);
    is_used[entry.text - job.options.suppressions] = true;
    pthread_mutex_unlock(&lock);
}

static bool covers_some_kind(struct suppression entry)
{
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (suppression_covers_kind(entry, finding_kind_name(kind)))
            return true;
    return false;
}

bool suppressions_name_known_kinds(void)
{
    for (struct suppression entry = {0}; suppressions_next(job.options.suppressions, &entry);) {
        if (covers_some_kind(entry))
            continue;
        dprintf(STDERR_FILENO,
                "shmemu: the suppression \"%.*s\" names no kind of finding\n  help: the kinds are",
                entry.length, entry.text);
        for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
            dprintf(STDERR_FILENO, " %s%s", finding_kind_name(kind),
                    kind + 1 < FINDING_KIND_COUNT ? "," : "\n");
        return false;
    }
    return true;
}

bool site_is_suppressed(enum finding_kind kind, const void *return_address)
{
    static const struct location nowhere;
    const char *list = job.options.suppressions;
    bool is_suppressed = false;
    for (const struct location *at = list && return_address ? symbols_locate(return_address)
                                                            : &nowhere;
         at; at = at->inlined_into)
        for (struct suppression entry = {0}; suppressions_next(list, &entry);)
            if (suppression_covers_kind(entry, finding_kind_name(kind)) &&
                suppression_matches(entry, at->function, at->path, at->line)) {
                note_use(entry);
                is_suppressed = true;
            }
    return is_suppressed;
}

static void note_warning(const struct finding *finding, void *has_warned)
{
    *(bool *)has_warned |= !finding->is_error;
}

/* One list may serve all of a project's runs, and those that look for no races can match none. */
static bool could_have_matched(void)
{
    bool has_warned = false;
    findings_visit(note_warning, &has_warned);
    return job.options.check || has_warned;
}

void suppressions_name_unused(void)
{
    const char *list =
        job.options.suppressions && could_have_matched() ? job.options.suppressions : "";
    bool has_named = false;
    pthread_mutex_lock(&lock);
    for (struct suppression entry = {0}; suppressions_next(list, &entry);)
        if (!is_used || !is_used[entry.text - list]) {
            dprintf(STDERR_FILENO, "shmemu: the suppression \"%.*s\" matched no finding\n",
                    entry.length, entry.text);
            has_named = true;
        }
    if (has_named)
        dprintf(STDERR_FILENO, "  help: remove what is no longer needed; an entry is %s\n",
                SUPPRESSION_FORM);
    free(is_used);
    is_used = NULL;
    pthread_mutex_unlock(&lock);
}
