/* Findings: how shmemu tells users what they did wrong. Build one, then raise it.
 *
 *     shmemu: error[kind]: the headline
 *       PEs 0-3 at halo.c:41 in exchange()        a site, with its note if it has one
 *       a detail
 *       help: what to do
 *
 * Texts begin in lower case and have no final stop. */
#pragma once

#include "core/call.h"
#include "core/compiler.h"
#include "core/findings/finding_record.h"

struct finding *finding_new(enum finding_kind kind, const char *headline, ...) PRINTF_LIKE(2, 3);

/* A PE and its call. Sites with the same line and note are printed as one. */
void finding_site(struct finding *finding, int pe, struct call call);
void finding_site_noted(struct finding *finding, int pe, struct call call, const char *note, ...)
    PRINTF_LIKE(4, 5);

/* Says which call the latest site means (struct finding_site), if not its thread's present one. */
void finding_pin_site(struct finding *finding, uint64_t bookmark, const void *address);

void finding_detail(struct finding *finding, const char *text, ...) PRINTF_LIKE(2, 3);

/* A detail that says what an address is to the calling PE: its stack, a variable, a heap block. */
void finding_address(struct finding *finding, const void *address);

void finding_help(struct finding *finding, const char *text, ...) PRINTF_LIKE(2, 3);

bool finding_is_suppressed(const struct finding *finding);

/* Each of these four takes the finding over. Those that do not stop print a finding only the first
 * time that its kind comes up at its lines. */

/* An error that ends the job with status 70. PEs that make the same one are reported together. */
_Noreturn void finding_stop(struct finding *finding);
/* An error after which the job goes on, to end with status 70. */
void finding_report(struct finding *finding);
void finding_warn(struct finding *finding);
/* What real libraries tolerate though it is forbidden: a warning, or an error under --check. */
void finding_tolerate(struct finding *finding);

/* For a mistake that going on would probably turn into a crash. */
void finding_stop_unless_suppressed(struct finding *finding);

/* Whether this thread has lately asked about this kind at this call. A mistake in a loop then need
 * not be described again, only to be dropped. */
bool finding_is_repeat(enum finding_kind kind, struct call call);

/* The common case in one call: a stop with the calling PE as its only site. */
_Noreturn void fail(struct call call, enum finding_kind kind, const char *help,
                    const char *headline, ...) PRINTF_LIKE(4, 5);
