#include "core/job/model.h"

const struct model *active_model;
