#include "shmem/operations/watch.h"

#include "core/findings/finding.h"
#include "core/findings/translate.h"
#include "core/job/observer.h"
#include "core/supervision/polls.h"
#include "core/symbols/symbols.h"
#include "core/system/os.h"
#include "core/waiting/round_robin.h"
#include "core/waiting/wait.h"
#include "shmem/operations/direct.h"

#include <inttypes.h>

#define NONE SIZE_MAX
#define SIGN_BIT ((uint64_t)1 << 63)

struct watch {
    struct wait wait;
    const struct condition *condition;
    size_t first, end; /* the variables that the wait is for: any one of them will do */

    enum quantifier { ALL, ANY, SOME } quantifier;
    enum watch_mode mode;
    size_t *indices;
    size_t met_count;
    uint64_t value; /* the last that met the condition */
};

static bool is_signed(enum scalar scalar)
{
    return scalar == SCALAR_INT16 || scalar == SCALAR_INT32 || scalar == SCALAR_INT64;
}

/* An element of an array, extended to 64 bits. */
static inline uint64_t load(const void *array, size_t index, enum scalar scalar)
{
    if (scalar == SCALAR_INT64 || scalar == SCALAR_UINT64)
        return atomic_load((_Atomic uint64_t *)array + index);
    if (scalar == SCALAR_INT32)
        return (uint64_t)atomic_load((_Atomic int32_t *)array + index);
    if (scalar == SCALAR_UINT32)
        return atomic_load((_Atomic uint32_t *)array + index);
    if (scalar == SCALAR_INT16)
        return (uint64_t)atomic_load((_Atomic int16_t *)array + index);
    return atomic_load((_Atomic uint16_t *)array + index);
}

static uint64_t awaited_value(const struct condition *condition, size_t index)
{
    return load(condition->values, condition->has_value_for_each ? index : 0, condition->scalar);
}

static ALWAYS_INLINE struct value_range awaited_range(const struct condition *condition,
                                                      size_t index)
{
    uint64_t value = awaited_value(condition, index);
    uint64_t lowest = is_signed(condition->scalar) ? SIGN_BIT : 0, highest = lowest - 1;
    int comparison = condition->comparison;
    if (comparison == SHMEM_CMP_EQ || comparison == SHMEM_CMP_NE)
        return (struct value_range){value, 1, comparison == SHMEM_CMP_NE};
    if (comparison == SHMEM_CMP_LT || comparison == SHMEM_CMP_GE)
        return (struct value_range){lowest, value - lowest, comparison == SHMEM_CMP_GE};
    return (struct value_range){value + 1, highest - value, comparison == SHMEM_CMP_LE};
}

static bool is_watched(const struct condition *condition, size_t index)
{
    return !condition->excluded || !condition->excluded[index];
}

static ALWAYS_INLINE bool is_met(const struct condition *condition, size_t index, uint64_t *value)
{
    *value = load(condition->variables, index, condition->scalar);
    return range_holds(awaited_range(condition, index), *value);
}

static bool any_is_met(const struct wait *wait)
{
    const struct watch *watch = CONTAINER_OF(wait, struct watch, wait);
    for (size_t index = watch->first; index < watch->end; index++)
        if (is_watched(watch->condition, index) && is_met(watch->condition, index, &(uint64_t){0}))
            return true;
    return false;
}

static void print_value(FILE *out, uint64_t value, enum scalar scalar)
{
    if (is_signed(scalar))
        fprintf(out, "%" PRId64, (int64_t)value);
    else
        fprintf(out, "%" PRIu64, value);
}

static void describe(const struct wait *wait, FILE *out)
{
    static const char *const relations[] = {
        [SHMEM_CMP_EQ] = "equal",           [SHMEM_CMP_NE] = "differ from",
        [SHMEM_CMP_GT] = "be greater than", [SHMEM_CMP_GE] = "be at least",
        [SHMEM_CMP_LT] = "be less than",    [SHMEM_CMP_LE] = "be at most",
    };
    const struct watch *watch = CONTAINER_OF(wait, struct watch, wait);
    const struct condition *condition = watch->condition;
    size_t index = watch->first, others = 0;
    while (!is_watched(condition, index))
        index++;
    for (size_t other = index + 1; other < watch->end; other++)
        others += is_watched(condition, other);

    fputs("for ", out);
    symbols_print_object(out,
                         (char *)condition->variables + index * scalar_size(condition->scalar));
    fputs(" (now ", out);
    print_value(out, load(condition->variables, index, condition->scalar), condition->scalar);
    fprintf(out, ") to %s ", relations[condition->comparison]);
    print_value(out, awaited_value(condition, index), condition->scalar);
    if (others)
        fprintf(out, ", or for one of %zu more after it", others);
}

