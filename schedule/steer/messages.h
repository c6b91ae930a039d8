/* Sends, receives and probes.
 *
 * A send is performed at once, and so waits in the library. A receive is an actor whose
 * alternatives are the senders, and it is performed only as it takes one. MPI's rules of order are
 * causes: a receive can take a message once the earlier receives that fit it have taken others. So
 * two receives never compete, and the order in which messages arrive is no choice. All need the
 * scheduler's lock. */
#pragma once

#include "core/job/op.h"

void messages_open(void);

void messages_send(const struct op *op);
void messages_receive(struct op *op);
/* Returns the sender that it is to find. */
int messages_probe(const struct op *op, const struct wait *wait, bool takes);
void messages_cancel(struct op *op);

/* The program has seen the receive end. */
struct receive;
void receive_note_seen(struct receive *receive);

/* Before the PE finalizes: lets the receives that nobody waits for take what they can. */
void messages_settle(struct call call);

/* At the end of the record: adds the messages that receives and probes could have taken instead. */
void messages_record_untaken(void);
/* Once PEs run freely. */
void messages_flush(void);
