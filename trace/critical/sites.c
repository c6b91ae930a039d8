#include "trace/critical/sites.h"

#include "core/interpreter/sites.h"
#include "core/memory.h"

#include <stdlib.h>
#include <uthash.h>

struct site_key {
    const char *routine;
    uintptr_t offset;
};

struct numbered_site {
    struct site_key key;
    struct call call;
    uint32_t number, cure;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct numbered_site *table, **by_number;
static uint32_t cure_count;

uint32_t sites_number(struct call call, int pe)
{
    struct site_key key = {call.routine, call_site_key(call, pe)};
    struct numbered_site *site;
    pthread_mutex_lock(&lock);
    HASH_FIND(hh, table, &key, sizeof key, site);
    if (!site) {
        site = allocate(1, sizeof *site);
        *site = (struct numbered_site){key, call, .number = HASH_COUNT(table) + 1};
        HASH_ADD(hh, table, key, sizeof key, site);
        by_number = reallocate(by_number, site->number + 1, sizeof *by_number);
        by_number[site->number] = site;
    }
    pthread_mutex_unlock(&lock);
    return site->number;
}

uint32_t sites_cure(uint32_t site)
{
    pthread_mutex_lock(&lock);
    if (!by_number[site]->cure)
        by_number[site]->cure = ++cure_count;
    uint32_t cure = by_number[site]->cure;
    pthread_mutex_unlock(&lock);
    return cure;
}

struct call sites_call(uint32_t site)
{
    return by_number[site]->call;
}

uint32_t sites_known_cure(uint32_t site)
{
    return by_number[site]->cure;
}

uint32_t sites_count(void)
{
    return HASH_COUNT(table);
}

void sites_destroy(void)
{
    uint32_t count = HASH_COUNT(table);
    HASH_CLEAR(hh, table);
    for (uint32_t number = 1; number <= count; number++)
        free(by_number[number]);
    free(by_number);
    by_number = NULL;
    cure_count = 0;
}
