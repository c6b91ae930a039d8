#include "check/race/causes.h"

#include "core/memory.h"
#include "core/symbols/symbols.h"

#include <pthread.h>
#include <stdlib.h>
#include <uthash.h>

/* By its line, since a compiler may make several calls of one. */
static struct blamed_call {
    char *name;
    UT_hash_handle hh;
} * blamed;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Free the result. */
static char *name_of(const struct access_kind *kind)
{
    const struct location *at = symbols_locate(kind->call.return_address);
    if (!at->file)
        return format_text("%p %d", (const void *)at, kind->is_remote);
    return format_text("%s:%d %s %d", at->path, at->line, kind->call.routine, kind->is_remote);
}

static bool is_blamed(const char *name)
{
    struct blamed_call *call = NULL;
    if (name)
        HASH_FIND_STR(blamed, name, call);
    return call;
}

/* Takes the name over. */
static void blame_call(char *name)
{
    if (!name || is_blamed(name)) {
        free(name);
        return;
    }
    struct blamed_call *call = allocate(1, sizeof *call);
    call->name = name;
    HASH_ADD_STR(blamed, name, call);
}

/* The library's call rather than a load or a store, and of two calls the one that writes. */
static bool is_culprit(const struct access_kind *kind, const struct access_kind *other)
{
    if (kind_is_programs(kind) != kind_is_programs(other))
        return kind_is_programs(other);
    return kind->writes;
}

bool cause_is_new(const struct race *race)
{
    const struct access_kind *earlier = &race->earlier.kind, *later = &race->later.kind;
    if (race->returned || earlier->role == ROLE_FREED)
        return true;
    bool is_incomplete = race->is_issue_known && !race->is_unready;
    char *first = is_incomplete || is_culprit(earlier, later) ? name_of(earlier) : NULL;
    char *second = !is_incomplete && is_culprit(later, earlier) ? name_of(later) : NULL;
    pthread_mutex_lock(&lock);
    bool is_new = !is_blamed(first) && !is_blamed(second);
    blame_call(first);
    blame_call(second);
    pthread_mutex_unlock(&lock);
    return is_new;
}

void causes_close(void)
{
    struct blamed_call *call = blamed;
    HASH_CLEAR(hh, blamed);
    for (struct blamed_call *next; call; call = next) {
        next = call->hh.next;
        free(call->name);
        free(call);
    }
}
