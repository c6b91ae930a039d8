/* Pending operations. One that outlives its call is issued at once, and may later be
 *
 *   - fenced, so that later operations on its context and target follow it;
 *   - delivered, when one of those, or its own signal, is seen to have arrived;
 *   - completed, by a quiet, a flush or its request.
 *
 * Each step marks the access with a time of one of the PEs' extra slots (agent.h), and the agent
 * that took the step learns that time. So the step counts only for those who hear of it from that
 * agent. All functions need the detector's lock. */
#pragma once

#include "check/race/access.h"

void pending_open(void);
void pending_close(void);

void pending_issue(struct access_record *access);

/* The access is delivered once this update of its signal is seen. */
void pending_attach_signal(struct access_record *access, const struct atomic *signal);

void pending_attach_request(struct access_record *access, uint64_t request);

void pending_fence(struct agent *agent, uint64_t context);

/* Both call on_complete with each access that they complete. */
typedef void completion_callback(const struct access_record *access);
void pending_quiet(struct agent *agent, const struct op *quiet, completion_callback *on_complete);
void pending_complete_request(struct agent *agent, const struct op *op,
                              completion_callback *on_complete);

/* For a message that follows them. Returns whether there were any. */
bool pending_deliver_fenced(uint64_t context, int target);

/* A release is seen to have reached its target, and so has all that was fenced before it. */
void pending_arrived(const struct access_record *access);

/* The agent has seen a store in this PE's memory. A store follows a fence on any context, so all
 * that the agent knows to be fenced has arrived there. */
void pending_store_seen(struct agent *agent, int pe);

/* A blocking get or fetch is over when it returns, which completes what was fenced before it. */
void pending_returned(struct agent *agent, const struct access_kind *kind);

/* Whether that would do nothing, for any context and target. */
bool pending_is_settled(const struct agent *agent);

/* The agent has seen a signal, with this value unless that is NULL. */
void pending_signal_seen(const struct agent *agent, const char *signal, const uint64_t *value);

/* The agent has seen something arrive in this PE's memory. */
void pending_learn_deliveries(struct agent *agent, int pe);
/* The time that it then learns. */
struct slot_time pending_deliveries(int pe);

/* Queues do not keep an access alive: the collector withdraws it, and then tidies up. */
void pending_withdraw(struct access_record *access);
void pending_tidy(void);
