/* A request that is complete once each of several others is. Those have no handles. */
#pragma once

#include "mpi/requests/request.h"

enum compound_kind {
    /* Its parts are its own. They are concluded and cancelled with it, and the first has its
     * status. */
    COMPOUND_OF_OWN,
    /* Its parts are buffered sends, whose room is free once it is concluded. */
    COMPOUND_OF_BUFFERED,
};

/* Returns an active one to the program. Takes over the array, which is from allocate, and a
 * reference to each part. */
void give_compound(struct entry *entry, enum compound_kind kind, struct mpi_request **parts,
                   size_t count);
