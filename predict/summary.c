#include "predict/summary.h"

#include "core/output/predictions.h"
#include "predict/links.h"
#include "predict/overseer.h"

#include <sys/param.h>

static bool is_handed_over;

void summary_note_finish(const struct player *player)
{
    player->pe->finished_at = player->time;
}

/* After shmem_global_exit some PEs never finish. A PE that has finished waits for the others. */
static struct scaling_row sum_up(void)
{
    const struct modelled_pe *first = modelled_pes, *last = first + job.npes - 1;
    double end = 0, computing = 0, waiting = 0;
    for (const struct modelled_pe *pe = first; pe <= last; pe++)
        end = MAX(end, pe->finished_at);
    for (const struct modelled_pe *pe = first; pe <= last; pe++) {
        double stopped = pe->finished_at < 0 ? MIN(pe->main.time, end) : pe->finished_at;
        double own_computing = MIN(pe->computing, stopped);
        computing += own_computing;
        waiting += MIN(pe->waiting, stopped - own_computing) + end - stopped;
    }
    struct scaling_row row = {job.npes, job_node_of(last->number) + 1, .seconds = end / 1e9};
    if (end > 0) {
        row.computing = computing / end / job.npes;
        row.waiting = waiting / end / job.npes;
        row.communicating = MAX(0, 1 - row.computing - row.waiting);
    }
    return row;
}

void summary_hand_over(void)
{
    is_handed_over = predictions_add(job.options.scaling_path, job_machine.name, sum_up());
}

static void print_doubts(void)
{
    if (spinning_pe >= 0)
        fprintf(stderr,
                "shmemu: these times are rough, because PE %d spins outside the library\n"
                "  help: wait with %s\n",
                spinning_pe, job_is_mpi_alone() ? "MPI_Wait or MPI_Test" : "shmem_wait_until");
    else if (overseer_first_unordered() >= 0 && job.options.no_compute)
        fprintf(stderr,
                "shmemu: these times may not repeat exactly, because PE %d stayed outside the "
                "library for over a second\n",
                overseer_first_unordered());
}

void summary_print(void)
{
    struct scaling_row row = sum_up();
    if (!is_handed_over)
        fprintf(stderr,
                "shmemu: %s on %s, with %d PE%s on %d node%s: %.0f%% computing, %.0f%% "
                "communicating, %.0f%% waiting\n",
                duration_text(row.seconds, (char[DURATION_TEXT_SIZE]){0}), job_machine.name,
                row.npes, row.npes == 1 ? "" : "s", row.nodes, row.nodes == 1 ? "" : "s",
                100 * row.computing, 100 * row.communicating, 100 * row.waiting);
    print_doubts();
}
