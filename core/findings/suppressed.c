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

bool site_is_suppressed(const void *return_address)
{
    const char *list = job.options.suppressions;
    bool is_suppressed = false;
    for (const struct location *at = list ? symbols_locate(return_address) : NULL; at;
         at = at->inlined_into)
        for (struct suppression entry = {0}; suppressions_next(list, &entry);)
            if (suppression_matches(entry, at->function, at->path, at->line)) {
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
            dprintf(STDERR_FILENO, "shmemu: the suppression \"%.*s\" matched no race or warning\n",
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
