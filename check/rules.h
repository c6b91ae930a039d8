/* The part of --check that judges one call at a time: its arguments, and the thread that makes it.
 * What the default checks already stop never gets here. */
#pragma once

#include "core/job/observer.h"

extern const struct observer rules_observer;
