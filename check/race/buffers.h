/* MPI's operations, whose buffers and windows may be anywhere and have any layout. */
#pragma once

#include "core/job/observer.h"

void follow_window_access(struct op *op, const struct observer *const *rest);

/* An OP_SEND, an OP_RECEIVE or an OP_RECEIVED. A blocking receive writes only once it has heard
 * from its sender, and only as much as was sent. */
void record_message(const struct op *op);

void record_file_buffer(const struct op *op);

/* An OP_BUFFER_USED. */
void record_local_use(const struct op *op);

/* Once the member has arrived; once a blocking one has heard from the others. */
void record_collective_start(const struct op *op);
void record_collective_end(const struct op *op);

/* An OP_COMPLETE of either API, or an OP_REQUEST_FREED. It needs the detector's lock. */
struct agent;
void follow_completion(struct agent *agent, const struct op *op);
