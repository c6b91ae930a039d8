#include "core/job/repetition.h"

const struct repetition *active_repetition;
