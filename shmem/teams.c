/* Team management. */
#include "shmem/teams.h"

#include "core/collectives/split.h"
#include "core/findings/finding.h"
#include "core/memory.h"
#include "shmem/contexts.h"
#include "shmem/entry.h"
#include "shmem/operations/members.h"
#include "shmem/rules.h"

#include <stdlib.h>
#include <utlist.h>

enum { TEAM_TAG = 0x51, CONTEXT_TAG };
/* These tell the predefined teams' groups apart, and their atomicity domains. */
enum { WORLD_KEY, SHARED_KEY };

void open_teams(struct shmem_pe *state)
{
    int me = this_pe->number,
        per_node = job.options.pes_per_node ? job.options.pes_per_node : job.npes;
    int first = me - me % per_node,
        on_node = job.npes - first < per_node ? job.npes - first : per_node;
    state->world = (struct team){.handle = SHMEM_TEAM_WORLD,
                                 .group = common_group(0, 1, job.npes, WORLD_KEY),
                                 .rank = me,
                                 .domain = WORLD_KEY};
    state->shared = (struct team){.handle = SHMEM_TEAM_SHARED,
                                  .group = common_group(first, 1, on_node, SHARED_KEY),
                                  .rank = me - first,
                                  .domain = SHARED_KEY};
    state->default_context = (struct team_context){
        .context = {.id = (uint64_t)me, .domain = WORLD_KEY, .orders_stores = true},
        .handle = SHMEM_CTX_DEFAULT,
        .team = &state->world};
    handles_open(&state->teams, TEAM_TAG);
    handles_open(&state->contexts, CONTEXT_TAG);
}

static void free_team(void *team)
{
    group_release(((struct team *)team)->group);
    free(team);
}

static void end_team(struct call call, struct team *team)
{
    struct shmem_pe *state = this_pe->shmem;
    end_contexts_of(call, team);
    handle_remove(&state->teams, (uintptr_t)team->handle);
    pthread_mutex_lock(&state->lock);
    DL_DELETE(state->split_teams, team);
    pthread_mutex_unlock(&state->lock);
    free_team(team);
}

void end_teams(struct call call, struct shmem_pe *state)
{
    while (state->split_teams)
        end_team(call, state->split_teams);
    end_contexts_of(call, &state->world);
    end_contexts_of(call, &state->shared);
}

void discard_teams(struct shmem_pe *state)
{
    handles_close(&state->contexts, free);
    handles_close(&state->teams, free_team);
}

struct team_split {
    struct split_part split;
    int shape[3]; /* start, stride and size, or xrange and zeros */
};

static char *shape_text(const struct team_split *member)
{
    const int *shape = member->shape;
    const char *routine = member->split.part.call.routine;
    return shape[1] || shape[2] ? format_text("%s with start %d, stride %d, size %d", routine,
                                              shape[0], shape[1], shape[2])
                                : format_text("%s with %d", routine, shape[0]);
}

static bool begin_split(const struct round *round)
{
    const struct team_split *first = (struct team_split *)round->parts[0];
    for (int rank = 1; rank < round->size; rank++) {
        const struct team_split *other = (struct team_split *)round->parts[rank];
        for (size_t index = 0; index < COUNT_OF(first->shape); index++)
            if (other->shape[index] != first->shape[index])
                collective_mismatch("PEs split one team in different ways", &first->split.part,
                                    shape_text(first), &other->split.part, shape_text(other));
    }
    return split_begin(round);
}

static shmem_team_config_t chosen_config(struct call call, const shmem_team_config_t *config,
                                         long mask)
{
    if (!(mask & SHMEM_TEAM_NUM_CONTEXTS))
        return (shmem_team_config_t){0};
    require_pointer(call, "configuration", config);
    return *config;
}

static shmem_team_t split(struct call call, const struct team *parent, struct team_split *own,
                          shmem_team_config_t config)
{
    struct shmem_pe *state = this_pe->shmem;
    struct members members = {call, parent->group, parent->rank, NULL};
    own->split.part = part_of(&members, own->split.part.collective);
    join(&members, &own->split.part, &(struct effect){.flow = FLOW_ALL_TO_ALL});
    if (!own->split.new_group)
        return SHMEM_TEAM_INVALID;

    struct team *team = allocate(1, sizeof *team);
    team->group = own->split.new_group;
    team->rank = own->split.new_rank;
    team->domain = parent->domain;
    team->config = config;
    team->handle = (shmem_team_t)handle_add(&state->teams, team);
    pthread_mutex_lock(&state->lock);
    DL_APPEND(state->split_teams, team);
    pthread_mutex_unlock(&state->lock);
    return team->handle;
}

static bool is_valid_triplet(int start, int stride, int size, int parent_size)
{
    long last = start + (long)stride * (size - 1L);
    return size > 0 && (stride || size == 1) && start >= 0 && start < parent_size && last >= 0 &&
           last < parent_size;
}

static COLD void report_zero_stride(struct call call, int size)
{
    struct finding *finding = finding_new(
        FINDING_BAD_ARGUMENT, "%s is given a stride of 0 with a size of %d", call.routine, size);
    finding_site(finding, this_pe->number, call);
    finding_help(finding, "pass a stride of 1 for consecutive PEs; 0 is only for a team of one");
    finding_report(finding);
}

