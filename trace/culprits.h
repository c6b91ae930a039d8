/* Finds the very call that a finding names, among the many that its line may have made. */
#pragma once

#include "core/findings/finding_record.h"
#include "trace/profile.h"

/* The profile has its tracks. */
struct culprit culprit_of(struct profile *profile, const struct finding_site *named);
