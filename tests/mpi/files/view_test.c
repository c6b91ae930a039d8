/* Random views against a model: the list of the cells that each rank sees, and an array for the
 * file. A cell is a short, which external32 reverses. */
#include "tests/mpi/files/scratch_file.h"

#include <stdlib.h>
#include <string.h>

enum { RANKS = 3, MOST_RUNS = 12, ROUNDS = 40, UNWRITTEN = -1 };

struct model {
    int lengths[MOST_RUNS], starts[MOST_RUNS], owners[MOST_RUNS], run_count;
    int period, tiles, displacement; /* in cells */
    bool is_external;
};

/* Runs of cells, each for one rank or for none. Some files span several segments. */
static struct model random_model(uint64_t *seed)
{
    struct model model = {.run_count = random_between(seed, 1, MOST_RUNS),
                          .displacement = random_between(seed, 0, 9),
                          .is_external = !random_below(seed, 4)};
    int longest = random_below(seed, 5) ? 20 : 30000, nobody = -!random_below(seed, 2);
    for (int run = 0; run < model.run_count; run++) {
        model.starts[run] = model.period;
        model.period += model.lengths[run] = random_between(seed, 1, longest);
        model.owners[run] = random_between(seed, nobody, RANKS - 1);
    }
    model.tiles = random_below(seed, 8) ? random_between(seed, 1, 3) : 1 + 150000 / model.period;
    return model;
}

static MPI_Datatype filetype_of(const struct model *model)
{
    int lengths[MOST_RUNS];
    for (int run = 0; run < model->run_count; run++)
        lengths[run] = model->owners[run] == rank ? model->lengths[run] : 0;
    MPI_Datatype runs, filetype;
    MPI_Type_indexed(model->run_count, lengths, model->starts, MPI_SHORT, &runs);
    filetype = spaced(runs, model->period * (MPI_Aint)sizeof(short));
    MPI_Type_free(&runs);
    return filetype;
}

static int list_cells(const struct model *model, int owner, int *cells)
{
    int count = 0;
    for (int tile = 0; tile < model->tiles; tile++)
        for (int run = 0; run < model->run_count; run++)
            for (int step = 0; model->owners[run] == owner && step < model->lengths[run]; step++)
                cells[count++] =
                    model->displacement + tile * model->period + model->starts[run] + step;
    return count;
}

static short value_of(int cell)
{
    return (short)(cell % 30011);
}

static void transfer(MPI_File file, int way, bool writes, int offset, short *values, int count,
                     MPI_Datatype type, MPI_Status *status)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_File_seek(file, offset, MPI_SEEK_SET);
    if (way == 0 && writes)
        MPI_File_write_at(file, offset, values, count, type, status);
    else if (way == 0)
        MPI_File_read(file, values, count, type, status);
    else if (way == 1 && writes)
        MPI_File_write_all_c(file, values, count, type, status);
    else if (way == 1)
        MPI_File_read_at_all(file, offset, values, count, type, status);
    else if (way == 2 && writes)
        MPI_File_iwrite_at_all(file, offset, values, count, type, &request);
    else if (way == 2)
        MPI_File_iread_all(file, values, count, type, &request);
    else if (way == 3 && writes)
        MPI_File_iwrite(file, values, count, type, &request);
    else if (way == 3)
        MPI_File_iread_at(file, offset, values, count, type, &request);
    else if (writes && !MPI_File_write_all_begin(file, values, count, type))
        MPI_File_write_all_end(file, values, status);
    else if (!MPI_File_read_at_all_begin(file, offset, values, count, type))
        MPI_File_read_at_all_end(file, values, status);
    if (request != MPI_REQUEST_NULL)
        MPI_Wait(&request, status);
}

static void compare_whole_file(MPI_File file, const struct model *model, int total, int *cells)
{
    short *whole = calloc((size_t)total, sizeof *whole);
    set_view(file, 0, MPI_SHORT, MPI_SHORT, "native");
    MPI_File_read_at(file, 0, whole, total, MPI_SHORT, MPI_STATUS_IGNORE);
    for (int owner = -1; owner < RANKS; owner++)
        for (int index = list_cells(model, owner, cells); index--;) {
            uint16_t value = (uint16_t)(owner < 0 ? UNWRITTEN : value_of(cells[index]));
            EXPECT((uint16_t)whole[cells[index]] ==
                   (model->is_external ? __builtin_bswap16(value) : value));
        }
    free(whole);
}

static void try_model(uint64_t *seed)
{
    struct model model = random_model(seed);
    int total = model.displacement + model.tiles * model.period;
    int step = random_between(seed, 1, 2), *cells = calloc((size_t)total, sizeof *cells);
    int count = list_cells(&model, rank, cells), head = count * random_between(seed, 0, 7) / 7;
    size_t bytes = 2 * (size_t)total * sizeof(short);
    short *values = memset(malloc(bytes), UNWRITTEN, bytes);
    MPI_Datatype type = spaced(MPI_SHORT, step * (MPI_Aint)sizeof(short));
    MPI_Status status;
    MPI_Offset offset;

    MPI_File file = open_scratch(WORLD, TEMPORARY);
    MPI_File_write_all(file, values, rank ? 0 : total, MPI_SHORT, &status);
    sync_barrier_sync(file);
    const char *representation = model.is_external ? "external32" : "native";
    set_view(file, 2 * (MPI_Offset)model.displacement, MPI_SHORT, filetype_of(&model),
             representation);
    for (ptrdiff_t index = 0; index < count; index++)
        values[index * step] = value_of(cells[index]);
    transfer(file, random_between(seed, 0, 4), true, head, values + (ptrdiff_t)head * step,
             count - head, type, &status);
    EXPECT(count_in(&status, type) == count - head);
    transfer(file, random_between(seed, 0, 4), true, 0, values, head, type, &status);
    MPI_File_get_byte_offset(file, head, &offset);
    EXPECT(head == count || offset == 2 * (MPI_Offset)cells[head]);
    sync_barrier_sync(file);
    if (rank == 0) {
        MPI_File own = open_scratch(MPI_COMM_SELF, MPI_MODE_RDONLY);
        compare_whole_file(own, &model, total, cells);
        MPI_File_close(&own);
        list_cells(&model, rank, cells);
    }

    int cut = random_between(seed, total / 2, total), left = 0;
    while (left < count && cells[left] < cut)
        left++;
    MPI_File_set_size(file, 2 * (MPI_Offset)cut);
    MPI_File_seek(file, 0, MPI_SEEK_END);
    MPI_File_get_position(file, &offset);
    EXPECT(offset == left);
    memset(values, UNWRITTEN, bytes);
    transfer(file, random_between(seed, 0, 4), false, head, values, count - head, type, &status);
    EXPECT(count_in(&status, type) == (left > head ? left - head : 0));
    for (int index = 0; index < (count - head) * step; index++)
        EXPECT(values[index] == (index % step || head + index / step >= left
                                     ? UNWRITTEN
                                     : value_of(cells[head + index / step])));
    MPI_File_close(&file);
    MPI_Type_free(&type);
    free(values);
    free(cells);
}

RANKS_TEST(random_views_agree_with_a_model, RANKS)
{
    for (uint64_t round = 1; round <= ROUNDS; round++)
        try_model(&(uint64_t){round});
}

PORTABLE_TEST(and_so_do_a_few_under_observers, RANKS)
{
    for (uint64_t round = 101; round <= 104; round++)
        try_model(&(uint64_t){round});
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(random_views_agree_with_a_model),
        CASE(and_so_do_a_few_under_observers),
    };
    return RUN_CASES(cases);
}
