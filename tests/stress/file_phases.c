/* A file of blocks, which the PEs write in turns. Each int holds its own index, plus a salt. */
#include "tests/stress/phases.h"

#include <stdio.h>
#include <stdlib.h>

#define SUCCEED(call) EXPECT((call) == MPI_SUCCESS)

struct layout {
    int block, rounds, salt;
};

static int index_in_file(const struct stage *stage, struct layout layout, int pe, int index)
{
    return (index / layout.block * stage->npes + pe) * layout.block + index % layout.block;
}

static void view_blocks_of(const struct stage *stage, MPI_File file, struct layout layout, int pe)
{
    MPI_Datatype blocks;
    MPI_Type_vector(layout.rounds, layout.block, layout.block * stage->npes, MPI_INT, &blocks);
    MPI_Type_commit(&blocks);
    SUCCEED(MPI_File_set_view(file, (MPI_Offset)sizeof(int) * pe * layout.block, MPI_INT, blocks,
                              "native", MPI_INFO_NULL));
    MPI_Type_free(&blocks);
}

static void write_somehow(struct stage *stage, MPI_File file, struct layout layout, const int *data)
{
    int count = layout.block * layout.rounds, kind = draw(stage, 5);
    if (kind == 0) {
        for (int done = 0; done < count; done += layout.block)
            SUCCEED(MPI_File_write_ordered(file, data + done, layout.block, MPI_INT,
                                           MPI_STATUS_IGNORE));
        return;
    }
    view_blocks_of(stage, file, layout, stage->me);
    MPI_Request request = MPI_REQUEST_NULL;
    dawdle(stage);
    if (kind == 1)
        SUCCEED(MPI_File_write_all(file, data, count, MPI_INT, MPI_STATUS_IGNORE));
    else if (kind == 2)
        SUCCEED(MPI_File_iwrite_at_all(file, 0, data, count, MPI_INT, &request));
    else if (kind == 3)
        SUCCEED(MPI_File_iwrite(file, data, count, MPI_INT, &request));
    else
        SUCCEED(MPI_File_write_at(file, 0, data, count, MPI_INT, MPI_STATUS_IGNORE));
    dawdle(stage);
    SUCCEED(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

/* Each PE takes one block by the shared pointer, and no two get the same. */
static void read_shared(struct stage *stage, MPI_File file, struct layout layout, int *data)
{
    dawdle(stage);
    SUCCEED(MPI_File_read_shared(file, data, layout.block, MPI_INT, MPI_STATUS_IGNORE));
    EXPECT(data[layout.block - 1] == data[0] + layout.block - 1);
    uint64_t taken = UINT64_C(1) << (data[0] - layout.salt) / layout.block % 64;
    MPI_Allreduce(MPI_IN_PLACE, &taken, 1, MPI_UINT64_T, MPI_BOR, stage->comm);
    EXPECT(taken == (UINT64_C(1) << stage->npes) - 1);
}

static void read_some_pe(struct stage *stage, MPI_File file, struct layout layout, int *data)
{
    int count = layout.block * layout.rounds, pe = draw_alone(stage, stage->npes);
    view_blocks_of(stage, file, layout, pe);
    dawdle(stage);
    SUCCEED((draw(stage, 2) ? MPI_File_read_all : MPI_File_read)(file, data, count, MPI_INT,
                                                                 MPI_STATUS_IGNORE));
    for (int index = 0; index < count; index++)
        EXPECT(data[index] == layout.salt + index_in_file(stage, layout, pe, index));
}

void phase_files(struct stage *stage)
{
    struct layout layout = {.block = 1 + draw(stage, 1 << draw(stage, 14))};
    layout.rounds = 1 + draw(stage, 4);
    layout.salt = draw(stage, 1 << 30);
    int count = layout.block * layout.rounds, *data = calloc((size_t)count, sizeof *data);
    for (int index = 0; index < count; index++)
        data[index] = layout.salt + index_in_file(stage, layout, stage->me, index);
    char path[256];
    snprintf(path, sizeof path, "%s/file%d", getenv("SCRATCH"), layout.salt);

    MPI_File file;
    SUCCEED(
        MPI_File_open(stage->comm, path, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    write_somehow(stage, file, layout, data);
    SUCCEED(MPI_File_close(&file));

    SUCCEED(MPI_File_open(stage->comm, path, MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE,
                          MPI_INFO_NULL, &file));
    read_shared(stage, file, layout, data);
    read_some_pe(stage, file, layout, data);
    SUCCEED(MPI_File_close(&file));
    free(data);
}
