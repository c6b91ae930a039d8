#include "schedule/steer/messages.h"

#include "core/job/job.h"
#include "schedule/steer/polling.h"
#include "schedule/steer/recording.h"
#include "schedule/steer/requests.h"
#include "schedule/steer/surroundings.h"
#include "schedule/steer/transfers.h"
#include "schedule/steer/turns.h"

#include <stdlib.h>
#include <utlist.h>

enum { MOST_SEARCHED_FOR_UNTAKEN = 50000000 };

struct pattern {
    uint64_t channel;
    int sender, tag;
};

struct message {
    struct pattern envelope;
    size_t number; /* in its inbox */
    milestone sent, done;
    struct op *held; /* a ready send, which must find its receive posted */
    const struct receive *taker;
    bool is_withdrawn;
    uint64_t probed; /* when a probe first found it; 0 again once a receive has been promised it */
    struct message *prev, *next;
};

/* Or a probe. */
struct receive {
    struct actor actor;
    struct pattern pattern;
    struct op *op; /* NULL for a probe */
    size_t number, first_message;
    struct receive *earlier; /* leads through those whose end the PE had not seen, and maybe more */
    bool may_miss, is_seen, is_cancelled;
    milestone done;
    int32_t cancellation; /* the PE's event that asked for it */
    int32_t event, alternative;
    const struct message *taken;
    struct receive *prev, *next;
};

static struct inbox {
    ARRAY_OF(struct message *) messages;
    struct message *unmatched;
    struct receive *posted, *latest;
    size_t receives, probed;
} * inboxes;

static ARRAY_OF(struct receive *) choosers; /* that have, or may have had, several alternatives */
static ARRAY_OF(struct alternative) offers;
static milestone_list gathered;
static uint64_t *sender_marks, mark;

void messages_open(void)
{
    inboxes = allocate((size_t)job.npes, sizeof *inboxes);
    sender_marks = allocate((size_t)job.npes, sizeof *sender_marks);
}

static bool fits(struct pattern pattern, const struct message *message)
{
    return pattern.channel == message->envelope.channel &&
           (pattern.sender == ANY_SENDER || pattern.sender == message->envelope.sender) &&
           (pattern.tag == ANY_MESSAGE_TAG || pattern.tag == message->envelope.tag);
}

static bool is_first_of_sender(const struct message *message)
{
    bool is_first = sender_marks[message->envelope.sender] != mark;
    sender_marks[message->envelope.sender] = mark;
    return is_first;
}

static struct inbox *inbox_of(const struct receive *receive)
{
    return &inboxes[pe_of_actor(receive->actor.name)];
}

static const struct receive *first_posted_for(const struct inbox *inbox,
                                              const struct message *message, size_t before)
{
    const struct receive *posted = inbox->posted;
    while (posted && posted->number < before && !fits(posted->pattern, message))
        posted = posted->next;
    return posted && posted->number < before ? posted : NULL;
}

static void refresh(struct actor *actor)
{
    const struct receive *receive = CONTAINER_OF(actor, struct receive, actor);
    const struct inbox *inbox = inbox_of(receive);
    offers.count = 0;
    mark++;
    if (receive->is_cancelled)
        APPEND(offers, (struct alternative){.id = ALTERNATIVE_CANCEL});
    for (const struct message *message = inbox->unmatched; message; message = message->next) {
        if (!fits(receive->pattern, message) || !is_first_of_sender(message))
            continue;
        if (!first_posted_for(inbox, message, receive->number))
            APPEND(offers, (struct alternative){message->envelope.sender, .cause = message->sent});
        if (receive->pattern.sender != ANY_SENDER)
            break;
    }
    if (receive->may_miss)
        APPEND(offers, (struct alternative){.id = ALTERNATIVE_MISS});
    /* Those that it has stay where they are, since the choice points to one. */
    if (offers.count && !actor->alternatives)
        actor->alternatives = allocate(
            receive->pattern.sender == ANY_SENDER ? (size_t)job.npes + 1 : 2, sizeof *offers.items);
    for (size_t index = 0; index < offers.count; index++)
        actor->alternatives[index] = offers.items[index];
    actor->alternative_count = offers.count;
}

