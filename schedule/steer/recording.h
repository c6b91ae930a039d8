/* Writes the run's record. */
#pragma once

#include "schedule/execution.h"

extern const struct plan *run_plan;
extern struct record *run_record;

void recording_open(const struct plan *plan, struct record *record);

/* Later events are left out. */
void recording_stop(void);
bool recording_is_on(void);

/* Causes that are NO_EVENT do not count. Returns its index, or NO_EVENT if it is left out. */
int32_t record_event(struct event event, const int32_t *causes, size_t count);
void record_untaken(struct event event, const int32_t *causes, size_t count);

/* Completes "not all: ...". The first one counts. */
void record_doubt(const char *format, ...) PRINTF_LIKE(1, 2);
void record_too_long(void);
