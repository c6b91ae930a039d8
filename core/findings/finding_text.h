/* A finding as the user reads it. */
#pragma once

#include "core/findings/finding_record.h"

/* The caller frees it. */
char *finding_text(const struct finding *finding, bool has_color);
