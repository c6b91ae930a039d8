#include "schedule/replay.h"

#include "core/findings/finding.h"
#include "core/options/option_table.h"

#include <inttypes.h>
#include <stdio.h>

static _Atomic bool is_lost, has_reason;
static char reason_of_loss[120];

void replay_reset(void)
{
    is_lost = has_reason = false;
}

void replay_lose(int pe, struct call call, const char *reason, const char *help)
{
    if (job.is_forked_copy || atomic_exchange(&is_lost, true) || job_end_is_requested())
        return;
    snprintf(reason_of_loss, sizeof reason_of_loss, "PE %d %s", pe, reason);
    has_reason = true;
    struct finding *finding =
        finding_new(FINDING_NO_REPLAY, "this run may not replay, because %s", reason_of_loss);
    if (call.routine)
        finding_site_noted(finding, pe, call, "its last call, %s", call.routine);
    finding_detail(finding, "%s",
                   job.options.chaos
                       ? "deliveries are still late and out of order, but timing now has a say"
                       : "from here on the PEs run in parallel, as under --check alone");
    finding_help(finding, "%s", help);
    finding_warn(finding);
}

const char *replay_loss(void)
{
    return has_reason ? reason_of_loss : NULL;
}

void replay_print_command(void)
{
    fprintf(stderr, "shmemu: to %s this run: ", is_lost ? "try to replay" : "replay");
    if (job.argv)
        options_print_command(stderr, &job.options, job.argv);
    else
        fprintf(stderr, "set SHMEMU_CHAOS=%" PRIu64, job.options.chaos_seed);
    fputc('\n', stderr);
}