/* The earlier receives that must be over: those that fit the message, and those that took the
 * messages which it would otherwise pass. */
static milestone order_before(const struct receive *receive, const struct message *message)
{
    for (const struct receive *other = receive->earlier; other; other = other->earlier) {
        const struct message *taken = other->taken;
        bool is_alike = taken && taken->envelope.sender == message->envelope.sender &&
                        taken->number < message->number && fits(receive->pattern, taken);
        if (is_alike || fits(other->pattern, message))
            APPEND(gathered, other->done);
        if (is_alike && receive->pattern.tag != ANY_MESSAGE_TAG)
            break;
    }
    return milestone_of_all(&gathered);
}

static struct message *offered_by(const struct receive *receive, int sender)
{
    struct message *message = inbox_of(receive)->unmatched;
    while (message->envelope.sender != sender || !fits(receive->pattern, message))
        message = message->next;
    return message;
}

static milestone further_cause(const struct actor *actor, const struct alternative *taken)
{
    const struct receive *receive = CONTAINER_OF(actor, struct receive, actor);
    if (taken->id == ALTERNATIVE_CANCEL)
        return milestone_reached_by(receive->cancellation, 0);
    return taken->id < 0 ? 0 : order_before(receive, offered_by(receive, taken->id));
}

static void release_held(struct message *message)
{
    if (message->held)
        message->held->perform(message->held);
    free(message->held);
    message->held = NULL;
}

static void take_message(struct receive *receive, struct message *message)
{
    struct inbox *inbox = inbox_of(receive);
    receive->taken = message;
    message->taker = receive;
    inbox->probed -= message->probed != 0;
    DL_DELETE(inbox->unmatched, message);
}

static void match(struct actor *actor, const struct alternative *taken, int32_t event)
{
    struct receive *receive = CONTAINER_OF(actor, struct receive, actor);
    struct message *message = taken && taken->id >= 0 ? offered_by(receive, taken->id) : NULL;
    DL_DELETE(inbox_of(receive)->posted, receive);
    receive->event = event;
    receive->alternative = taken ? taken->id : ALTERNATIVE_MISS;
    receive->op->message.sender = !taken                      ? ANY_SENDER
                                  : message && !message->held ? taken->id
                                                              : NO_SENDER;
    /* One that is cancelled is posted by its own PE, which then withdraws it. */
    if (!taken || message) {
        receive->op->perform(receive->op);
        free(receive->op);
        receive->op = NULL;
    }
    if (message) {
        release_held(message);
        take_message(receive, message);
        milestone_reach(message->done, event, actor->time);
    }
    milestone_reach(receive->done, event, actor->time);
    free(actor->alternatives);
    actor->alternatives = NULL;
}

static struct op *copy_of_op(const struct op *op)
{
    struct op *copy = allocate(1, sizeof *copy);
    *copy = *op;
    return copy;
}

void messages_send(const struct op *op)
{
    struct inbox *inbox = &inboxes[op->peer];
    struct message *message = allocate(1, sizeof *message);
    milestone issue =
        milestone_reached_by(actors_of_pe[this_pe->number].latest_event, surroundings_time());
    *message = (struct message){{op->message.channel, this_pe->number, op->message.tag},
                                inbox->messages.count,
                                .sent = milestone_of_both(issue, transfers_fence_before(op)),
                                .done = milestone_new(),
                                .held = copy_of_op(op)};
    APPEND(inbox->messages, message);
    DL_APPEND(inbox->unmatched, message);
    *request_state(this_pe->number, op->request) = (struct request_state){
        message->done, .may_be_buffered = op->message.may_be_buffered, .message = message};
    if (!op->message.is_ready || !first_posted_for(inbox, message, SIZE_MAX))
        release_held(message);
    polling_note_effect();
}

