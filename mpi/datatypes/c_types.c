#include "mpi/datatypes/c_types.h"

#include "core/findings/finding_stream.h"
#include "core/memory.h"
#include "core/symbols/symbols.h"

#include <stdlib.h>

/* Both types repeat themselves, so a difference shows early or not at all. */
enum { MOST_COMPARISONS = 256 };

enum { SMALLEST_POOL = 256 }; /* in bytes */

struct difference {
    enum { SAME, IN_MEANING, IN_LAYOUT } degree;
    const struct datatype *basic;
    struct c_run found;
    size_t byte; /* of the C type */
};

struct comparison {
    const struct c_type *type;
    const char *start;
    int steps_left;
    struct difference worst;
};

static bool is_floating(const struct datatype *basic)
{
    return basic->family & (FAMILY_FLOATING | FAMILY_COMPLEX);
}

/* A complex number is laid out as two real ones. */
static size_t part_size(const struct datatype *basic)
{
    return basic->family == FAMILY_COMPLEX ? basic->size / 2 : basic->size;
}

/* An address may travel as an integer, but a `long *` as MPI_LONG is rather a stray ampersand. */
static bool points_to_long(const struct datatype *basic, const struct c_type *scalar)
{
    const struct c_type *pointee = scalar->kind == C_POINTER ? scalar->element : NULL;
    return pointee && pointee->size == basic->size && basic != predefined_datatype(MPI_AINT) &&
           pointee->kind == (basic->scalar == SCALAR_INT64 ? C_SIGNED : C_UNSIGNED);
}

static struct difference compare_scalars(const struct datatype *basic, struct c_run found,
                                         size_t byte)
{
    struct difference difference = {SAME, basic, found, byte};
    enum c_kind kind = found.scalar->kind;
    bool is_unsigned = basic->scalar >= SCALAR_UINT8 && basic->scalar <= SCALAR_UINT64;
    if (found.within || found.scalar->size != part_size(basic) ||
        is_floating(basic) != (kind == C_FLOATING))
        difference.degree = kind == C_CHARACTER ? IN_MEANING : IN_LAYOUT;
    else if (basic->family == FAMILY_INTEGER &&
             (kind == (is_unsigned ? C_SIGNED : C_UNSIGNED) || points_to_long(basic, found.scalar)))
        difference.degree = IN_MEANING;
    return difference;
}

static void compare_basic(struct comparison *comparison, const struct data *data)
{
    const struct datatype *basic = data->type;
    /* Programs use all the character types for plain bytes. */
    if (basic->size == 1 && basic->family != FAMILY_LOGICAL)
        return;
    if (basic->size == 2 && is_floating(basic)) /* standard C has no such type */
        return;
    size_t byte = (uintptr_t)data->buffer - (uintptr_t)comparison->start;
    size_t end = byte + data_size(data), part = part_size(basic);
    while (byte < end && byte < comparison->type->size && comparison->steps_left-- > 0) {
        struct c_run found = c_type_run_at(comparison->type, byte);
        size_t length = round_up(found.length, part), last = byte + length - 1;
        /* An entry that begins in padding must not reach into a scalar. */
        bool is_in_gap = !found.scalar && found.length < length;
        if (is_in_gap)
            found = c_type_run_at(comparison->type, last);
        struct difference difference = {.degree = SAME};
        if (found.scalar && !is_in_gap)
            difference = compare_scalars(basic, found, byte);
        else if (found.scalar && found.within && found.within < part - 1)
            difference = (struct difference){IN_LAYOUT, basic, found, last};
        if (difference.degree > comparison->worst.degree)
            comparison->worst = difference;
        byte += length;
    }
}

