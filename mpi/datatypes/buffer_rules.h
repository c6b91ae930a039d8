/* Under --check: a buffer lies within its variable or block, its C type agrees with its datatype,
 * and no byte of it is written twice. */
#pragma once

#include "core/job/observer.h"
#include "mpi/datatypes/data.h"
#include "mpi/rules.h"

COLD void judge_data(struct call call, const char *role, const struct data *data, bool writes);

/* A receive may name more than its variable or block holds, as long as its message is shorter. */
struct overhang {
    size_t bytes;            /* at the end of the data, which no message may reach */
    struct finding *finding; /* that says so; NULL once it is raised, or if it was before */
};

/* In place of judge_data. */
COLD struct overhang judge_receive(struct call call, const struct data *data);
/* Once the message is known: an error if it reaches the overhang, otherwise a warning. */
COLD void settle_overhang(struct overhang *overhang, struct call call, const struct data *data,
                          size_t message_size);

/* The last rule alone. */
COLD void judge_overlap(struct call call, const char *role, const struct data *data);
COLD void judge_overlap_of_blocks(struct call call, const char *role, const struct buffer *buffer);

static ALWAYS_INLINE void check_data(const struct entry *entry, const char *role,
                                     const struct data *data, bool writes)
{
    if (buffers_must_suit_datatypes() && !entry->error && data->type)
        judge_data(entry->call, role, data, writes);
}

/* For a routine that copies at once, and has no op of its own. */
static ALWAYS_INLINE void check_local_data(const struct entry *entry, const char *role,
                                           struct data data, bool writes)
{
    check_data(entry, role, &data, writes);
    if (UNLIKELY(job.is_observed) && !entry->error)
        observe_notice(
            (struct op){OP_BUFFER_USED, .call = entry->call, .use = {data_buffer(&data), writes}});
}

static inline void check_bytes(const struct entry *entry, const char *role, const void *start,
                               size_t size)
{
    struct data bytes = packed_data(start, size);
    check_data(entry, role, &bytes, false);
}
