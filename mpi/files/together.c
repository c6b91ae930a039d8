#include "mpi/files/together.h"

#include "core/memory.h"
#include "mpi/collectives/collective.h"

#include <stdlib.h>

static struct joint_transfer *joint_in(const struct round *round, int rank)
{
    return part_in(round, rank)->extra;
}

static bool begin_transfers(const struct round *round)
{
    compare_routines(round);
    struct merged_transfers *merged = &joint_in(round, 0)->merged;
    size_t bytes = 0;
    merged->transfers = allocate((size_t)round->size, sizeof *merged->transfers);
    for (int rank = 0; rank < round->size; rank++) {
        struct file_transfer *transfer = joint_in(round, rank)->transfer;
        if (transfer) {
            merged->transfers[merged->count++] = transfer;
            bytes += transfer->range.size;
        }
    }
    if (!merge_is_worthwhile(merged))
        merged->count = 0;
    return round_needs_help(round, bytes);
}

static void share_transfers(const struct round *round, int rank)
{
    const struct merged_transfers *merged = &joint_in(round, 0)->merged;
    int descriptor = joint_in(round, round->worker)->file->descriptor;
    struct file_transfer *transfer = joint_in(round, rank)->transfer;
    if (merged->count)
        transfer_merged(merged, rank, descriptor);
    else if (transfer)
        transfer_alone(transfer, descriptor);
}

void transfer_together(struct entry *entry, bool writes, struct joint_transfer *joint)
{
    static const struct mpi_collective kinds[] = {
        {{"read from a file", begin_transfers, share_transfers}, .flow = FLOW_ALL_TO_ALL},
        {{"write to a file", begin_transfers, share_transfers}, .flow = FLOW_ALL_TO_ALL},
    };
    meet(entry, joint->file->comm, &kinds[writes], joint);
}

struct file_turn {
    struct shared_file *shared;
    MPI_Offset etypes, offset;
};

static bool begin_turns(const struct round *round)
{
    for (int rank = 0; rank < round->size; rank++) {
        struct file_turn *turn = part_in(round, rank)->extra;
        turn->offset = atomic_fetch_add(&turn->shared->pointer, turn->etypes);
    }
    return false;
}

MPI_Offset take_turn_at_shared_pointer(struct entry *entry, const struct file *file, bool writes,
                                       MPI_Offset etypes)
{
    static const struct mpi_collective kinds[] = {
        {{"ordered read from a file", begin_turns, NULL}, .flow = FLOW_ALL_TO_ALL},
        {{"ordered write to a file", begin_turns, NULL}, .flow = FLOW_ALL_TO_ALL},
    };
    struct file_turn turn = {file->shared, etypes, 0};
    meet(entry, file->comm, &kinds[writes], &turn);
    return turn.offset;
}
