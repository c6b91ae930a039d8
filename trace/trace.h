/* --stats, --trace and --report: one observer, outermost, which times every call.
 *
 * While the job runs, each thread records into a lane of its own (recorder.h). At the end the lanes
 * are merged into a profile (profile.h), from which all three outputs are written. */
#pragma once

#include "core/job/observer.h"

extern const struct observer trace_observer;

static inline bool trace_is_wanted(const struct options *options)
{
    return options->stats || options->trace_path || options->report_path;
}
