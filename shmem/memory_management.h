/* The symmetric heap's beginning, for the library's setup. */
#pragma once

/* Gives the job an empty heap. No PE may be using the old one. */
void renew_heap(void);
