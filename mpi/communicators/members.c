#include "mpi/communicators/members.h"

#include "core/memory.h"

#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

struct ranked_pe {
    int pe, rank;
};

struct shared_members {
    struct member_set members;
    struct ranked_pe *places; /* in the order of their PEs */
    int references;
    UT_hash_handle hh;
    int pes[];
};

const struct member_set no_members;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the table and the references */
static struct shared_members *table;

static struct shared_members *shared_of(const struct member_set *members)
{
    return CONTAINER_OF(members, struct shared_members, members);
}

static int by_pe(const void *left, const void *right)
{
    return ((const struct ranked_pe *)left)->pe - ((const struct ranked_pe *)right)->pe;
}

static struct shared_members *make_copy(const int *pes, int size)
{
    size_t bytes = (size_t)size * sizeof *pes;
    struct shared_members *shared = allocate(1, sizeof *shared + bytes);
    shared->members = (struct member_set){size, memcpy(shared->pes, pes, bytes)};
    shared->places = allocate((size_t)size, sizeof *shared->places);
    for (int rank = 0; rank < size; rank++)
        shared->places[rank] = (struct ranked_pe){pes[rank], rank};
    qsort(shared->places, (size_t)size, sizeof *shared->places, by_pe);
    return shared;
}

const struct member_set *members_share(const int *pes, int size)
{
    if (!size)
        return &no_members;
    unsigned bytes = (unsigned)size * (unsigned)sizeof *pes, hash;
    HASH_VALUE(pes, bytes, hash);
    struct shared_members *shared;
    pthread_mutex_lock(&lock);
    HASH_FIND_BYHASHVALUE(hh, table, pes, bytes, hash, shared);
    if (!shared) {
        shared = make_copy(pes, size);
        HASH_ADD_KEYPTR_BYHASHVALUE(hh, table, shared->pes, bytes, hash, shared);
    }
    shared->references++;
    pthread_mutex_unlock(&lock);
    return &shared->members;
}

const struct member_set *members_retain(const struct member_set *members)
{
    pthread_mutex_lock(&lock);
    if (members->size)
        shared_of(members)->references++;
    pthread_mutex_unlock(&lock);
    return members;
}

void members_release(const struct member_set *members)
{
    if (!members || !members->size)
        return;
    struct shared_members *shared = shared_of(members);
    pthread_mutex_lock(&lock);
    if (--shared->references == 0) {
        HASH_DEL(table, shared);
        free(shared->places);
        free(shared);
    }
    pthread_mutex_unlock(&lock);
}

int rank_among(const struct member_set *members, int pe)
{
    if (!members->size)
        return MPI_UNDEFINED;
    /* Most sets are a run of PEs. */
    int guess = pe - members->pes[0];
    if (guess >= 0 && guess < members->size && members->pes[guess] == pe)
        return guess;
    const struct ranked_pe *found =
        bsearch(&(struct ranked_pe){.pe = pe}, shared_of(members)->places, (size_t)members->size,
                sizeof *found, by_pe);
    return found ? found->rank : MPI_UNDEFINED;
}

bool members_include(const struct member_set *whole, const struct member_set *part)
{
    for (int rank = 0; whole != part && rank < part->size; rank++)
        if (rank_among(whole, part->pes[rank]) == MPI_UNDEFINED)
            return false;
    return true;
}

int compare_members(const struct member_set *one, const struct member_set *other)
{
    if (one == other)
        return MPI_IDENT;
    return one->size == other->size && members_include(one, other) ? MPI_SIMILAR : MPI_UNEQUAL;
}
