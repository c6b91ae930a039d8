#include "core/collectives/mismatch.h"

#include "core/findings/finding.h"
#include "core/job/job.h"
#include "core/memory.h"
#include "core/output/pe_list.h"

#include <stdlib.h>

enum difference { SAME, ROUTINE, COMBINER, TYPE, ROOT, COUNT };

static enum difference difference_between(const struct part *one, const struct part *other)
{
    if (one->collective != other->collective)
        return ROUTINE;
    if (one->terms.combiner != other->terms.combiner)
        return COMBINER;
    if (one->terms.scalar != other->terms.scalar)
        return TYPE;
    if (one->terms.root != other->terms.root)
        return ROOT;
    return one->terms.count != other->terms.count ? COUNT : SAME;
}

bool parts_match(const struct part *one, const struct part *other)
{
    return difference_between(one, other) == SAME;
}

static char *side_of(const struct part *part, enum difference difference)
{
    const char *routine = part->call.routine;
    const struct terms *terms = &part->terms;
    if (part->is_bystander)
        return format_text("%s with root MPI_PROC_NULL", routine);
    switch (difference) {
    case COMBINER:
        if (terms->combiner == COMBINE_NONE)
            return format_text("%s, for an operation of the program's own", routine);
        return format_text("%s, for the %s", routine, combiner_name(terms->combiner));
    case TYPE:
        return format_text("%s on %s", routine, scalar_name(terms->scalar));
    case ROOT:
        if (part->group->boundary && terms->root == part->rank)
            return format_text("%s with root MPI_ROOT", routine);
        return format_text("%s with root %d", routine,
                           terms->root - group_side_of(part->group, terms->root).first);
    case COUNT:
        return format_text("%s with %zu %s%s", routine, terms->count,
                           terms->scalar == SCALAR_NONE ? "byte" : "element",
                           terms->count == 1 ? "" : "s");
    default:
        return format_text("%s", routine);
    }
}

void collective_add_side(struct finding *finding, const struct part *part, const char *text)
{
    finding_site_noted(finding, part->group->pes[part->rank], part->call, "%s", text);
}

static _Noreturn void report_disagreement(const struct round *round, enum difference difference)
{
    static const char *const what_differs[] = {
        [ROUTINE] = "routines", [COMBINER] = "operations", [TYPE] = "types",
        [ROOT] = "roots",       [COUNT] = "counts",
    };
    struct finding *finding =
        finding_new(FINDING_COLLECTIVE_MISMATCH,
                    "PEs meet in one collective call with different %s", what_differs[difference]);
    for (int rank = 0; rank < round->size; rank++) {
        char *side = side_of(round->parts[rank], difference);
        collective_add_side(finding, round->parts[rank], side);
        free(side);
    }
    if (difference == ROUTINE)
        finding_help(finding,
                     "all members must make the same collective calls in the same order; "
                     "look for one that only some PEs reach (allocating 0 bytes is no call)");
    else if (difference == ROOT && round->parts[0]->group->boundary)
        finding_help(finding, "on an intercommunicator the root passes MPI_ROOT, the rest of its "
                              "group MPI_PROC_NULL, and the other group the root's rank");
    else
        finding_help(finding, "make the %s the same on every member", what_differs[difference]);
    finding_stop(finding);
}

void settle_terms(const struct round *round)
{
    const struct part *model = round->parts[0];
    for (int rank = 1; rank < round->size && model->is_bystander; rank++)
        model = round->parts[rank];
    for (int rank = 0; rank < round->size; rank++) {
        struct part *part = round->parts[rank];
        if (part->is_bystander && part != model)
            part->terms = model->terms;
        if (!parts_match(model, part))
            report_disagreement(round, difference_between(model, part));
    }
}

void check_bystanders(const struct round *round)
{
    const struct part *own = round->parts[round->worker];
    int root = own->terms.root, boundary = own->group->boundary;
    for (int rank = 0; boundary && rank < round->size; rank++)
        if (round->parts[rank]->is_bystander !=
            (rank != root && (rank < boundary) == (root < boundary)))
            report_disagreement(round, ROOT);
}

struct finding *collective_mismatch_finding(const char *headline, const struct part *one,
                                            const char *one_text, const struct part *other,
                                            const char *other_text)
{
    struct finding *finding = finding_new(FINDING_COLLECTIVE_MISMATCH, "%s", headline);
    collective_add_side(finding, one, one_text);
    collective_add_side(finding, other, other_text);
    finding_help(finding, "pass matching arguments on every member");
    return finding;
}

void collective_mismatch(const char *headline, const struct part *one, const char *one_text,
                         const struct part *other, const char *other_text)
{
    finding_stop(collective_mismatch_finding(headline, one, one_text, other, other_text));
}

/* Moves those that have exited to the end, and counts the others. */
static size_t set_exited_aside(int *pes, size_t count)
{
    size_t alive = 0;
    for (size_t index = 0; index < count; index++) {
        int pe = pes[index];
        if (!job.pes[pe].has_exited) {
            pes[index] = pes[alive];
            pes[alive++] = pe;
        }
    }
    return alive;
}

void describe_absent(FILE *out, int *pes, size_t count)
{
    size_t alive = set_exited_aside(pes, count), exited = count - alive;
    fputs(count ? "for " : "for its work to be done", out);
    if (alive) {
        print_pe_list(out, pes, alive);
        fprintf(out, ", which %s not reached it", alive == 1 ? "has" : "have");
    }
    if (exited) {
        fputs(alive ? ", and " : "", out);
        print_pe_list(out, pes + alive, exited);
        fprintf(out, ", which %s already exited", exited == 1 ? "has" : "have");
    }
}
