/* Starting and ending MPI, and what a program can ask about its surroundings. */
#include "core/findings/finding.h"
#include "core/heap/fresh.h"
#include "core/heap/private_blocks.h"
#include "core/job/model.h"
#include "core/job/repetition.h"
#include "core/symbols/symbols.h"
#include "core/system/os.h"
#include "mpi/attributes.h"
#include "mpi/collectives/collective.h"
#include "mpi/leftovers.h"
#include "mpi/lifetime.h"
#include "mpi/rules.h"
#include "shmemu.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

enum { MEMORY_ALIGNMENT = 64 };

static int initialize(struct entry *entry, int required)
{
    struct mpi_pe *pe = entry->pe;
    if (pe->phase != PHASE_FRESH)
        return reject(entry, MPI_ERR_OTHER,
                      "MPI has been initialized before, and can be only once");
    pe->initialized_by = entry->call;
    pe->main_thread = this_thread->id;
    pe->thread_level = add_mpi_user(entry, required);
    pe->phase = PHASE_OPEN;
    return MPI_SUCCESS;
}

ROUTINE(MPI_Init, int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    return initialize(ENTER_ANY_TIME(), MPI_THREAD_SINGLE);
}

ROUTINE(MPI_Init_thread, int *argc, char ***argv, int required, int *provided)
{
    (void)argc;
    (void)argv;
    struct entry *entry = ENTER_ANY_TIME();
    initialize(entry, required);
    return give_int(entry, provided, entry->pe->thread_level);
}

static void expect_initializing_thread(const struct entry *entry)
{
    if (entry->pe->main_thread == this_thread->id || this_thread->is_ending_job)
        return;
    struct finding *finding = finding_new(
        FINDING_THREAD_MISUSE, "MPI_Finalize is called by a thread that did not initialize MPI");
    finding_site(finding, this_pe->number, entry->call);
    finding_site_noted(finding, this_pe->number, entry->pe->initialized_by,
                       "another thread initialized it here");
    finding_help(finding, "join the other threads, then finalize on the one that initialized");
    finding_tolerate(finding);
}

/* No PE leaves before all have come, so the buffers of its sends outlast their receives. */
ROUTINE(MPI_Finalize)
{
    static const struct mpi_collective finalization = {{.name = "finalization"},
                                                       .flow = FLOW_ALL_TO_ALL};
    struct entry *entry = ENTER();
    struct comm *world = comm_of(entry, MPI_COMM_WORLD);
    expect_initializing_thread(entry);
    attributes_delete_all(entry, MPI_COMM_SELF);
    attributes_delete_all(entry, MPI_COMM_WORLD);
    int callback_error = entry->error;
    entry->error = MPI_SUCCESS;
    if (audit_if_last_user(entry))
        complete_and_meet(entry, world, &finalization);
    else
        meet(entry, world, &finalization, NULL);
    report_mpi_leftovers();
    entry->pe->phase = PHASE_FINALIZED;
    remove_mpi_user(entry->pe);
    return callback_error;
}

static void announce_abort(struct call call, int code)
{
    char *line;
    FILE *out = open_memstream(&line, &(size_t){0});
    if (!out)
        return;
    symbols_print_line(out, call.return_address);
    fclose(out);
    job_flush_output();
    fprintf(stderr, "shmemu: PE %d called MPI_Abort with code %d at %s\n", this_pe->number, code,
            line);
    free(line);
}

ROUTINE(MPI_Abort, MPI_Comm comm, int errorcode)
{
    (void)comm;
    /* Only the low byte survives as a status, and a failure must not look like a success. */
    int status = errorcode && errorcode % 256 == 0 ? EXIT_FAILURE : errorcode;
    if (this_thread && status && job_request_end((struct outcome){.status = status}))
        announce_abort(this_call, errorcode);
    job_end(status);
}

static enum phase current_phase(void)
{
    return this_pe->mpi ? this_pe->mpi->phase : PHASE_FRESH;
}

