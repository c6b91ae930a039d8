/* The order that a poll gives (check/race/polls.h). */
#pragma once

/* Each poller that has met a flag hears of it, as a wait would. A hook runs before its load, so it
 * is often the flag's writer who finds the two together. The poller must then hear before the flag
 * is written, and so this comes before each release of the detector's lock. */
void poll_order_settle(void);