/* What a probe has found is what the next receive or probe that fits it finds. */
static struct message *promised_to(const struct inbox *inbox, struct pattern pattern)
{
    struct message *first = NULL;
    for (struct message *each = inbox->unmatched; inbox->probed && each; each = each->next)
        if (each->probed && fits(pattern, each) &&
            (!first ||
             (each->envelope.sender != first->envelope.sender && each->probed < first->probed)))
            first = each;
    return first;
}

static struct receive *new_receive(const struct op *op, bool takes, bool may_miss)
{
    struct inbox *inbox = &inboxes[this_pe->number];
    while (inbox->latest && inbox->latest->is_seen)
        inbox->latest = inbox->latest->earlier;
    struct receive *receive = allocate(1, sizeof *receive);
    *receive = (struct receive){
        .actor = {op->call, .peer = this_pe->number, .refresh = refresh,
                  .further_cause = further_cause},
        .pattern = {op->message.channel, op->peer < 0 ? ANY_SENDER : op->peer, op->message.tag},
        .number = inbox->receives++,
        .first_message = inbox->unmatched ? inbox->unmatched->number : inbox->messages.count,
        .earlier = inbox->latest,
        .event = NO_EVENT,
        .alternative = INT32_MIN};
    struct message *promised = promised_to(inbox, receive->pattern);
    receive->may_miss = may_miss && !promised;
    if (promised)
        receive->pattern.sender = promised->envelope.sender;
    if (promised && takes) {
        promised->probed = 0;
        inbox->probed--;
    }
    if (recording_is_on() && (receive->may_miss || receive->pattern.sender == ANY_SENDER))
        APPEND(choosers, receive);
    return receive;
}

/* Of a message that a matched probe has taken. */
static void receive_matched(struct op *op)
{
    const struct request_state *send = request_state(op->peer, op->message.matched_send);
    if (send && send->message)
        actors_reach(send->done);
    op->perform(op);
}

void messages_receive(struct op *op)
{
    polling_note_effect();
    if (op->message.is_matched) {
        receive_matched(op);
        return;
    }
    struct inbox *inbox = &inboxes[this_pe->number];
    struct receive *receive = inbox->latest = new_receive(op, true, false);
    receive->actor.verb = VERB_RECEIVES;
    receive->actor.perform = match;
    receive->op = copy_of_op(op);
    receive->done = milestone_new();
    DL_APPEND(inbox->posted, receive);
    *request_state(this_pe->number, op->request) =
        (struct request_state){receive->done, .receive = receive};
    turn_issue(&receive->actor);
}

void receive_note_seen(struct receive *receive)
{
    receive->is_seen = true;
}

int messages_probe(const struct op *op, const struct wait *wait, bool takes)
{
    static uint64_t probes;
    struct receive *probe = new_receive(op, takes, op->is_nonblocking);
    probe->actor.verb = VERB_PROBES;
    struct look *look = probe->may_miss ? poll_begin(&probe->actor, (uintptr_t)op->peer) : NULL;
    const struct alternative *taken = turn_await(&probe->actor, wait);
    int sender = !taken ? ANY_SENDER : taken->id < 0 ? NO_SENDER : taken->id;
    if (taken) {
        probe->event = actors_of_pe[this_pe->number].latest_event;
        probe->alternative = taken->id;
    }
    free(probe->actor.alternatives);
    probe->actor.alternatives = NULL;
    struct message *message = sender >= 0 ? offered_by(probe, sender) : NULL;
    if (sender == NO_SENDER)
        poll_remember_state(look, op->call, true);
    if (message) {
        polling_note_effect();
        release_held(message);
    }
    if (message && takes) {
        take_message(probe, message);
    } else if (message && !message->probed) {
        message->probed = ++probes;
        inbox_of(probe)->probed++;
    } else if (!message && !recording_is_on() && probe->event == NO_EVENT && taken) {
        free(probe); /* the record has ended, and a loop may miss millions of times */
    }
    return sender;
}