/* Returns whether it is worth looking again. */
static bool wait_for_any_of(struct watch *watch, size_t first, size_t end)
{
    watch->first = first;
    watch->end = end;
    if (watch->mode == TESTING) {
        poll_missed_in(&watch->wait);
        return false;
    }
    wait_until_over(&watch->wait);
    return true;
}

/* One variable is enough to say no, so a loop of tests goes on from its last miss. */
static void find_all(struct watch *watch, struct op *op)
{
    static const char apart_from_any; /* as a mask, so that their cursor is left alone */
    const struct condition *condition = watch->condition;
    size_t count = condition->count;
    size_t *cursor = watch->mode == TESTING && count > 1
                         ? round_robin_cursor(condition->variables, &apart_from_any, count)
                         : &(size_t){0};
    for (size_t step = 0, index = *cursor; step < count;
         step++, index = index + 1 < count ? index + 1 : 0) {
        while (is_watched(condition, index) && !is_met(condition, index, &watch->value)) {
            if (!wait_for_any_of(watch, index, index + 1)) {
                op->watch.unmet = *cursor = index;
                return;
            }
        }
    }
    watch->met_count = 1;
}

static void find_any_or_some(struct watch *watch)
{
    const struct condition *condition = watch->condition;
    size_t count = condition->count, watched;
    size_t *cursor = watch->quantifier == ANY && count
                         ? round_robin_cursor(condition->variables, condition->excluded, count)
                         : NULL;
    size_t index = cursor ? *cursor : 0;
    do {
        watched = 0;
        for (size_t step = 0; step < count; step++, index = index + 1 < count ? index + 1 : 0) {
            watched += is_watched(condition, index);
            if (!is_watched(condition, index) || !is_met(condition, index, &watch->value))
                continue;
            watch->indices[watch->met_count++] = index;
            if (cursor) {
                *cursor = index + 1;
                return;
            }
        }
    } while (watched && !watch->met_count && wait_for_any_of(watch, 0, count));
}

static bool describe_variable(const struct selection *selection, size_t index,
                              struct awaited *awaited)
{
    const struct condition *condition = selection->context;
    awaited->variable = (char *)condition->variables + index * scalar_size(condition->scalar);
    awaited->scalar = condition->scalar;
    awaited->range = awaited_range(condition, index);
    return is_watched(condition, index);
}

static size_t select_among(struct watch *watch, size_t first, size_t end, bool is_test)
{
    watch->first = first;
    watch->end = end;
    size_t chosen = observe_selection(&(struct selection){
        &watch->wait, first, end, describe_variable, watch->condition, .is_test = is_test});
    if (chosen < end)
        is_met(watch->condition, chosen, &watch->value);
    return chosen;
}

/* Each returns false if the observers leave it to the call after all. */
static COLD bool select_all(struct watch *watch, struct op *op)
{
    for (size_t index = 0; index < watch->condition->count; index++) {
        size_t chosen = is_watched(watch->condition, index)
                            ? select_among(watch, index, index + 1, watch->mode == TESTING)
                            : index;
        if (chosen != index) {
            op->watch.unmet = index;
            return chosen == SELECTION_MISSED;
        }
    }
    watch->met_count = 1;
    return true;
}

static COLD bool select_any_or_some(struct watch *watch)
{
    size_t count = watch->condition->count, first = NONE;
    if (watch->quantifier == ANY || watch->mode == WAITING)
        first = select_among(watch, 0, count, watch->mode == TESTING);
    if (first == SELECTION_LEFT_OPEN)
        return false;
    for (size_t index = 0; index < count; index++) {
        size_t chosen =
            index == first || watch->quantifier == ANY || !is_watched(watch->condition, index)
                ? first
                : select_among(watch, index, index + 1, true);
        if (chosen == SELECTION_LEFT_OPEN) {
            watch->met_count = 0;
            return false;
        }
        if (chosen == index)
            watch->indices[watch->met_count++] = index;
    }
    return true;
}

