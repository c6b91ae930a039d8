/* The process that runs the PEs of all the ranks that have joined. */
#pragma once

#include "core/compiler.h"
#include "core/launch/messages.h"
#include "core/launch/packet.h"
#include "core/launch/rank_record.h"
#include "core/options/options.h"

struct host {
    uint32_t key;       /* of the rendezvous */
    int link, lifeline; /* the latter only if it was forked */
    struct job_terms terms;
    struct rank_record *records; /* NULL in any other process */
    struct outcome *outcomes;    /* of the PEs that have exited */
    char **command;              /* the launcher's */
};

extern INTERNAL struct host host;

/* Takes over the HOST message, and with it the launcher's options and standard streams. */
void host_begin(uint32_t key, int link, struct packet *packet);

/* Having said why, returns false if the ranks cannot make one job with these options. */
bool host_settle_options(struct options *options);
/* Gives each PE its section, its arguments and its executable; or says why not. */
bool host_load(void);

/* Whether --expect is for the launcher to judge, which also sees what the wrappers print. */
bool host_leaves_comparison(void);

/* Whether that PE reads the process's own standard input, which a search feeds to each run. */
bool host_keeps_input(const struct options *options, int pe);

/* On a PE that has exited. */
void host_note_pe_exit(int status);

/* Tells the launcher how the job has ended. Returns how this process is to end. */
struct outcome host_finish(struct outcome outcome);
