/* What MPI 5.0 adds for its standard binary interface. */
#include "tests/support/ranks.h"

#include <string.h>

static bool has_value(MPI_Info info, const char *key, const char *expected)
{
    char value[16];
    int flag;
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &flag);
    return flag && strcmp(value, expected) == 0;
}

static void ask(void)
{
    int major, minor, is_set;
    MPI_Abi_get_version(&major, &minor);
    EXPECT(major == 1 && minor == 0);
    MPI_Info info;
    MPI_Abi_get_info(&info);
    EXPECT(has_value(info, "mpi_count_size", "8"));
    MPI_Info_free(&info);
    MPI_Abi_get_fortran_info(&info);
    EXPECT(has_value(info, "mpi_integer_size", "4") &&
           has_value(info, "mpi_real16_supported", "true"));
    EXPECT(MPI_Abi_set_fortran_info(info) == MPI_ERR_ABI);
    EXPECT(MPI_Info_fromint(MPI_Info_toint(info)) == info);
    MPI_Info_free(&info);
    EXPECT(MPI_Comm_toint(WORLD) == 0x101 && MPI_Type_fromint(0x209) == MPI_INT);
    int64_t truth = -1, falsehood = -1;
    MPI_Abi_get_fortran_booleans(sizeof truth, &truth, &falsehood, &is_set);
    EXPECT(is_set && truth == 1 && falsehood == 0);
    EXPECT(MPI_Abi_set_fortran_booleans(sizeof truth, &truth, &falsehood) == MPI_ERR_ABI);
    return_errors();
    EXPECT(MPI_Abi_get_fortran_booleans(3, &truth, &falsehood, &is_set) == MPI_ERR_ARG);
}

TEST(the_interface_describes_itself)
{
    assert_clean(run_ranks(1, ask));
}

int main(void)
{
    const struct CMUnitTest cases[] = {CASE(the_interface_describes_itself)};
    return RUN_CASES(cases);
}
