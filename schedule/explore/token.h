/* The value of --replay: a run's order and departures, and what else it must be given again. */
#pragma once

#include "schedule/execution.h"

/* What all runs of one search are told by the system. */
struct circumstances {
    uint32_t date; /* in seconds */
    uint32_t process;
};

struct token {
    uint64_t program; /* its fingerprint, of which a few bits are kept */
    int npes;
    enum order order;
    uint32_t seed;
    struct circumstances circumstances; /* each is 0 if the run never asked */
    size_t departure_count;
    struct departure *departures; /* from allocate */
};

/* Free it. */
char *token_write(const struct token *token);

enum token_verdict { TOKEN_IS_GOOD, TOKEN_IS_DAMAGED, TOKEN_IS_OF_OTHER_PROGRAM };

/* It is given token->program. */
enum token_verdict token_read(const char *text, struct token *token);