static void compare_data(struct comparison *comparison, const struct data *data)
{
    const struct datatype *type = data->type;
    if (!type->block_count) {
        if (type->size)
            compare_basic(comparison, data);
        return;
    }
    for (size_t element = 0; element < data->count && comparison->steps_left > 0; element++) {
        char *base = data_slice(data, (MPI_Aint)element, 1).buffer;
        for (size_t repeat = 0; repeat < type->repeats && comparison->steps_left > 0; repeat++) {
            for (size_t index = 0; index < type->block_count && comparison->steps_left-- > 0;
                 index++) {
                const struct type_block *block = &type->blocks[index];
                MPI_Aint offset = (MPI_Aint)repeat * type->stride + block->displacement;
                compare_data(comparison,
                             &(struct data){displaced(base, offset), block->count, block->type});
            }
        }
    }
}

static struct difference compare(const struct data *data, const struct c_type *type,
                                 const char *start)
{
    struct comparison comparison = {type, start, MOST_COMPARISONS, {.degree = SAME}};
    if (type)
        compare_data(&comparison, data);
    return comparison.worst;
}

static struct difference compare_with_variable(const struct data *data,
                                               const struct memory_object *object)
{
    return compare(data, object->variable ? symbols_type_of(object->variable) : NULL,
                   object->start);
}

/* NULL if none suits it. */
static const char *datatype_for(const struct c_type *scalar)
{
    static const struct {
        enum c_kind kind;
        size_t size;
        const char *name;
    } suited[] = {
        {C_BOOL, 1, "MPI_C_BOOL"},
        {C_CHARACTER, 1, "MPI_CHAR"},
        {C_SIGNED, sizeof(short), "MPI_SHORT"},
        {C_SIGNED, sizeof(int), "MPI_INT"},
        {C_SIGNED, sizeof(long), "MPI_LONG"},
        {C_UNSIGNED, sizeof(short), "MPI_UNSIGNED_SHORT"},
        {C_UNSIGNED, sizeof(int), "MPI_UNSIGNED"},
        {C_UNSIGNED, sizeof(long), "MPI_UNSIGNED_LONG"},
        {C_ENUM, sizeof(int), "MPI_INT"},
        {C_FLOATING, sizeof(float), "MPI_FLOAT"},
        {C_FLOATING, sizeof(double), "MPI_DOUBLE"},
        {C_FLOATING, sizeof(long double), "MPI_LONG_DOUBLE"},
    };
    for (size_t index = 0; index < COUNT_OF(suited); index++)
        if (suited[index].kind == scalar->kind && suited[index].size == scalar->size)
            return suited[index].name;
    return NULL;
}

const char *fortran_datatype_for(const struct c_type *scalar)
{
    static const char *const suited[][2] = {
        {"integer(kind=2)", "MPI_INTEGER2"},      {"integer(kind=4)", "MPI_INTEGER"},
        {"integer(kind=8)", "MPI_INTEGER8"},      {"real(kind=4)", "MPI_REAL"},
        {"real(kind=8)", "MPI_DOUBLE_PRECISION"}, {"real(kind=16)", "MPI_REAL16"},
        {"complex(kind=4)", "MPI_COMPLEX"},       {"complex(kind=8)", "MPI_DOUBLE_COMPLEX"},
        {"logical(kind=4)", "MPI_LOGICAL"},
    };
    for (size_t index = 0; index < COUNT_OF(suited); index++)
        if (strcmp(suited[index][0], scalar->name) == 0)
            return suited[index][1];
    return NULL;
}

static void add_help(struct finding *finding, struct difference difference)
{
    const char *suited = fortran_datatype_for(difference.found.scalar);
    suited = suited ? suited : datatype_for(difference.found.scalar);
    if (difference.found.within)
        finding_help(finding, "take the datatype's displacements from offsetof or MPI_Get_address, "
                              "and its extent from sizeof");
    else if (suited)
        finding_help(finding, "use %s there, or declare the memory with the type of %s", suited,
                     difference.basic->name);
    else
        finding_help(finding, "pass the data itself, with a datatype of its own type");
}

static void explain(struct finding *finding, struct difference difference,
                    const struct memory_object *object)
{
    struct text_stream stream;
    variable_print_element(text_begin(&stream), object->variable,
                           difference.byte - difference.found.within);
    char *element = text_end(&stream);
    finding_detail(finding, "%s is %s, but the datatype has %s %s", element,
                   difference.found.scalar->name, difference.basic->name,
                   difference.found.within ? "in the middle of it" : "there");
    free(element);
    if (!finding_suspect_ampersand(finding, object))
        add_help(finding, difference);
}

