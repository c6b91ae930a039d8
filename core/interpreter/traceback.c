#include "core/interpreter/traceback.h"

#include "core/interpreter/sites.h"
#include "core/interpreter/stubs.h"

#include <string.h>

void traceback_capture(const struct cpython *python, struct traceback *traceback)
{
    char *next = traceback->names, *end = next + sizeof traceback->names;
    struct python_frame frame;
    traceback->count = 0;
    for (bool is_found = cpython_innermost_frame(python, &frame);
         is_found && traceback->count < MOST_SCRIPT_FRAMES;
         is_found = cpython_move_to_caller(python, &frame)) {
        int line = cpython_line(python, &frame);
        size_t path = line > 0 ? cpython_path(python, &frame, next, (size_t)(end - next)) : 0;
        size_t function =
            path ? cpython_function(python, &frame, next + path, (size_t)(end - next) - path) : 0;
        if (!function)
            continue;
        next += path + function;
        traceback->lines[traceback->count] = line;
        atomic_signal_fence(memory_order_seq_cst);
        traceback->count++;
    }
}

int traceback_sites(const struct traceback *traceback, void *sites[MOST_SCRIPT_FRAMES])
{
    int count = 0;
    enum script_rank highest = SCRIPT_IS_PLUMBING;
    const char *next = traceback->names;
    for (int frame = 0; frame < traceback->count; frame++) {
        struct script_site site = {next, next + strlen(next) + 1, .line = traceback->lines[frame]};
        next = site.function + strlen(site.function) + 1;
        enum script_rank rank = script_rank_of(site.path);
        if (rank > highest) {
            highest = rank;
            count = 0;
        }
        size_t index = rank > SCRIPT_IS_PLUMBING || !count ? script_site_index(site) : SITE_STUBS;
        if (index < SITE_STUBS)
            sites[count++] = (void *)site_return_address(index);
    }
    return count;
}
