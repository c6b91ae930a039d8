/* What a process hands over when it joins a job: all that its wrapper gave it. Its descriptors and
 * its folder travel beside the record (messages.h). */
#pragma once

#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

/* A tool that sees only the process that it started. The job runs under the greatest. */
enum watcher { WATCHER_NONE, WATCHER_PERF, WATCHER_TRACER, WATCHER_VALGRIND };

/* The launcher's own streams, as a rank was given them. */
enum { ORIGIN_WRAPPER = 0, ORIGIN_STDOUT = 1, ORIGIN_STDERR = 2 };

struct rank_descriptor {
    int number;
    int origin; /* filled in by the launcher */
};

/* The part of a record that has no pointers. */
struct rank_facts {
    int rank;
    int section; /* of `A : B`, from 0; filled in by the launcher */
    bool is_tentative;
    int patience_milliseconds; /* of a tentative one; negative for no limit */
    enum watcher watcher;
    uint64_t fitness_as_host; /* of other executables; the greatest hosts them */
    pid_t parent;
    mode_t umask;
    sigset_t ignored_signals, blocked_signals;
    cpu_set_t cores;
    int niceness;
    int memory_policy; /* as from get_mempolicy; negative if it is unknown */
    unsigned long memory_nodes[16];
    struct rlimit limits[RLIM_NLIMITS];
    size_t descriptor_count;
};

struct rank_record {
    struct rank_facts facts;
    struct rank_descriptor *descriptors; /* in rising order */
    char *executable;                    /* absolute, with no links */
    char *identity;                      /* equal for ranks that run the same program */
    char *folder;                        /* for messages, and for gdb */
    char **argv, **environment;
    char **image; /* process/image/description.h */
};

struct packet;

void rank_record_pack(const struct rank_record *record, struct packet *packet);
/* The record points into the packet. Returns false if that is damaged. */
bool rank_record_unpack(struct packet *packet, struct rank_record *record);
/* Of one that was unpacked. */
void rank_record_free(struct rank_record *record);
