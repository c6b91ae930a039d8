#include "tests/support/ranks.h"

RANKS_TEST(a_number_gives_its_handle_back_for_as_long_as_that_lives, 2)
{
    EXPECT(MPI_Comm_f2c(MPI_Comm_c2f(WORLD)) == WORLD);
    MPI_Info infos[100];
    MPI_Fint numbers[COUNT_OF(infos)];
    for (int round = 0; round < 40; round++) {
        for (size_t index = 0; index < COUNT_OF(infos); index++) {
            MPI_Info_create(&infos[index]);
            numbers[index] = MPI_Info_c2f(infos[index]);
        }
        for (size_t index = 0; index < COUNT_OF(infos); index++) {
            EXPECT(MPI_Info_f2c(numbers[index]) == infos[index]);
            MPI_Info_free(&infos[index]);
        }
    }
}

RANKS_TEST(a_number_that_is_stale_made_up_or_of_another_kind_is_refused, 1)
{
    MPI_Datatype first, second;
    MPI_Comm comm;
    int value;
    return_errors();
    MPI_Type_dup(MPI_INT, &first);
    MPI_Fint stale = MPI_Type_c2f(first);
    MPI_Type_free(&first);
    MPI_Type_dup(MPI_INT, &second);
    MPI_Comm_dup(WORLD, &comm);
    const MPI_Fint bad[] = {stale, MPI_Comm_c2f(comm), 0, -1, 123456789};
    for (size_t index = 0; index < COUNT_OF(bad); index++)
        EXPECT(MPI_Type_size(MPI_Type_f2c(bad[index]), &value) == MPI_ERR_TYPE);
    MPI_Type_free(&second);
    MPI_Comm_free(&comm);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_number_gives_its_handle_back_for_as_long_as_that_lives),
        CASE(a_number_that_is_stale_made_up_or_of_another_kind_is_refused),
    };
    return RUN_CASES(cases);
}
