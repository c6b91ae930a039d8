/* Ordered sets of PEs: what is in an MPI_Group. Programs build the same group on every rank, so the
 * job keeps one copy of each set, which never changes. Equal sets therefore have equal addresses.
 */
#pragma once

#include <stdbool.h>

struct member_set {
    int size;
    const int *pes; /* by rank */
};

extern const struct member_set no_members;

/* The job's copy of a list of distinct PEs, with a reference. */
const struct member_set *members_share(const int *pes, int size);

const struct member_set *members_retain(const struct member_set *members);
/* Takes NULL too. */
void members_release(const struct member_set *members);

/* MPI_UNDEFINED for a PE that is not one of them. */
int rank_among(const struct member_set *members, int pe);

/* Whether every PE of the part is in the whole. */
bool members_include(const struct member_set *whole, const struct member_set *part);

/* MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL. */
int compare_members(const struct member_set *one, const struct member_set *other);
