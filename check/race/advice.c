#include "check/race/advice.h"

#include "core/memory.h"
#include "core/symbols/fortran_source.h"
#include "core/symbols/symbols.h"

#include <stdlib.h>
#include <string.h>

/* Both texts are to be freed. */
static char *line_of(struct call call)
{
    const struct location *location = symbols_locate(call.return_address);
    if (location->file)
        return format_text("line %d", location->line);
    return location->is_users ? format_text("its call of %s", call.routine)
                              : format_text("%s inside a library", call.routine);
}

static char *gap_between(struct call first, struct call second)
{
    const struct location *one = symbols_locate(first.return_address);
    const struct location *other = symbols_locate(second.return_address);
    if (!one->file || !other->file)
        return format_text("between %s and %s", first.routine, second.routine);
    if (strcmp(one->path, other->path) != 0)
        return format_text("between %s:%d and %s:%d", one->file, one->line, other->file,
                           other->line);
    if (one->line == other->line && strcmp(first.routine, second.routine) != 0)
        return format_text("on line %d, between %s and %s", one->line, first.routine,
                           second.routine);
    if (one->line == other->line)
        return format_text("after line %d, before it runs that line again", one->line);
    return format_text("between lines %d and %d", one->line, other->line);
}

static const char *ordering_routine(const struct access_kind *kind, bool fence_is_enough)
{
    bool is_default = kind->context < (uint64_t)job.npes;
    if (fence_is_enough)
        return is_default ? "shmem_fence" : "shmem_ctx_fence";
    return is_default ? "shmem_quiet" : "shmem_ctx_quiet";
}

/* The earlier was issued before the next call, but is not over by then. */
static void advise_completion(struct finding *finding, const struct race *race, struct call next,
                              bool fence_is_enough)
{
    const struct access_kind *kind = &race->earlier.kind;
    if (race->is_fenced && !fence_is_enough)
        finding_detail(finding, "a fence completes nothing: it only orders what follows it to the "
                                "same PE on the same context, and not nonblocking gets");
    else if (kind->context >= (uint64_t)job.npes)
        finding_detail(finding,
                       "%s is on a created context, which barriers, locks and shmem_quiet "
                       "do not complete",
                       kind->call.routine);
    else
        finding_detail(finding, "%s returns before its %s", kind->call.routine,
                       kind->is_remote ? "access to the other PE is over" : "buffer is free");
    const char *routine = ordering_routine(kind, fence_is_enough);
    if (next.routine) {
        char *gap = gap_between(kind->call, next);
        finding_help(finding, "PE %d needs %s %s", race->earlier.pe, routine, gap);
        free(gap);
    } else {
        char *line = line_of(kind->call);
        finding_help(finding, "PE %d needs %s after %s, before it synchronizes", race->earlier.pe,
                     routine, line);
        free(line);
    }
}

static const char *completing_routine(const struct access_kind *kind)
{
    if (!role_has_target(kind->role))
        return "MPI_Wait";
    if (!kind->is_of_mpi)
        return "shmem_quiet";
    if (!kind->ends_locally)
        return "MPI_Win_flush of that rank, MPI_Win_unlock or MPI_Win_fence";
    return strncmp(kind->call.routine, "MPI_R", strlen("MPI_R")) == 0
               ? "MPI_Wait"
               : "MPI_Win_flush_local or the end of the epoch";
}

static void advise_on_pending_in_mpi(struct finding *finding, const struct race *race)
{
    const struct access_kind *kind = &race->earlier.kind;
    struct call next = race->earlier.pe == race->later.pe && !race->release.call.routine
                           ? race->later.kind.call
                           : race->release.call;
    if (race->is_fenced && kind->is_remote) {
        char *line = line_of(race->later.kind.call);
        finding_detail(finding, "MPI_Win_complete ends an access only at its origin");
        finding_help(finding, "PE %d needs MPI_Win_wait before %s%s", kind->target, line,
                     race->later.pe == kind->target ? "" : " of the other PE");
        free(line);
        return;
    }
    finding_detail(finding, "%s returns before its %s", kind->call.routine,
                   kind->is_remote ? "access to the window is over, and neither a message nor a "
                                     "barrier completes it"
                                   : "buffer is free");
    char *text = next.routine ? gap_between(kind->call, next) : line_of(kind->call);
    finding_help(finding, "PE %d needs %s %s%s%s", race->earlier.pe, completing_routine(kind),
                 next.routine ? "" : "after ", text, kind->is_remote ? "" : ", or another buffer");
    free(text);
}

