/* The job's findings as data, for the supervisor and for reports. */
#pragma once

#include "core/findings/finding.h"

#include <stdbool.h>
#include <stddef.h>

struct finding_site {
    int pe;
    struct call call;
    char *note; /* or NULL */
};

struct finding {
    enum finding_kind kind;
    bool is_error;
    char *headline;
    struct finding_site *sites;
    size_t site_count;
    char *details; /* lines, each with its newline; or NULL */
    char *help;    /* or NULL */
    char *text;    /* all of it as it was printed, without color */
    struct finding *prev, *next;
};

/* As in "error[not-symmetric]". */
const char *finding_kind_name(enum finding_kind kind);

/* Forgets the last job's findings. */
void findings_reset(void);

/* Holds an error back until the job ends, so that PEs that make the same one share an entry. */
void findings_post(struct finding *finding);
void findings_print_pending(void);

/* Prints it now, unless its kind has come up at its lines before. */
bool findings_print_once(struct finding *finding);

/* Those that were printed, in that order. The visitor must raise none. */
void findings_visit(void (*visit)(const struct finding *finding, void *argument), void *argument);

/* Adds a site whose note is from allocate, and takes the note over. */
void finding_add_site(struct finding *finding, struct finding_site site);
void finding_free(struct finding *finding);

/* As it is printed. The caller frees it. */
char *finding_text(const struct finding *finding, bool has_color);
