/* Every int has one counterpart, so no wrong argument becomes a right one. */
#include "bindings/mpich/handles.h"
#include "tests/support/harness.h"

#include <limits.h>

static void assert_returns(enum constant_set set, int value)
{
    assert_int_equal(constant_to_mpich(set, constant_from_mpich(set, value)), value);
    assert_int_equal(constant_from_mpich(set, constant_to_mpich(set, value)), value);
}

TEST(each_translation_undoes_the_other)
{
    uint64_t seed = 1;
    for (enum constant_set set = CONSTANT_RANK; set <= CONSTANT_MODEL; set++) {
        for (int value = -10; value < 17000; value++)
            assert_returns(set, value);
        for (int round = 0; round < 2000; round++)
            assert_returns(set, (int)random_below(&seed, UINT_MAX));
        assert_returns(set, INT_MIN);
        assert_returns(set, INT_MAX);
    }
}

TEST(the_shortcuts_agree_with_the_tables)
{
    for (int value = -10; value < 10; value++) {
        assert_int_equal(rank_from_mpich(value), constant_from_mpich(CONSTANT_RANK, value));
        assert_int_equal(rank_to_mpich(value), constant_to_mpich(CONSTANT_RANK, value));
        assert_int_equal(tag_from_mpich(value), constant_from_mpich(CONSTANT_TAG, value));
        assert_int_equal(tag_to_mpich(value), constant_to_mpich(CONSTANT_TAG, value));
    }
    assert_ptr_equal(address_from_mpich((void *)MPICH_IN_PLACE), MPI_IN_PLACE);
    assert_ptr_equal(address_from_mpich((void *)MPICH_BUFFER_AUTOMATIC), MPI_BUFFER_AUTOMATIC);
}

TEST(every_datatype_and_operation_has_its_own_slot)
{
    static const struct predefined_handle datatypes[] = {MPICH_DATATYPE_HANDLES(PREDEFINED_HANDLE)},
                                          ops[] = {MPICH_OP_HANDLES(PREDEFINED_HANDLE)};
    for (size_t index = 0; index < COUNT_OF(datatypes); index++) {
        const void *own = (void *)(uintptr_t)datatypes[index].own;
        assert_ptr_equal(datatype_from_mpich((int)datatypes[index].number), own);
        assert_int_equal((unsigned)handle_to_mpich(own), datatypes[index].number);
        assert_null(op_from_mpich((int)datatypes[index].number));
    }
    for (size_t index = 0; index < COUNT_OF(ops); index++)
        assert_int_equal((uintptr_t)op_from_mpich((int)ops[index].number), ops[index].own);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(each_translation_undoes_the_other),
        CASE(the_shortcuts_agree_with_the_tables),
        CASE(every_datatype_and_operation_has_its_own_slot),
    };
    return RUN_CASES(cases);
}