static bool shares_path(const struct access_kind *kind, int target, uint64_t context)
{
    return kind->is_fenceable && kind->target == target && kind->context == context;
}

static void advise_on_issued(struct finding *finding, const struct race *race)
{
    const struct access_kind *earlier = &race->earlier.kind, *later = &race->later.kind;
    const struct release *release = &race->release;
    if (earlier->is_of_mpi) {
        advise_on_pending_in_mpi(finding, race);
        return;
    }
    /* The specification's text lets a fence order a blocking get, but its table does not. */
    if (race->is_one_agent || (race->earlier.pe == race->later.pe && !release->call.routine))
        advise_completion(finding, race, later->call,
                          later->follows_fence && later->role != ROLE_GET &&
                              shares_path(earlier, later->target, later->context));
    else
        advise_completion(finding, race, release->call,
                          release->call.routine &&
                              shares_path(earlier, release->target, release->context));
}

static void advise_on_unready(struct finding *finding, const struct race *race)
{
    char *gap = gap_between(race->earlier.kind.call, race->later.kind.call);
    finding_detail(finding, "another PE may write a collective's destination and pSync as soon as "
                            "it has made the call itself");
    finding_help(finding, "all its PEs need shmem_team_sync or shmem_barrier_all %s", gap);
    free(gap);
}

/* Returns whether the two were meant to be atomic, and says why they are not. */
static bool advise_on_atomicity(struct finding *finding, const struct access_kind *one,
                                const struct access_kind *other)
{
    bool is_one_atomic = kind_is_atomic(one) || one->manner == MANNER_WATCH;
    bool is_other_atomic = kind_is_atomic(other) || other->manner == MANNER_WATCH;
    if (is_one_atomic != is_other_atomic && (is_one_atomic ? one : other)->is_of_mpi)
        finding_detail(finding, "an accumulate is atomic only with respect to other accumulates");
    else if (is_one_atomic != is_other_atomic && kind_is_atomic(is_one_atomic ? one : other))
        finding_detail(finding, "an atomic operation excludes only other atomic operations, waits "
                                "and tests");
    else if (is_one_atomic != is_other_atomic)
        finding_detail(finding,
                       "a wait or a test may only meet an atomic, a signal or a put of one "
                       "word");
    if (!is_one_atomic || !is_other_atomic)
        return false;
    if (one->scalar != other->scalar)
        finding_help(finding,
                     "use one type for both, or order them: %s and %s are not atomic with "
                     "respect to each other",
                     scalar_name(one->scalar), scalar_name(other->scalar));
    else if (one->is_of_mpi && one->action != other->action && one->phase == other->phase)
        finding_help(finding, "use one operation for both, or order them: accumulates from "
                              "different ranks may meet only with the same one, or MPI_NO_OP");
    else if (one->is_of_mpi)
        finding_help(finding, "check the displacements and their unit, or order the two: their "
                              "elements overlap only in part");
    else if (kind_is_signal(one) && kind_is_signal(other))
        finding_help(finding, "use one signal operator for both, or order them: SHMEM_SIGNAL_SET "
                              "and SHMEM_SIGNAL_ADD are not atomic with respect to each other");
    else
        finding_help(finding, "use contexts of one atomicity domain, or order them: teams from "
                              "SHMEM_TEAM_WORLD and from SHMEM_TEAM_SHARED are in different ones");
    return true;
}

