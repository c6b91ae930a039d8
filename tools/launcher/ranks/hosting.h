/* Makes a job of the arrivals: picks the process that is to run its PEs, and tells it all that it
 * needs. */
#pragma once

#include "tools/launcher/launcher.h"
#include "tools/launcher/ranks/jobs.h"

void hosting_open(const struct request *request, const struct options *options);

/* Starts a job if the arrivals make one. */
void hosting_review(void);

/* Also for a host that a rank has forked, or that gdb has run. Returns false after a mishap. */
bool hosting_appoint(struct joined_job *job, struct arrival *host);
