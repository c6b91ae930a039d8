#include "bindings/fortran/kinds.h"

#include "core/findings/finding.h"
#include "core/findings/memory_object.h"
#include "core/memory.h"
#include "core/symbols/fortran_arguments.h"
#include "core/symbols/fortran_flags.h"
#include "core/symbols/symbols.h"
#include "mpi/datatypes/c_types.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

enum { MOST_PARAMETERS = 16 };

_Atomic bool kinds_are_usual;

struct argument {
    char mark;
    char *keyword, *designator; /* the second as fortran_argument gives it */
    struct variable declared;   /* without a type if that is not known */
};

/* One call in the source, for all PEs. */
struct site {
    struct site_key {
        const struct location *location;
        const char *routine;
    } key;
    char *flags[2];     /* by kind_class; NULL where its file has none */
    bool may_be_shared; /* with other statements, by the optimizer */
    int count;
    struct argument arguments[MOST_PARAMETERS];
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct site *sites;

static void read_arguments(struct site *site, struct call call, const char *parameters)
{
    for (const char *at = parameters; *at && site->count < MOST_PARAMETERS; at += *at == ' ') {
        struct argument *argument = &site->arguments[site->count++];
        if (strchr("=*", *at))
            argument->mark = *at++;
        argument->keyword = format_text("%.*s", (int)strcspn(at, " "), at);
        at += strlen(argument->keyword);
    }
    for (int position = 0; position < site->count; position++) {
        struct argument *argument = &site->arguments[position];
        argument->designator = fortran_argument(
            site->key.location,
            (struct fortran_parameter){call.routine, argument->keyword, position, site->count});
        if (argument->designator && *argument->designator)
            symbols_declaration(call.return_address, argument->designator, &argument->declared);
    }
}

static struct site *find_site(struct call call, const char *parameters)
{
    struct site_key key = {symbols_locate(call.return_address), call.routine};
    struct site *site;
    HASH_FIND(hh, sites, &key, sizeof key, site);
    if (site)
        return site;
    site = allocate(1, sizeof *site);
    site->key = key;
    HASH_ADD(hh, sites, key, sizeof key, site);
    const char *producer = symbols_producer(call.return_address);
    for (enum kind_class kinds = REAL_KINDS; producer && kinds <= INTEGER_KINDS; kinds++) {
        const char *flag = kind_flag_in(producer, kinds);
        site->flags[kinds] = flag ? format_text("%.*s", (int)strcspn(flag, " "), flag) : NULL;
    }
    site->may_be_shared = producer && !strstr(producer, " -fno-crossjumping");
    if (site->flags[REAL_KINDS] || site->flags[INTEGER_KINDS])
        read_arguments(site, call, parameters);
    return site;
}

static bool is_to_be_judged(struct call call)
{
    static _Atomic bool is_decided;
    if (!is_decided) {
        pthread_mutex_lock(&lock);
        if (!is_decided)
            kinds_are_usual = !symbols_may_have_kind_flag(call.return_address);
        is_decided = true;
        pthread_mutex_unlock(&lock);
    }
    return !kinds_are_usual && this_thread;
}

/* NULL if this thread has lately asked the same. */
static const struct site *site_to_judge(struct call call, const char *parameters,
                                        const char *question, const void *subject)
{
    if (!buffer_question_is_new(call, question, subject))
        return NULL;
    pthread_mutex_lock(&lock);
    const struct site *site = find_site(call, parameters);
    pthread_mutex_unlock(&lock);
    return site;
}

/* MPI_IN_PLACE and its like */
static bool is_named_constant(const struct argument *argument)
{
    return argument->designator && strncmp(argument->designator, "mpi_", strlen("mpi_")) == 0 &&
           (!argument->declared.type || strcmp(argument->designator, "mpi_bottom") == 0 ||
            strcmp(argument->designator, "mpi_in_place") == 0);
}

/* Once in a job, since the cause is seldom in one line. */
static void warn_of_unknown_kind(struct call call, const struct argument *argument,
                                 const char *flag, const char *expected)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&has_warned))
        return;
    struct finding *finding =
        finding_new(FINDING_TYPE_MISMATCH, "the %s of %s may be too wide for %s", argument->keyword,
                    call.routine, expected);
    finding_site(finding, this_pe->number, call);
    finding_detail(finding, "this file is compiled with %s, which does not change MPI's types",
                   flag);
    finding_help(finding, "to have the argument checked, keep the source where it was compiled, "
                          "and write the call without macros");
    finding_warn(finding);
}

static void stop_at_wide_integer(struct call call, const struct argument *argument,
                                 const char *flag)
{
    const char *type = symbols_type_of(&argument->declared)->name;
    struct finding *finding =
        finding_new(FINDING_TYPE_MISMATCH, "the %s of %s must be of kind 4, but %s is %s",
                    argument->keyword, call.routine, argument->designator, type);
    finding_site(finding, this_pe->number, call);
    finding_detail(finding, "this file is compiled with %s, which does not change MPI's types",
                   flag);
    finding_detail(finding, "%s",
                   argument->mark == '=' ? "MPI would write only half of its bytes"
                                         : "MPI would read each of its elements as two");
    finding_help(finding, "compile without that flag%s",
                 strstr(flag, "-fdefault-") ? ", or declare it with kind=MPI_INTEGER_KIND" : "");
    finding_stop_unless_suppressed(finding);
}