bool c_type_differs(const struct data *data, const struct memory_object *object)
{
    return compare_with_variable(data, object).degree == IN_LAYOUT;
}

struct other_width find_other_width(struct datatype *type, const struct c_type *element)
{
    struct difference difference = compare(&(struct data){NULL, 1, type}, element, NULL);
    const struct c_type *scalar = difference.degree == IN_LAYOUT ? difference.found.scalar : NULL;
    if (!scalar || scalar->kind == C_POINTER || scalar->size == part_size(difference.basic) ||
        is_floating(difference.basic) != (scalar->kind == C_FLOATING))
        return (struct other_width){0};
    return (struct other_width){difference.basic, scalar};
}

bool explain_c_type(struct finding *finding, const struct data *data,
                    const struct memory_object *object)
{
    struct difference difference = compare_with_variable(data, object);
    if (difference.degree == IN_LAYOUT)
        explain(finding, difference, object);
    return difference.degree == IN_LAYOUT;
}

static struct finding *mismatch_finding(struct call call, const char *role, const char *start,
                                        struct difference difference)
{
    struct finding *finding =
        finding_new(FINDING_TYPE_MISMATCH, "the %s of %s holds %s, but is passed as %s", role,
                    call.routine, difference.found.scalar->name, difference.basic->name);
    finding_site(finding, this_pe->number, call);
    finding_address(finding, start + difference.byte);
    return finding;
}

/* NULL if there is no such pointer, or if it may point to anything. */
static const struct c_type *pointee_of(const struct variable *pointer)
{
    const struct c_type *pointee = pointer ? symbols_type_of(pointer)->element : NULL;
    return pointee && pointee->size && pointee->kind != C_CHARACTER ? pointee : NULL;
}

/* Anything may follow the first element, as a payload follows its header. */
static void judge_pointer(struct call call, const char *role, const struct data *data)
{
    const struct variable *pointer = pointer_passed_to(call, data->buffer);
    struct difference difference = compare(data, pointee_of(pointer), data->buffer);
    if (difference.degree == SAME)
        return;
    struct finding *finding = mismatch_finding(call, role, data->buffer, difference);
    finding_detail(finding, "that is by the type of the pointer %s", pointer->name);
    add_help(finding, difference);
    finding_warn(finding);
}

/* Programs cut buffers of other types from a large variable, and then pass them by pointer. */
static bool may_be_pool(struct call call, const struct data *data,
                        const struct memory_object *object)
{
    if (object->size < SMALLEST_POOL)
        return false;
    /* In Fortran, by handing a part of a work array to a subroutine. */
    if (object->variable->is_fortran)
        return !symbols_call_may_name(call.return_address, object->variable->name);
    const struct c_type *pointee = pointee_of(pointer_passed_to(call, data->buffer));
    return pointee ? compare(data, pointee, data->buffer).degree == SAME
                   : !symbols_callers_may_name(object->variable->name);
}

void judge_c_type(struct call call, const char *role, const struct data *data,
                  const struct memory_object *object)
{
    if (!object->variable) {
        if (buffer_question_is_new(call, role, data->type))
            judge_pointer(call, role, data);
        return;
    }
    if (compare_with_variable(data, object).degree == SAME ||
        !buffer_question_is_new(call, role, data->type))
        return;
    struct memory_object certain =
        memory_object_afresh(displaced(data->buffer, data_bounds(data).lower), call);
    struct difference difference = compare_with_variable(data, &certain);
    if (difference.degree == SAME || may_be_pool(call, data, &certain))
        return;
    struct finding *finding = mismatch_finding(call, role, certain.start, difference);
    explain(finding, difference, &certain);
    if (difference.degree == IN_MEANING)
        finding_warn(finding);
    else if (difference.found.scalar->kind == C_POINTER)
        finding_stop_unless_suppressed(finding);
    else
        finding_report(finding);
}
