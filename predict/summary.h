/* The prediction for the whole job: a line for the user, or a row for the launcher's table. */
#pragma once

#include "predict/player.h"

/* The player's PE exits. */
void summary_note_finish(const struct player *player);

/* After a job that succeeded. */
void summary_hand_over(void);
void summary_print(void);
