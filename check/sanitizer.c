#include "check/sanitizer.h"

static void show_accesses(const struct op *op)
{
    struct op_access accesses[MOST_ACCESSES];
    size_t count = op_list_accesses(op, accesses);
    for (const struct op_access *access = accesses; access < accesses + count; access++)
        if (access->place != IN_WORK_ARRAY)
            buffer_show_sanitizer(&access->buffer, SIZE_MAX, access->writes);
}

/* A message may be shorter than the buffer, and a collective may deliver an amount that is not
 * known before. So those are shown afterwards. */
static void wrap(struct op *op, const struct observer *const *rest)
{
    bool lacks_result = op->kind == OP_COLLECTIVE && !op->collective.result.region.blocks;
    if (op->kind == OP_RECEIVED)
        buffer_show_sanitizer(&op->message.buffer, op->bytes, true);
    else if (op->kind == OP_BUFFER_USED)
        buffer_show_sanitizer(&op->use.buffer, SIZE_MAX, op->use.writes);
    else if (op->kind != OP_RECEIVE)
        show_accesses(op);
    observe_rest(op, rest);
    if (lacks_result && op->is_symmetric)
        buffer_show_sanitizer(&op->collective.result, SIZE_MAX, true);
}

static bool open_sanitizer(void)
{
    return true;
}

static void close_sanitizer(struct outcome outcome)
{
    (void)outcome;
}

const struct observer sanitizer_observer = {open_sanitizer, wrap, .close = close_sanitizer};
