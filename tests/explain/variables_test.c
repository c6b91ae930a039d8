#include "tests/explain/subject.h"

/* The layout of struct particle. */
enum { POSITION = 8, BOUNDS = 32, EITHER = 36, PARTICLE = 40 };

/* On the way it checks that the list is sorted, and that none overlap. */
static struct variable variable_at(struct subject subject, const void *address)
{
    struct variable found = {0};
    size_t count, end = 0;
    const struct variable *variables = reader()->variables(subject.file, &count);
    for (size_t index = 0; index < count; index++) {
        assert_true(variables[index].offset >= end);
        end = variables[index].offset + variables[index].size;
        if (variables[index].offset == (uintptr_t)address - subject.base)
            found = variables[index];
    }
    assert_non_null(found.name);
    return found;
}

static struct variable exported(struct subject subject, const char *symbol)
{
    return variable_at(subject, dlsym(subject.handle, symbol));
}

static struct variable static_in_function(struct subject subject)
{
    return variable_at(subject, ((int *(*)(void))dlsym(subject.handle, "count_calls"))());
}

static void assert_declared(struct variable variable, const char *name, size_t size,
                            size_t element_size)
{
    assert_string_equal(variable.name, name);
    assert_int_equal(variable.size, size);
    assert_int_equal(variable.element_size, element_size);
    assert_string_equal(variable.file, "subject.c");
    assert_int_equal(variable.line, line_of(name));
}

TEST(a_variable_has_its_name_size_and_declaration)
{
    for (size_t index = 0; index < COUNT_OF(compilers); index++) {
        struct subject subject = load_subject(compilers[index], SUBJECT);
        assert_declared(exported(subject, "grid"), "grid", (size_t)15 * PARTICLE, PARTICLE);
        assert_declared(exported(subject, "scalar_again"), "scalar", 8, 8);
        assert_declared(static_in_function(subject), "calls", 16, 4);
    }
}

/* Padding belongs to no member, and which member of a union is meant cannot be known. */
static const char *model_of_particle(size_t byte)
{
    if (byte == 0)
        return ".tag+0";
    if (byte < POSITION)
        return case_text("+%zu", byte);
    if (byte < BOUNDS)
        return case_text(".position[%zu]+%zu", (byte - POSITION) / 8, byte % 8);
    if (byte < EITHER)
        return case_text(".bounds.%s+%zu", byte < BOUNDS + 2 ? "low" : "high", byte % 2);
    return case_text(".either+%zu", byte - EITHER);
}

TEST(every_byte_is_named_by_its_subscripts_and_members)
{
    for (size_t index = 0; index < COUNT_OF(compilers); index++) {
        struct subject subject = load_subject(compilers[index], SUBJECT);
        struct variable grid = exported(subject, "grid"), aliased = exported(subject, "aliased");
        for (size_t byte = 0; byte < grid.size; byte++)
            assert_string_equal(selectors_of(&grid, byte),
                                case_text("[%zu][%zu]%s", byte / PARTICLE / 5, byte / PARTICLE % 5,
                                          model_of_particle(byte % PARTICLE)));
        assert_string_equal(selectors_of(&aliased, PARTICLE + BOUNDS), "[1].bounds.low+0");
    }
}

TEST(without_debug_information_the_symbols_give_names_and_sizes)
{
    struct variable calls = static_in_function(load_subject("gcc -O2", SUBJECT));
    assert_string_equal(calls.name, "calls");
    assert_int_equal(calls.size, 16);
    assert_null(calls.file);
    assert_null(calls.type);
}

TEST(the_members_of_the_cxx_library_are_left_out)
{
    struct subject subject = load_subject("g++ -g", CXX_SUBJECT);
    struct variable weights = exported(subject, "_ZN6solver7weightsE");
    assert_contains(weights.name, "weights");
    assert_string_equal(selectors_of(&weights, 9), "[2]+1");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_variable_has_its_name_size_and_declaration),
        CASE(every_byte_is_named_by_its_subscripts_and_members),
        CASE(without_debug_information_the_symbols_give_names_and_sizes),
        CASE(the_members_of_the_cxx_library_are_left_out),
    };
    return RUN_CASES(cases);
}