void judge_integer_kinds(struct call call, const char *parameters)
{
    const struct site *site =
        is_to_be_judged(call) ? site_to_judge(call, parameters, parameters, NULL) : NULL;
    const char *flag = site ? site->flags[INTEGER_KINDS] : NULL;
    for (int position = 0; flag && position < site->count; position++) {
        const struct argument *argument = &site->arguments[position];
        const struct variable *declared = &argument->declared;
        bool is_array = declared->size != declared->element_size;
        if (argument->mark == '=' && !declared->type && !is_named_constant(argument))
            warn_of_unknown_kind(call, argument, flag, "MPI's integers");
        else if (declared->element_size > sizeof(MPI_Fint) &&
                 (argument->mark == '=' || (argument->mark == '*' && is_array)))
            stop_at_wide_integer(call, argument, flag);
    }
}

/* NULL for a bad handle, which is left for the routine to report. */
static struct datatype *find_datatype(MPI_Datatype handle)
{
    if (is_predefined_datatype(handle))
        return predefined_datatype(handle);
    struct mpi_pe *pe = this_pe->mpi;
    return pe ? handle_find(&pe->tables[OBJECT_DATATYPE], (uintptr_t)handle) : NULL;
}

static const char *flag_for(const struct site *site, const struct datatype *basic)
{
    bool is_real = basic->family & (FAMILY_FLOATING | FAMILY_COMPLEX);
    return site->flags[is_real ? REAL_KINDS : INTEGER_KINDS];
}

static bool is_of_default_kind(const struct datatype *type)
{
    return type == predefined_datatype(MPI_REAL) || type == predefined_datatype(MPI_COMPLEX) ||
           type == predefined_datatype(MPI_INTEGER) || type == predefined_datatype(MPI_LOGICAL);
}

static void stop_at_other_width(struct call call, const struct argument *argument,
                                struct other_width other, const char *flag)
{
    struct finding *finding =
        finding_new(FINDING_TYPE_MISMATCH, "the %s of %s holds %s, but is passed as %s",
                    argument->keyword, call.routine, other.scalar->name, other.basic->name);
    finding_site(finding, this_pe->number, call);
    finding_detail(finding, "that is %s, in a file that is compiled with %s", argument->designator,
                   flag);
    finding_detail(finding, "%s has %zu bytes whatever the flags, on a cluster too",
                   other.basic->name, other.basic->size);
    const char *suited = fortran_datatype_for(other.scalar);
    finding_help(finding, "use %s there, or compile without that flag",
                 suited ? suited : "a datatype from MPI_Type_match_size");
    finding_stop_unless_suppressed(finding);
}

/* A call that the wrapper has not compiled may serve several statements, with the line of one. */
static bool is_from_its_statement(const struct site *site, int position,
                                  const struct datatype *type)
{
    const char *written = site->arguments[position].designator;
    return !site->may_be_shared || (written && type->name && strcasecmp(written, type->name) == 0);
}

/* Displacements may lead from one variable to others. */
static bool begins_outside(const struct datatype *type, const struct variable *variable)
{
    return type->true_bounds.lower < 0 ||
           (variable->size && (size_t)type->true_bounds.lower >= variable->size);
}

void judge_buffer_kind(struct call call, const char *parameters, struct typed_buffer buffer)
{
    struct datatype *type = is_to_be_judged(call) ? find_datatype(buffer.datatype) : NULL;
    if (!type)
        return;
    struct datatype *unit = type->unit ? type->unit : type;
    const struct site *site = site_to_judge(call, parameters, parameters + buffer.position, unit);
    if (!site || buffer.datatype_position >= site->count)
        return;
    const struct argument *argument = &site->arguments[buffer.position];
    if (is_named_constant(argument))
        return;
    /* What is only read may be an expression. The call that receives it names a variable. */
    if (!argument->declared.type) {
        if (buffer.is_written && is_of_default_kind(unit) && flag_for(site, unit))
            warn_of_unknown_kind(call, argument, flag_for(site, unit), unit->name);
        return;
    }
    /* A subroutine that hands on both may be called with any type, as MPI's own are. */
    if (argument->declared.is_dummy && site->arguments[buffer.datatype_position].declared.is_dummy)
        return;
    if (!is_from_its_statement(site, buffer.datatype_position, type) ||
        begins_outside(type, &argument->declared))
        return;
    /* A count that makes up for the width moves the right bytes. */
    if (!buffer.is_reduced && (size_t)buffer.count * type->size == argument->declared.size)
        return;
    const struct c_type *element = symbols_type_of(&argument->declared);
    struct other_width other = find_other_width(element->kind == C_STRUCT ? type : unit, element);
    if (other.basic && flag_for(site, other.basic))
        stop_at_other_width(call, argument, other, flag_for(site, other.basic));
}

void judge_result_kind(struct call call)
{
    if (!is_to_be_judged(call) || !site_to_judge(call, "", call.routine, NULL))
        return;
    const char *producer = symbols_producer(call.return_address);
    const char *flag = producer ? strstr(producer, "-freal-8-real-") : NULL;
    /* Only mpif.h declares this in the program's own debug information. */
    if (!flag || !symbols_declaration(call.return_address, "mpi_bottom", &(struct variable){0}))
        return;
    struct finding *finding =
        finding_new(FINDING_TYPE_MISMATCH, "%s returns real(kind=8), but %.*s changes its type",
                    call.routine, (int)strcspn(flag, " "), flag);
    finding_site(finding, this_pe->number, call);
    finding_help(finding, "write `use mpi` in place of mpif.h, or compile without that flag");
    finding_stop_unless_suppressed(finding);
}
