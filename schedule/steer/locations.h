/* Names for the bytes that PEs can reach in each other. Unlike addresses, they are the same in
 * every run. */
#pragma once

#include "schedule/execution.h"

void locations_open(void);

/* Follows the memory that windows expose, and the pointers that PEs get to each other. */
void locations_take_notice(const struct op *op);

uint64_t location_of(int pe, const void *address);
/* Of the PE's lock in the set with that name. */
uint64_t location_of_lock(int pe, uint64_t set);
struct footprint reading_all_of(int pe);

bool pe_can_store_to(int pe, int peer);
bool pes_share_memory(void);

/* The PE's memory that the library has allocated or been shown. */
void locations_visit(int pe, region_visitor *visit, void *context);
