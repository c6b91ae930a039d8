/* Reading backtraces: which frame is the user's, and which are worth showing. */
#include "core/supervision/backtrace.h"

#include "core/interpreter/sites.h"
#include "core/symbols/symbols.h"

#include <string.h>

enum { MOST_FRAMES_SHOWN = 24 };

static const struct location *location_of_frame(const struct backtrace *trace, int index)
{
    return symbols_locate(trace->frames[index]);
}

static bool is_named(const struct location *location, const char *function)
{
    return location->function && strcmp(location->function, function) == 0;
}

/* The function that has a frame of its own. */
static const struct location *outermost(const struct location *location)
{
    while (location->inlined_into)
        location = location->inlined_into;
    return location;
}

void backtrace_merge_traceback(struct backtrace *trace)
{
    void *sites[MOST_SCRIPT_FRAMES];
    int count = traceback_sites(trace->traceback, sites), kept = 0;
    if (!count)
        return;
    const char *interpreter =
        symbols_locate((const char *)cpython_address(trace->thread->pe->python) + 1)->module;
    while (kept < trace->count && kept < MOST_FRAMES - count &&
           location_of_frame(trace, kept)->module != interpreter &&
           !script_site_at(trace->frames[kept]))
        kept++;
    if (kept < trace->count && script_site_at(trace->frames[kept]))
        sites[0] = trace->frames[kept]; /* by which its call knows that line */
    memcpy(trace->frames + kept, sites, (size_t)count * sizeof *sites);
    trace->count = kept + count;
}

/* The trace's count if there is none. One with a line is preferred: one without may be from a
 * library that is linked into the program. */
static int first_users_frame(const struct backtrace *trace)
{
    int first = trace->count;
    for (int index = 0; index < trace->count; index++) {
        const struct location *location = location_of_frame(trace, index);
        if (!location->is_users)
            continue;
        if (location->file)
            return index;
        first = index < first ? index : first;
    }
    return first;
}

/* A library's function by the name that the user typed, not by its alias or by our stand-in's. */
static const char *public_name(const struct location *location)
{
    static const char *const prefixes[] = {"own_", "__wrap_", "__libc_", "_IO_"};
    const char *name = location->function;
    for (size_t index = 0; name && index < COUNT_OF(prefixes); index++)
        if (strncmp(name, prefixes[index], strlen(prefixes[index])) == 0)
            return name + strlen(prefixes[index]);
    return name;
}

struct call backtrace_users_call(const struct backtrace *trace)
{
    int index = first_users_frame(trace);
    if (index == trace->count)
        return (struct call){0};
    const char *callee = index ? public_name(outermost(location_of_frame(trace, index - 1))) : NULL;
    return (struct call){callee, trace->frames[index]};
}

bool backtrace_has_frame(const struct backtrace *trace, const void *return_address)
{
    for (int index = 0; index < trace->count; index++)
        if (trace->frames[index] == return_address)
            return true;
    return false;
}

bool backtrace_passes_through(const struct backtrace *trace, const char *function)
{
    for (int index = first_users_frame(trace); index--;)
        if (is_named(location_of_frame(trace, index), function))
            return true;
    return false;
}

static void print_frame(FILE *out, int *number, const struct location *location)
{
    fprintf(out, "\n  #%d ", (*number)++);
    if (location->function && !location->is_users)
        fprintf(out, "%s() in %s", public_name(location), location->module);
    else
        location_print(out, location);
}

/* Of the libraries' frames around the user's, only the call that the user made is of interest. */
void backtrace_print(FILE *out, const struct backtrace *trace)
{
    int first = first_users_frame(trace), end = trace->count, number = 0;
    while (first < end && !location_of_frame(trace, end - 1)->is_users)
        end--;
    fputs("backtrace:", out);
    if (first == end)
        first = 0;
    else if (first)
        print_frame(out, &number, outermost(location_of_frame(trace, first - 1)));

    int index = first;
    while (index < end && number < MOST_FRAMES_SHOWN) {
        const struct location *location = location_of_frame(trace, index);
        int repeats = 0;
        while (++index < end && trace->frames[index] == trace->frames[index - 1])
            repeats++;
        for (const struct location *at = location; at; at = at->inlined_into)
            print_frame(out, &number, at);
        if (repeats)
            fprintf(out, "\n  ... the same %s%d more time%s",
                    index == MOST_FRAMES ? "at least " : "", repeats, repeats == 1 ? "" : "s");
        if (is_named(outermost(location), "main"))
            return;
    }
    if (index < end)
        fputs("\n  ...", out);
}