void messages_cancel(struct op *op)
{
    struct request_state *request = request_state(this_pe->number, op->request);
    struct receive *receive = request->receive;
    struct message *message = request->message;
    request->is_certain = receive || !message || !message->taker;
    if (message && !message->taker && !message->is_withdrawn) {
        release_held(message);
        message->is_withdrawn = true;
        for (struct inbox *inbox = inboxes; inbox < inboxes + job.npes; inbox++) {
            if (message->number < inbox->messages.count &&
                inbox->messages.items[message->number] == message) {
                inbox->probed -= message->probed != 0;
                DL_DELETE(inbox->unmatched, message);
            }
        }
        milestone_reach(message->done, NO_EVENT, 0);
    }
    if (message)
        record_doubt("PE %d cancels a send, which is not explored", this_pe->number);
    if (!receive || receive->is_cancelled)
        return;
    receive->is_cancelled = true;
    receive->cancellation = actors_of_pe[this_pe->number].latest_event;
    if (recording_is_on() && receive->pattern.sender != ANY_SENDER)
        APPEND(choosers, receive);
    turn_await_milestone((struct actor){op->call, .peer = -1, .completes = true}, receive->done);
    receive->is_seen = true;
    if (receive->op) {
        receive->op->perform(receive->op);
        free(receive->op);
        receive->op = NULL;
    }
}

void messages_settle(struct call call)
{
    struct inbox *inbox = &inboxes[this_pe->number];
    const struct receive *unseen = inbox->latest;
    while (unseen && unseen->is_seen)
        unseen = unseen->earlier;
    if (!unseen || !turn_await_milestone((struct actor){call, .peer = -1, .goes_last = true}, 0))
        return;
    while (inbox->posted) {
        actor_leave(&inbox->posted->actor);
        match(&inbox->posted->actor, NULL, NO_EVENT);
    }
}

static void record_alternative(const struct receive *receive, int32_t id, milestone one,
                               milestone other)
{
    int32_t causes[] = {receive->actor.after, milestone_event(one), milestone_event(other)};
    if (id == receive->alternative || causes[1] == NEVER || causes[2] == NEVER)
        return;
    struct event event = event_of(&receive->actor, &(struct alternative){.id = id});
    event.rival = receive->event;
    record_untaken(event, causes, COUNT_OF(causes));
}

void messages_record_untaken(void)
{
    size_t searched = 0;
    for (size_t index = 0; recording_is_on() && index < choosers.count; index++) {
        const struct receive *receive = choosers.items[index];
        const struct inbox *inbox = inbox_of(receive);
        if (receive->may_miss)
            record_alternative(receive, ALTERNATIVE_MISS, 0, 0);
        if (receive->is_cancelled)
            record_alternative(receive, ALTERNATIVE_CANCEL,
                               milestone_reached_by(receive->cancellation, 0), 0);
        mark++;
        int senders = receive->pattern.sender == ANY_SENDER ? job.npes : 1;
        for (size_t at = receive->first_message; senders && at < inbox->messages.count; at++) {
            const struct message *message = inbox->messages.items[at];
            searched++;
            if (!fits(receive->pattern, message) || message->is_withdrawn ||
                (message->taker && message->taker->number < receive->number) ||
                !is_first_of_sender(message))
                continue;
            senders--;
            record_alternative(receive, message->envelope.sender, message->sent,
                               order_before(receive, message));
        }
        if (searched > MOST_SEARCHED_FOR_UNTAKEN)
            record_too_long();
    }
}

void messages_flush(void)
{
    for (struct inbox *inbox = inboxes; inbox < inboxes + job.npes; inbox++)
        for (struct message *each = inbox->unmatched; each; each = each->next)
            release_held(each);
}