static void perform_watch(struct op *op)
{
    struct watch *watch = op->arguments;
    bool is_for_all = watch->quantifier == ALL;
    bool is_decided =
        observers_select() && (is_for_all ? select_all(watch, op) : select_any_or_some(watch));
    if (!is_decided && is_for_all)
        find_all(watch, op);
    else if (!is_decided)
        find_any_or_some(watch);
    op->watch.met_count =
        is_for_all ? watch->met_count * watch->condition->count : watch->met_count;
    op->watch.value = watch->value;
    op->watch.met = is_for_all ? NULL : watch->indices;
}

static bool is_comparison(int comparison)
{
    return comparison >= SHMEM_CMP_EQ && comparison <= SHMEM_CMP_LE;
}

static void check_and_find(struct watch *watch)
{
    const struct condition *condition = watch->condition;
    struct call call = watch->wait.call;
    initialized_state(call);
    if (!is_comparison(condition->comparison))
        fail(call, FINDING_BAD_ARGUMENT,
             "pass SHMEM_CMP_EQ, _NE, _GT, _GE, _LT or _LE, and then the value",
             "%s is given %d, which is not a comparison operator", call.routine,
             condition->comparison);
    size_t size = scalar_size(condition->scalar), bytes = valid_size(call, condition->count, size);
    if (bytes) {
        translate(call, "variable", condition->variables, bytes, this_pe->number, ACCESS_READ);
        require_pointer(call, "array of values", condition->values);
        if (watch->quantifier == SOME)
            require_pointer(call, "array of indices", watch->indices);
    }

    struct op op;
    begin_op(&op, OP_WATCH, call, perform_watch);
    op.arguments = watch;
    op.is_nonblocking = watch->mode == TESTING;
    op.watch.variables = region_of(condition->variables, size, condition->count);
    op.watch.met_count = 0;
    op.watch.met = NULL;
    op.watch.unmet = op.watch.value = 0;
    op.watch.scalar = condition->scalar;
    op.watch.excluded = condition->excluded;
    op.watch.indices = watch->quantifier == SOME ? watch->indices : NULL;
    observe(&op);
}

static struct watch watch(struct call call, const struct condition *condition,
                          enum quantifier quantifier, enum watch_mode mode, size_t *indices)
{
    struct watch watch = {.wait = {call, any_is_met, describe, &this_pe->bell, RUNG_LIGHTLY},
                          .condition = condition,
                          .quantifier = quantifier,
                          .mode = mode,
                          .indices = indices};
    check_and_find(&watch);
    return watch;
}

static ALWAYS_INLINE bool is_one_valid_variable(const struct condition *condition)
{
    return is_direct() && condition->count == 1 && !condition->excluded && condition->values &&
           is_comparison(condition->comparison) &&
           translate_quickly(condition->variables, sizeof(uint64_t), this_pe);
}

static ALWAYS_INLINE bool is_met_soon(const struct condition *condition, int spins, uint64_t *value)
{
    struct value_range awaited = awaited_range(condition, 0);
    const void *variable = condition->variables;
    enum scalar scalar = condition->scalar;
    while (!range_holds(awaited, *value = load(variable, 0, scalar))) {
        if (spins-- == 0)
            return false;
        os_spin_pause();
    }
    return true;
}

bool watch_all(struct call call, const struct condition *condition, enum watch_mode mode)
{
    if (LIKELY(is_one_valid_variable(condition))) {
        if (is_met_soon(condition, mode == WAITING ? spins_before_waiting() : 0, &(uint64_t){0}))
            return true;
        if (mode == TESTING && !poll_is_asked_for()) {
            poll_missed();
            return false;
        }
    }
    return watch(call, condition, ALL, mode, NULL).met_count;
}

size_t watch_any(struct call call, const struct condition *condition, enum watch_mode mode)
{
    size_t index = NONE;
    watch(call, condition, ANY, mode, &index);
    return index;
}

size_t watch_some(struct call call, const struct condition *condition, enum watch_mode mode,
                  size_t *indices)
{
    return watch(call, condition, SOME, mode, indices).met_count;
}

uint64_t watch_for_value(struct call call, const struct condition *condition)
{
    uint64_t value;
    if (is_one_valid_variable(condition) && is_met_soon(condition, spins_before_waiting(), &value))
        return value;
    return watch(call, condition, ALL, WAITING, NULL).value;
}
