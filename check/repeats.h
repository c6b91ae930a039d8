/* The short way through --check for an update that repeats an earlier one: from the same line, on
 * the same context and to the same PE, with no synchronization between. */
#pragma once

#include "core/job/op.h"

/* An observers_pass (core/job/observer.h), for the rules and the race detector together. */
bool pass_repeated_update(const struct update *update);
