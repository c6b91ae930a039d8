#include "mpi/collectives/persistent.h"

#include "core/memory.h"

#include <stdlib.h>
#include <uthash.h>

/* A group that some members have yet to fetch. */
struct unfetched_group {
    uint64_t key[2]; /* the communicator's group, and the collective's number there */
    struct group *group;
    int fetched;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct unfetched_group *table;

struct group *next_persistent_group(struct comm *comm)
{
    struct unfetched_group *found;
    pthread_mutex_lock(&lock);
    uint64_t key[2] = {comm->group->id, comm->persistent_collectives++};
    HASH_FIND(hh, table, key, sizeof key, found);
    if (!found) {
        found = allocate(1, sizeof *found);
        *found = (struct unfetched_group){{key[0], key[1]}, .group = group_duplicate(comm->group)};
        HASH_ADD(hh, table, key, sizeof key, found);
    }
    struct group *group = found->group;
    if (++found->fetched < group->size) {
        group_retain(group);
    } else {
        HASH_DEL(table, found);
        free(found);
    }
    pthread_mutex_unlock(&lock);
    return group;
}