static void advise_on_unordered(struct finding *finding, const struct race *race)
{
    const struct access_kind *earlier = &race->earlier.kind, *later = &race->later.kind;
    char *first = line_of(earlier->call), *second = line_of(later->call);
    if (earlier->manner == MANNER_COLLECTIVE || later->manner == MANNER_COLLECTIVE)
        finding_detail(finding, "a collective uses a PE's buffers from that PE's call until its "
                                "return, which other PEs do not wait for");
    if (race->earlier.pe == race->later.pe)
        finding_help(finding,
                     "nothing orders these two threads, sections or tasks: complete the "
                     "first access, then synchronize them before the second (%s and %s)",
                     first, second);
    else if (race->window.made_by.routine)
        finding_help(finding,
                     "nothing orders %s of PE %d and %s of PE %d: put MPI_Win_fence between them, "
                     "hold an exclusive lock for each, or complete one and then send a message",
                     first, race->earlier.pe, second, race->later.pe);
    else
        finding_help(finding,
                     "nothing orders %s of PE %d and %s of PE %d: put %s between them, or use a %s "
                     "or a lock",
                     first, race->earlier.pe, second, race->later.pe,
                     job_is_mpi_alone() ? "MPI_Barrier" : "shmem_barrier_all",
                     job_is_mpi_alone() ? "message" : "signal");
    free(first);
    free(second);
}

static void advise_on_poll(struct finding *finding)
{
    finding_detail(finding, "a load may never see a flag that another PE sets, or see it before "
                            "the data; from here on this one counts as a wait");
    finding_help(finding, job_is_mpi_alone()
                              ? "poll with MPI_Fetch_and_op and MPI_NO_OP, or wait for a message"
                              : "wait with shmem_wait_until, or poll with shmem_test; if the load "
                                "is no poll, order it with shmem_barrier_all");
}

static void mention_unseen_flag(struct finding *finding, const struct race *race)
{
    const struct sent_flag *flag = &race->unseen_flag;
    char *line = line_of(flag->call);
    finding_detail(finding,
                   "a poll may explain this: no wait on PE %d has seen PE %d's %s (%s); if a loop "
                   "of loads awaits that, use %s there",
                   race->later.pe, flag->pe, flag->call.routine, line,
                   job_is_mpi_alone() ? "MPI_Fetch_and_op" : "shmem_wait_until");
    free(line);
}

/* A Fortran statement that calls MPI frees only what the compiler has allocated for it. */
static bool frees_compilers_copy(const struct race *race)
{
    struct call use = race->earlier.kind.call, next = race->later.kind.call;
    if (race->earlier.pe != race->later.pe || !race->earlier.kind.is_of_mpi ||
        race->earlier.kind.is_remote || strcmp(next.routine, "free") != 0)
        return false;
    const struct location *one = symbols_locate(use.return_address);
    const struct location *other = symbols_locate(next.return_address);
    return is_fortran_source(one->path) && other->path && strcmp(one->path, other->path) == 0 &&
           one->line == other->line;
}

static void advise_on_compilers_copy(struct finding *finding)
{
    finding_detail(finding, "the compiler passes a copy of an expression, or of a section "
                            "that has gaps, and frees it when the call returns");
    finding_help(finding, "pass a contiguous variable, or a first element with a datatype from "
                          "MPI_Type_vector");
}

void advise(struct finding *finding, const struct race *race)
{
    if (race->unseen_flag.call.routine)
        mention_unseen_flag(finding, race);
    if (race->is_poll)
        advise_on_poll(finding);
    else if (frees_compilers_copy(race))
        advise_on_compilers_copy(finding);
    else if (race->returned)
        finding_help(finding, "the function needs %s before it returns, or a buffer that lasts",
                     completing_routine(&race->earlier.kind));
    else if (race->earlier.kind.role == ROLE_FREED)
        finding_help(finding, "free it only after MPI_Win_free or MPI_Win_detach");
    else if (race->is_unready)
        advise_on_unready(finding, race);
    else if (race->is_issue_known &&
             !(kind_is_atomic(&race->earlier.kind) && kind_is_atomic(&race->later.kind)))
        advise_on_issued(finding, race);
    else if (!advise_on_atomicity(finding, &race->earlier.kind, &race->later.kind))
        advise_on_unordered(finding, race);
}
