/* Teams and reductions (OpenSHMEM 1.5). A team is a set of PEs with a numbering and collectives of
 * its own. Here the PEs form a grid, in which each belongs to one row and one column. */
#include <shmem.h>
#include <stdio.h>

/* A reduction's source and result are both symmetric. */
static int value, row_sum, column_max;
static int errors, all_errors;

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();

    int width = 1;
    while (width * width < npes)
        width++;
    shmem_team_t row, column; /* the last row may be short */
    if (shmem_team_split_2d(SHMEM_TEAM_WORLD, width, NULL, 0, &row, NULL, 0, &column))
        shmem_global_exit(1);

    /* Every member calls a reduction, and every member gets the result. */
    value = me + 1;
    shmem_int_sum_reduce(row, &row_sum, &value, 1);
    shmem_int_max_reduce(column, &column_max, &value, 1);

    int expected_sum = 0;
    for (int member = 0; member < shmem_team_n_pes(row); member++)
        expected_sum += shmem_team_translate_pe(row, member, SHMEM_TEAM_WORLD) + 1;
    int bottom = shmem_team_translate_pe(column, shmem_team_n_pes(column) - 1, SHMEM_TEAM_WORLD);
    errors = (row_sum != expected_sum) + (column_max != bottom + 1) +
             (shmem_team_my_pe(row) != me % width);

    shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &all_errors, &errors, 1);
    if (me == 0) {
        printf("%d PEs in rows of %d\n", npes, width);
        printf("the first row's sum is %d, the first column's maximum %d\n", row_sum, column_max);
        printf("teams: %s\n", all_errors ? "WRONG" : "ok");
    }

    shmem_team_destroy(row);
    shmem_team_destroy(column);
    shmem_finalize();
    return all_errors != 0;
}
