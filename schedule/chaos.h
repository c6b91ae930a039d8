/* --chaos: the strategy that lets a seed decide, and favors late and out-of-order delivery. */
#pragma once

#include "schedule/strategy.h"

extern const struct strategy chaos_strategy;
