/* What the collective engine says when members disagree, or some never come. */
#pragma once

#include "core/collectives/part.h"

#include <stdio.h>

/* Whether they have the same collective and terms. */
bool parts_match(const struct part *one, const struct part *other);

/* Ends the job with a collective-mismatch between two members, for a begin that compares more than
 * the terms. Each text completes "PE n at file:line ...". */
_Noreturn void collective_mismatch(const char *headline, const struct part *one,
                                   const char *one_text, const struct part *other,
                                   const char *other_text);

/* The same finding, not yet raised. */
struct finding *collective_mismatch_finding(const char *headline, const struct part *one,
                                            const char *one_text, const struct part *other,
                                            const char *other_text);

/* Names a member, its line and its side of the matter in a finding. */
void collective_add_side(struct finding *finding, const struct part *part, const char *text);

/* Completes "waits in <routine> ...", given the PEs that have not come. Reorders them. */
void describe_absent(FILE *out, int *pes, size_t count);

/* For a round whose parts differ. Gives bystanders the others' terms, and unless all then agree,
 * ends the job with a finding that names each member's. */
COLD void settle_terms(const struct round *round);

/* In a group with two sides, the bystanders must be just the root's companions. */
void check_bystanders(const struct round *round);
