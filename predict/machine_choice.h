/* The machine that a job's options name: a built-in one or a file, with the flags' changes. */
#pragma once

#include "core/options/options.h"
#include "predict/machine.h"

/* Having said why, returns false. */
bool machine_from_options(const struct options *options, struct machine *machine);
