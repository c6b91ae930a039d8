/* The launcher's end of the rendezvous (core/launch/messages.h). It takes arrivals in, holds their
 * descriptors until the PEs fetch them, and passes signals and statuses between a host and its
 * proxies. */
#pragma once

#include <stdint.h>

/* Returns the key of the ranks' tickets. */
uint32_t server_open(int npes);
void server_set_section(int rank, int section);
