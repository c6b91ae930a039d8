#include "tests/explain/subject.h"

static struct subject subject;
static const char *descriptions;

static void describe(void *address)
{
    struct stack_frame frame;
    const char *text = "unknown";
    assert_true(reader()->frame_of(address, NULL, &frame));
    assert_in_range((uintptr_t)address, frame.bottom, frame.bases[FRAME_TOP] - 1);
    size_t code_offset = (uintptr_t)frame.return_address - 1 - subject.base;
    size_t count;
    const struct local *locals = reader()->locals(subject.file, code_offset, &count);
    for (size_t index = 0; index < count; index++) {
        const struct variable *local = &locals[index].variable;
        size_t byte = (uintptr_t)address - local_address(&locals[index], &frame);
        if (!locals[index].is_only_value && byte < local->size)
            text = case_text("%s%s of %zu in %s", local->name, selectors_of(local, byte),
                             local->size, locals[index].function);
    }
    descriptions = case_text("%s%s\n", descriptions, text);
}

static const char *locals_of(const char *function)
{
    descriptions = "";
    call_in(subject, function, describe);
    return descriptions;
}

TEST(an_address_on_the_stack_is_in_a_local_of_its_scope)
{
    for (size_t index = 0; index < COUNT_OF(compilers); index++) {
        subject = load_subject(compilers[index], SUBJECT);
        assert_string_equal(locals_of("with_locals"),
                            "samples[4]+0 of 48 in with_locals\n"
                            "nested.bounds.high+0 of 40 in with_locals\n");
        assert_string_equal(locals_of("outer"), "innermost[0]+0 of 8 in inner\n");
    }
}

TEST(a_parameter_is_a_local_too)
{
    subject = load_subject("g++ -g -O0", CXX_SUBJECT);
    assert_string_equal(locals_of("call_method"),
                        "value+0 of 8 in solver::Halo<long>::operator()\n");
}

TEST(without_debug_information_there_is_a_frame_but_no_variable)
{
    subject = load_subject("gcc -O2", SUBJECT);
    assert_string_equal(locals_of("outer"), "unknown\n");
}

TEST(an_address_off_the_stack_has_no_frame)
{
    struct stack_frame frame;
    assert_false(reader()->frame_of(&subject, NULL, &frame));
    assert_false(reader()->frame_of((const void *)UINTPTR_MAX, NULL, &frame));
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(an_address_on_the_stack_is_in_a_local_of_its_scope),
        CASE(a_parameter_is_a_local_too),
        CASE(without_debug_information_there_is_a_frame_but_no_variable),
        CASE(an_address_off_the_stack_has_no_frame),
    };
    return RUN_CASES(cases);
}
