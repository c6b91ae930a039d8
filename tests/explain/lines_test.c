#include "tests/explain/subject.h"

static const void *first_caller;

static void note_caller(void *unused __attribute__((unused)))
{
    first_caller = first_caller ? first_caller : __builtin_return_address(0);
}

/* Where the function first calls back. */
static struct location location_in(struct subject subject, const char *function)
{
    struct location location = {0};
    first_caller = NULL;
    call_in(subject, function, note_caller);
    reader()->locate(subject.file, (uintptr_t)first_caller - 1 - subject.base, &location);
    return location;
}

TEST(an_instruction_has_a_line_and_a_chain_of_inlined_calls)
{
    for (size_t index = 0; index < COUNT_OF(compilers); index++) {
        struct subject subject = load_subject(compilers[index], SUBJECT);
        struct location plain = location_in(subject, "with_locals");
        assert_string_equal(plain.function, "with_locals");
        assert_string_equal(plain.file, "subject.c");
        assert_int_equal(plain.line, line_of("plain"));
        assert_null(plain.inlined_into);
        run_cleanly("cd / && cmp '%s' \"$OLDPWD/%s\"", plain.path, SUBJECT);

        const char *const chain[] = {"inner", "middle", "outer"};
        struct location innermost = location_in(subject, "outer"), *at = &innermost;
        for (size_t depth = 0; depth < COUNT_OF(chain); depth++, at = at->inlined_into) {
            assert_non_null(at);
            assert_string_equal(at->function, chain[depth]);
            assert_int_equal(at->line, line_of(chain[depth]));
        }
        assert_null(at);
    }
}

TEST(without_debug_information_there_is_only_the_symbol)
{
    struct subject subject = load_subject("gcc -O2", SUBJECT);
    struct location location = location_in(subject, "outer");
    assert_null(location.path);
    assert_null(location.inlined_into);
    assert_string_equal(location.function, "outer");
    assert_int_equal(location.function_offset,
                     (uintptr_t)first_caller - 1 - (uintptr_t)dlsym(subject.handle, "outer"));
}

TEST(an_offset_outside_the_code_has_no_place)
{
    struct location location = {0};
    reader()->locate(load_subject(compilers[0], SUBJECT).file, (size_t)1 << 40, &location);
    assert_null(location.path);
    assert_null(location.function);
}

TEST(a_cxx_name_loses_its_parameters_but_not_those_of_an_operator)
{
    const char *const flags[] = {"-g -O0", "-O0"};
    for (size_t index = 0; index < COUNT_OF(flags); index++) {
        const char *compiler = case_text("g++ %s", flags[index]);
        assert_string_equal(
            location_in(load_subject(compiler, CXX_SUBJECT), "call_method").function,
            "solver::Halo<long>::operator()");
    }
}

TEST(a_file_that_is_not_elf_is_not_opened)
{
    assert_null(reader()->open(SUBJECT));
    assert_null(reader()->open("/no/such/file"));
    assert_null(reader()->open("/dev/null"));
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(an_instruction_has_a_line_and_a_chain_of_inlined_calls),
        CASE(without_debug_information_there_is_only_the_symbol),
        CASE(an_offset_outside_the_code_has_no_place),
        CASE(a_cxx_name_loses_its_parameters_but_not_those_of_an_operator),
        CASE(a_file_that_is_not_elf_is_not_opened),
    };
    return RUN_CASES(cases);
}
