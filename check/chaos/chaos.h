/* --chaos: delivers as late and as out of order as the specification allows, and lets a seed decide
 * everything that timing would. It must be the innermost observer. */
#pragma once

#include "core/job/observer.h"

extern const struct observer chaos_observer;
