/* The record of the calling process, as its wrapper has left it. */
#pragma once

#include "core/launch/packet.h"

struct join_terms {
    /* It may be a mere helper of the wrapper, as an interpreter may. It then joins only ranks with
     * its identity or of other sections. It goes on alone if some rank ends or arrives with another
     * program, or when its patience runs out. */
    bool is_tentative;
    int patience_milliseconds; /* if negative, it goes on alone only when some rank ends */
    const char *identity;      /* such as the path of a script; NULL for that of the executable */
};

/* Fills in the ARRIVAL, whose first descriptor is the caller's to close. Returns false with errno
 * set if it cannot. */
bool description_pack(int rank, char **argv, struct join_terms terms, struct packet *packet);
