#include "schedule/chaos_story.h"

#include "core/job/ending.h"
#include "core/job/memo.h"
#include "schedule/runners.h"
#include "schedule/story.h"

#include <string.h>

enum { MOST_SCENES = 4, MOST_OVERTAKEN = 4, WILDCARDS_REMEMBERED = 8 };

static struct scene scenes[MOST_SCENES]; /* the latest last */
static size_t scene_count;

/* The last fetching atomic or lock. */
static struct {
    const void *word;
    struct deed deed;
} last_turn;

struct wildcard {
    uint64_t request;
    struct call call;
};

void chaos_story_reset(void)
{
    scene_count = 0;
    last_turn.word = NULL;
}

/* A scene takes the place of an earlier one at the same two calls. */
static void note(struct scene scene)
{
    if (!runners_are_serialized() || job_end_is_requested())
        return;
    size_t index = 0;
    while (index < scene_count &&
           (scenes[index].subject.call.return_address != scene.subject.call.return_address ||
            scenes[index].other.call.return_address != scene.other.call.return_address))
        index++;
    if (index == scene_count && scene_count < MOST_SCENES)
        scene_count++;
    else if (index == scene_count)
        index = 0;
    memmove(&scenes[index], &scenes[index + 1], (scene_count - index - 1) * sizeof *scenes);
    scenes[scene_count - 1] = scene;
}

static void note_late(const struct pending_op *late, struct call after)
{
    note(
        (struct scene){SCENE_ARRIVES_AFTER, {late->pe, late->op.call, 0}, {late->pe, after, 0}, 0});
}

static bool is_one_sided(const struct op *op)
{
    return op->kind == OP_PUT || op->kind == OP_GET || op->kind == OP_ATOMIC;
}

/* Whether its target can be waiting for it. */
static bool may_be_flag(const struct op *op)
{
    return op->kind == OP_ATOMIC ||
           (op->kind == OP_PUT && (op->bytes <= sizeof(long) || op->transfer.signal.target));
}

void chaos_story_note_arrival(struct pending_op *const *pending, size_t index)
{
    const struct op *arrived = &pending[index]->op;
    if (!may_be_flag(arrived))
        return;
    for (size_t earlier = index > MOST_OVERTAKEN ? index - MOST_OVERTAKEN : 0; earlier < index;
         earlier++)
        if (is_one_sided(&pending[earlier]->op))
            note_late(pending[earlier], arrived->call);
}

static void note_turn(const void *word, struct call call)
{
    struct deed own = {this_pe->number, call, 0};
    if (word == last_turn.word && own.pe < last_turn.deed.pe)
        note((struct scene){SCENE_COMES_AFTER, own, last_turn.deed, 0});
    last_turn.word = word;
    last_turn.deed = own;
}

void chaos_story_note_call(const struct op *op, struct pending_op *const *pending, size_t count)
{
    if (op->kind == OP_ATOMIC && op->amo.atomic.action != ATOMIC_FETCH)
        note_turn(op->amo.atomic.target, op->call);
    else if (op->kind == OP_LOCK && op->lock.is_taken && !op->lock.is_shared)
        note_turn(op->lock.word, op->call);
    bool tells_others = op->kind == OP_COLLECTIVE || (op->kind == OP_ATOMIC && count);
    if (tells_others && count && is_one_sided(&pending[count - 1]->op))
        note_late(pending[count - 1], op->call);
}

static struct wildcard *wildcard_of(uint64_t request)
{
    struct wildcard *wildcards =
        thread_memo(MEMO_WILDCARDS, WILDCARDS_REMEMBERED * sizeof *wildcards);
    return &wildcards[request % WILDCARDS_REMEMBERED];
}

void chaos_story_note_wildcard(const struct op *receive)
{
    *wildcard_of(receive->request) = (struct wildcard){receive->request, receive->call};
}

void chaos_story_note_message(const struct op *received)
{
    const struct wildcard *wildcard = wildcard_of(received->request);
    if (received->request && wildcard->request == received->request)
        note((struct scene){
            SCENE_TAKES_FROM, {this_pe->number, wildcard->call, 0}, .number = received->peer});
}

void chaos_story_print(void)
{
    if (!scene_count)
        return;
    story_print(stderr,
                scene_count == 1 ? "this run departed from the plain order in this step"
                                 : "this run departed from the plain order, last in these steps",
                scenes, scene_count);
    if (scene_count > 1)
        fputs("  help: --explore finds a run that fails with only the steps that matter\n", stderr);
}
