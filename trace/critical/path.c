#include "trace/critical/path.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_ROOM = 24 };

void stretch_add(struct stretch *sum, struct stretch more)
{
    sum->time += more.time;
    if (sum->pe == more.pe) {
        sum->lead += more.lead;
    } else if (sum->lead >= more.lead) {
        sum->lead -= more.lead;
    } else {
        sum->lead = more.lead - sum->lead;
        sum->pe = more.pe;
    }
}

uint64_t *savings_at(struct savings *savings, size_t cure)
{
    if (cure >= savings->count) {
        savings->by_cure = reallocate(savings->by_cure, cure + 1, sizeof *savings->by_cure);
        while (savings->count <= cure)
            savings->by_cure[savings->count++] = 0;
    }
    return &savings->by_cure[cure];
}

struct path *path_retain(struct path *path)
{
    atomic_fetch_add_explicit(&path->references, 1, memory_order_relaxed);
    return path;
}

void path_release(struct path *path)
{
    while (path && atomic_fetch_sub_explicit(&path->references, 1, memory_order_acq_rel) == 1) {
        struct path *earlier = path->earlier;
        free(path);
        path = earlier;
    }
}

static void release_passenger(struct passenger *passenger)
{
    path_release(CONTAINER_OF(passenger, struct path, passenger));
}

static struct path *new_path(int lane, uint64_t time, struct savings savings,
                             const struct path_step *steps, size_t count)
{
    size_t step_bytes = count * sizeof *steps,
           saving_bytes = savings.count * sizeof *savings.by_cure;
    struct path *path = reallocate(NULL, 1, sizeof *path + step_bytes + saving_bytes);
    *path = (struct path){.passenger = {release_passenger},
                          .references = 1,
                          .lane = lane,
                          .time = time,
                          .savings = {(uint64_t *)(path->steps + count), savings.count},
                          .room = LEAST_ROOM + count,
                          .step_count = count};
    memcpy(path->steps, steps, step_bytes);
    if (saving_bytes)
        memcpy(path->savings.by_cure, savings.by_cure, saving_bytes);
    return path;
}

/* Keeps the steps in the order of their sites. Returns how many there are now. */
static size_t add_step(struct path_step *steps, size_t count, const struct path_step *more)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (steps[middle].site < more->site)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == count || steps[low].site != more->site) {
        memmove(steps + low + 1, steps + low, (count - low) * sizeof *steps);
        steps[low] = *more;
        return count + 1;
    }
    steps[low].calls += more->calls;
    stretch_add(&steps[low].computing, more->computing);
    stretch_add(&steps[low].calling, more->calling);
    return count;
}

struct path *path_sum(const struct path *path)
{
    size_t most = 1, count = 0;
    for (const struct path *link = path; link; link = link->earlier)
        most += link->step_count;
    struct path_step *steps = reallocate(NULL, most, sizeof *steps);
    for (const struct path *link = path; link; link = link->earlier)
        for (size_t index = 0; index < link->step_count; index++)
            count = add_step(steps, count, &link->steps[index]);
    struct path *sum = new_path(path->lane, path->time, path->savings, steps, count);
    sum->computing = path->computing;
    free(steps);
    return sum;
}

/* Moves the recent steps into a path. */
static void seal(struct path_head *head)
{
    struct path *path =
        new_path(head->lane, head->time, head->savings, head->steps, head->step_count);
    size_t size = head->step_count + 1;
    path->computing = head->computing;
    path->earlier = head->earlier;
    head->earlier = path;
    head->step_count = 0;
    if (path->earlier && path->earlier->room >= size) {
        path->room = path->earlier->room - size;
    } else if (path->earlier) {
        head->earlier = path_sum(path);
        path_release(path);
    }
}

struct path *path_so_far(struct path_head *head)
{
    seal(head);
    return path_retain(head->earlier);
}

struct path_step *path_new_step(struct path_head *head, uint32_t site)
{
    if (head->step_count == RECENT_STEPS)
        seal(head);
    struct path_step *step = &head->steps[head->step_count++];
    *step = (struct path_step){site, .computing.pe = head->pe, .calling.pe = head->pe};
    return step;
}

void path_follow(struct path_head *head, struct path *other)
{
    path_retain(other);
    path_release(head->earlier);
    head->earlier = other;
    head->time = other->time;
    head->computing = other->computing;
    head->step_count = 0;
}

void path_head_destroy(struct path_head *head)
{
    path_release(head->earlier);
    free(head->savings.by_cure);
}
