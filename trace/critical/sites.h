/* Numbers for call sites, the same on every PE though each has its own copy of the program. */
#pragma once

#include "core/call.h"

#include <stddef.h>
#include <stdint.h>

/* Stands for a thread's end, where its last computing stops. */
enum { SITE_OF_END = 0 };

uint32_t sites_number(struct call call, int pe);

/* Some PE's call from there. */
struct call sites_call(uint32_t site);

/* The number of the site's cure, which indexes savings. They count from 1, in the order of asking.
 */
uint32_t sites_cure(uint32_t site);

/* 0 if nobody has asked. */
uint32_t sites_known_cure(uint32_t site);

/* The sites are numbered from 1 up to the count. */
uint32_t sites_count(void);

void sites_destroy(void);