ROUTINE(MPI_Initialized, int *flag)
{
    return give_int(&(struct entry){.call = this_call}, flag, current_phase() != PHASE_FRESH);
}

ROUTINE(MPI_Finalized, int *flag)
{
    return give_int(&(struct entry){.call = this_call}, flag, current_phase() == PHASE_FINALIZED);
}

ROUTINE(MPI_Query_thread, int *provided)
{
    struct entry *entry = ENTER();
    const struct mpi_pe *pe = entry->pe;
    return give_int(entry, provided,
                    pe->phase == PHASE_OPEN ? pe->thread_level : highest_thread_level(pe));
}

ROUTINE(MPI_Is_thread_main, int *flag)
{
    struct entry *entry = ENTER();
    const struct mpi_pe *pe = entry->pe;
    uint64_t first = pe->phase == PHASE_OPEN ? pe->main_thread : pe->threading.initializer;
    return give_int(entry, flag, first == this_thread->id);
}

ROUTINE(MPI_Get_version, int *version, int *subversion)
{
    struct entry entry = {.call = this_call};
    give_int(&entry, version, MPI_VERSION);
    return give_int(&entry, subversion, MPI_SUBVERSION);
}

ROUTINE(MPI_Get_library_version, char *version, int *resultlen)
{
    return give_text(&(struct entry){.call = this_call}, version, resultlen,
                     MPI_MAX_LIBRARY_VERSION_STRING, "shmemu " SHMEMU_VERSION);
}

ROUTINE(MPI_Get_processor_name, char *name, int *resultlen)
{
    struct entry *entry = ENTER();
    char host[MPI_MAX_PROCESSOR_NAME / 2] = "localhost", node[MPI_MAX_PROCESSOR_NAME];
    gethostname(host, sizeof host - 1);
    snprintf(node, sizeof node, "%s-node%d", host, job_node_of(this_pe->number));
    return give_text(entry, name, resultlen, MPI_MAX_PROCESSOR_NAME,
                     job.options.pes_per_node ? node : host);
}

ROUTINE_RETURNING(double, MPI_Wtime)
{
    if (UNLIKELY(active_repetition != NULL))
        return (double)active_repetition->read_clock() * 1e-9;
    return (double)(model_is_on() ? active_model->read_clock().elapsed : os_nanoseconds()) * 1e-9;
}

ROUTINE_RETURNING(double, MPI_Wtick)
{
    return 1e-9;
}

ROUTINE(MPI_Pcontrol, int level)
{
    (void)level;
    return MPI_SUCCESS;
}

static void notice_block(const struct entry *entry, enum op_kind kind, void *block)
{
    if (allocations_are_tracked())
        observe_notice((struct op){kind, .call = entry->call,
                                   .memory = {block, .size = malloc_usable_size(block)}});
}

ROUTINE(MPI_Alloc_mem, MPI_Aint size, MPI_Info info, void *baseptr)
{
    struct entry *entry = ENTER();
    size_t alignment = alignment_asked_for(hints_of(entry, info), MEMORY_ALIGNMENT);
    if (size < 0)
        reject(entry, MPI_ERR_ARG, "the size is negative (%td)", size);
    if (require_pointer(entry, baseptr, "result") &&
        posix_memalign(baseptr, alignment, (size_t)size))
        reject(entry, MPI_ERR_NO_MEM, "cannot allocate %td bytes", size);
    if (!entry->error) {
        fresh_fill(*(void **)baseptr, (size_t)size);
        private_block_add(*(void **)baseptr, (size_t)size, entry->call.return_address);
        notice_block(entry, OP_MEMORY_GIVEN, *(void **)baseptr);
    }
    return entry->error;
}

ROUTINE(MPI_Free_mem, void *base)
{
    struct entry *entry = ENTER();
    notice_block(entry, OP_MEMORY_RETURNED, base);
    private_block_remove(base);
    free(base);
    return entry->error;
}
