/* The trace as Perfetto reads it, by a model of the rules in its trace_sorter.h, slice_tracker.cc
 * and flow_tracker.cc as of August 2026. */
#include "tests/trace/outputs.h"

#include <math.h>

enum { PES = 3, ROUNDS = 300, DEEPEST = 64 };

struct item {
    json_t *json;
    size_t index; /* in the file */
    char phase;
    long long time, duration; /* nanoseconds */
    const struct item *call;  /* that an instant lies in */
};

struct arrow {
    const struct item *from, *to;
};

struct import {
    struct item *items;
    struct arrow *arrows; /* by id */
    const struct item *open[PES][DEEPEST];
    size_t depth[PES];
};

static long long nanoseconds_at(json_t *event, const char *name)
{
    return llround(1000 * json_number_value(member(event, name)));
}

/* By time, then the longer call first, then as in the file. */
static int in_import_order(const void *left, const void *right)
{
    const struct item *one = left, *other = right;
    if (one->time != other->time)
        return one->time < other->time ? -1 : 1;
    if (one->duration != other->duration)
        return one->duration > other->duration ? -1 : 1;
    return one->index < other->index ? -1 : 1;
}

static bool has_ended(const struct item *open, const struct item *next)
{
    long long end = open->time + open->duration;
    return end < next->time || (end == next->time && (open->duration || next->duration));
}

static void push_slice(struct import *import, size_t track, struct item *slice)
{
    const struct item **open = import->open[track];
    size_t *depth = &import->depth[track];
    while (*depth && has_ended(open[*depth - 1], slice))
        --*depth;
    if (slice->phase == 'X')
        assert_int_equal(*depth, 0);
    slice->call = *depth ? open[0] : NULL;
    assert_in_range(*depth, 0, DEEPEST - 1);
    open[(*depth)++] = slice;
}

static void bind_arrow(struct import *import, size_t track, const struct item *end)
{
    assert_true(import->depth[track] > 0);
    const struct item *top = import->open[track][import->depth[track] - 1];
    struct arrow *arrow = &import->arrows[number_at(end->json, "id")];
    if (end->phase == 's') {
        arrow->from = top;
        return;
    }
    assert_true(text_is(end->json, "bp", "e"));
    assert_non_null(arrow->from);
    *arrow = arrow->from->time > top->time ? (struct arrow){top, arrow->from}
                                           : (struct arrow){arrow->from, top};
}

static struct import import_events(json_t *events)
{
    size_t count = json_array_size(events);
    struct import import = {.items = allocate(count, sizeof *import.items),
                            .arrows = allocate(count, sizeof *import.arrows)};
    for (size_t index = 0; index < count; index++) {
        json_t *event = json_array_get(events, index);
        import.items[index] = (struct item){event,
                                            index,
                                            *json_string_value(member(event, "ph")),
                                            nanoseconds_at(event, "ts"),
                                            nanoseconds_at(event, "dur"),
                                            NULL};
    }
    qsort(import.items, count, sizeof *import.items, in_import_order);
    for (struct item *item = import.items; item < import.items + count; item++) {
        size_t track = (size_t)number_at(item->json, "tid");
        assert_in_range(track, 0, PES - 1);
        if (item->phase == 'X' || item->phase == 'i')
            push_slice(&import, track, item);
        else if (item->phase != 'M')
            bind_arrow(&import, track, item);
    }
    return import;
}

static int pe_of(const struct item *item)
{
    return (int)number_at(item->json, "pid");
}

static void assert_joins(const struct item *call, const struct item *instant, const char *words)
{
    assert_int_equal(number_at(call->json, "args.peer"), pe_of(instant));
    assert_string_equal(json_string_value(member(instant->json, "name")),
                        case_text("%s PE %d", words, pe_of(call)));
}

static json_t *trace_of_traffic(void)
{
    assert_clean(run_traced("-np 3", build("mpicc -O2", "tests/trace/programs/traffic.c"), ""));
    return read_trace();
}

TEST(every_arrow_joins_the_right_calls_and_follows_the_data)
{
    json_t *trace = trace_of_traffic();
    struct import import = import_events(member(trace, "traceEvents"));
    int messages = 0, early_receives = 0, puts = 0, gets = 0;
    for (const struct arrow *arrow = import.arrows + 1; arrow->to; arrow++) {
        if (text_is(arrow->from->json, "name", "MPI_Send")) {
            assert_joins(arrow->from, arrow->to, "message from");
            assert_true(arrow->to->call && text_is(arrow->to->call->json, "name", "MPI_Recv"));
            early_receives += arrow->to->call && arrow->to->call->time < arrow->from->time;
            messages++;
        } else if (text_is(arrow->from->json, "name", "shmem_long_p")) {
            assert_joins(arrow->from, arrow->to, "put by");
            puts++;
        } else {
            assert_true(text_is(arrow->to->json, "name", "shmem_long_g"));
            assert_joins(arrow->to, arrow->from, "get by");
            gets++;
        }
    }
    assert_int_equal(messages, PES * ROUNDS);
    assert_int_equal(puts, PES * ROUNDS * 4);
    assert_int_equal(gets, PES * ROUNDS * 4);
    assert_true(early_receives > 0);
    free(import.items);
    free(import.arrows);
    json_decref(trace);
}

TEST(the_pes_are_listed_by_number)
{
    json_t *trace = trace_of_traffic(), *event;
    size_t index;
    int next = 0;
    json_array_foreach(member(trace, "traceEvents"), index, event)
    {
        if (text_is(event, "name", "process_sort_index")) {
            assert_int_equal(number_at(event, "pid"), next);
            assert_int_equal(number_at(event, "args.sort_index"), next++);
        }
    }
    assert_int_equal(next, PES);
    json_decref(trace);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(every_arrow_joins_the_right_calls_and_follows_the_data),
        CASE(the_pes_are_listed_by_number),
    };
    return RUN_CASES(cases);
}