ENTRY(int, shmem_team_split_strided, shmem_team_t parent_team, int start, int stride, int size,
      const shmem_team_config_t *config, long config_mask, shmem_team_t *new_team)
{
    static const struct collective strided = {"split", begin_split, NULL};
    struct call call = THIS_CALL;
    initialized_state(call);
    require_pointer(call, "result", new_team);
    *new_team = SHMEM_TEAM_INVALID;
    if (parent_team == SHMEM_TEAM_INVALID)
        return -1;

    const struct team *parent = valid_team(call, parent_team);
    struct team_split own = {{.part.collective = &strided, .color = SPLIT_NO_COLOR},
                             {start, stride, size}};
    if (zero_strides_are_reported() && !stride && size > 1)
        report_zero_stride(call, size);
    bool is_valid = is_valid_triplet(start, stride, size, parent->group->size);
    if (is_valid) {
        int distance = parent->rank - start, step = stride ? stride : 1;
        own.split.key = distance / step;
        if (distance % step == 0 && own.split.key >= 0 && own.split.key < size)
            own.split.color = 0;
    }
    *new_team = split(call, parent, &own, chosen_config(call, config, config_mask));
    return is_valid ? 0 : -1;
}

struct grid {
    const struct team *parent;
    int width;
    shmem_team_config_t row_config, column_config;
    shmem_team_t row, column;
};

static void perform_split_2d(struct op *op)
{
    static const struct collective in_two_dimensions = {"split", begin_split, NULL};
    struct grid *grid = op->arguments;
    int x = grid->parent->rank % grid->width, y = grid->parent->rank / grid->width;
    struct team_split row = {{.part.collective = &in_two_dimensions, .color = y, .key = x},
                             {grid->width}};
    struct team_split column = {{.part.collective = &in_two_dimensions, .color = x, .key = y},
                                {grid->width}};
    grid->row = split(op->call, grid->parent, &row, grid->row_config);
    grid->column = split(op->call, grid->parent, &column, grid->column_config);
}

ENTRY(int, shmem_team_split_2d, shmem_team_t parent_team, int xrange,
      const shmem_team_config_t *xaxis_config, long xaxis_mask, shmem_team_t *xaxis_team,
      const shmem_team_config_t *yaxis_config, long yaxis_mask, shmem_team_t *yaxis_team)
{
    struct call call = THIS_CALL;
    initialized_state(call);
    require_pointer(call, "x-axis result", xaxis_team);
    require_pointer(call, "y-axis result", yaxis_team);
    *xaxis_team = *yaxis_team = SHMEM_TEAM_INVALID;
    if (parent_team == SHMEM_TEAM_INVALID || xrange < 1)
        return -1;

    struct grid grid = {.parent = valid_team(call, parent_team),
                        .width = xrange,
                        .row_config = chosen_config(call, xaxis_config, xaxis_mask),
                        .column_config = chosen_config(call, yaxis_config, yaxis_mask)};
    observe_call(call, perform_split_2d, &grid);
    *xaxis_team = grid.row;
    *yaxis_team = grid.column;
    return 0;
}

/* Libraries need not synchronize here, so only --check finds members that do not call it. */
static void perform_destroy(struct op *op)
{
    static const struct collective destruction = {.name = "team's end"};
    struct team *team = op->arguments;
    struct members members = {op->call, team->group, team->rank, NULL};
    struct part part = part_of(&members, &destruction);
    end_contexts_of(op->call, team);
    if (team_destruction_is_collective())
        join(&members, &part, &(struct effect){.flow = FLOW_NONE});
    end_team(op->call, team);
}

ENTRY(void, shmem_team_destroy, shmem_team_t team)
{
    struct call call = THIS_CALL;
    initialized_state(call);
    if (team == SHMEM_TEAM_WORLD || team == SHMEM_TEAM_SHARED)
        fail(call, FINDING_BAD_ARGUMENT, "destroy only the teams that the program split off",
             "%s is given a predefined team", call.routine);
    if (team != SHMEM_TEAM_INVALID)
        observe_call(call, perform_destroy, valid_team(call, team));
}

const struct team *queried_team(struct call call, shmem_team_t handle)
{
    initialized_state(call);
    return handle == SHMEM_TEAM_INVALID ? NULL : valid_team(call, handle);
}

ENTRY(int, shmem_team_my_pe, shmem_team_t team)
{
    const struct team *found = queried_team(THIS_CALL, team);
    return found ? found->rank : -1;
}

ENTRY(int, shmem_team_n_pes, shmem_team_t team)
{
    const struct team *found = queried_team(THIS_CALL, team);
    return found ? found->group->size : -1;
}

ENTRY(int, shmem_team_get_config, shmem_team_t team, long config_mask, shmem_team_config_t *config)
{
    const struct team *found = queried_team(THIS_CALL, team);
    if (found && config_mask & SHMEM_TEAM_NUM_CONTEXTS) {
        require_pointer(THIS_CALL, "configuration", config);
        *config = found->config;
    }
    return found ? 0 : -1;
}

ENTRY(int, shmem_team_translate_pe, shmem_team_t src_team, int src_pe, shmem_team_t dest_team)
{
    const struct team *from = queried_team(THIS_CALL, src_team);
    const struct team *to = queried_team(THIS_CALL, dest_team);
    if (!from || !to || src_pe < 0 || src_pe >= from->group->size)
        return -1;
    return group_rank_of(to->group, from->group->pes[src_pe]);
}
