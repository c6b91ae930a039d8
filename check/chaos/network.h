/* The network: the operations that are issued and not yet delivered, and the order that the
 * specification promises among them.
 *
 * It promises little. A fence orders what was issued before it and after it on one context to one
 * PE, and a quiet completes one context. Any other two operations may pass each other, even on one
 * address. All but the first three routines need the lock of turns.h; those that speak of no PE
 * concern the calling one. */
#pragma once

#include "check/chaos/parcel.h"

void network_open(void);
void network_close(void);

/* Whether the operation is small enough to be held at all. */
bool network_can_hold(const struct op *op);

/* Takes the parcel over, first delivering others if there is no room for it. */
void network_send(struct parcel *parcel, bool is_prompt);

/* Advances any parcel of any PE. Returns false if there is none. */
bool network_deliver_any(void);

/* Delivers what a fence keeps ahead of a new operation. */
void network_deliver_fenced(const struct context *context, int peer);

void network_fence(const struct context *context);

/* The program can now store to the peer directly. A store cannot be held back, so from here on a
 * fence must deliver what goes there. */
void network_note_pointer(int peer);

/* What a quiet waits for: not what other threads issue while it does. */
struct debt {
    const struct op *quiet;
    uint64_t before;
};

struct debt network_debt(const struct op *quiet);
bool network_owes(struct debt debt);
/* Advances one of its parcels, if any is left. */
void network_pay(struct debt debt);

/* Completes the calling thread's nonblocking operations, whose buffers may end with it. */
void network_return_buffers(void);
