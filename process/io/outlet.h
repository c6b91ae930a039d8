/* Where the PEs' output goes: the job's standard output or error, or a file of --stdout-file. One
 * thread at a time enters an outlet, and what it puts there is written when it leaves. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

enum stream { STREAM_OUT, STREAM_ERR, STREAMS };
enum { NOBODY = -1 };

struct outlet {
    pthread_mutex_t lock;
    char *path;     /* NULL for the job's own */
    int descriptor; /* the job's own */
    bool is_open;
    struct file_id {
        dev_t device;
        ino_t inode;
    } file;
    int error;
    bool is_given_up; /* nobody reads it, so nothing is written */
    bool is_relayed;  /* a rank's pipe, whose lines the launcher labels and orders */
    char *stage;
    size_t staged;

    /* For output.c. */
    int open_line;           /* the PE whose line is unfinished, or NOBODY */
    struct backlog *backlog; /* under --ordered-output, if it is every PE's */
    int turn;                /* then the one PE whose lines are not held */
};

/* Creates the files. Standard output that is recorded passes an outlet even on its way to
 * /dev/null. Having said why, returns false if it cannot. */
bool outlets_open(bool is_recorded);

/* Before the calling PE prints: that stream goes to its rank's pipe, which it will have under that
 * number. */
void outlet_adopt_pipe(enum stream stream, int pipe_end, int number);

/* The two streams share one if they lead to one file, as on a terminal. */
struct outlet *outlet_of(int pe, enum stream stream);
struct outlet *outlet_for_messages(void);
bool outlet_is(const struct outlet *outlet, const struct stat *file);

/* The descriptor is the caller's for this outlet, or -1 if it knows of none. Returns false for a
 * signal handler that has interrupted its thread inside one. */
bool outlet_enter(struct outlet *outlet, int descriptor);
bool outlet_try_to_enter(struct outlet *outlet);
/* Gives up on a holder that has crashed, or on a reader that holds up a job that is being killed.
 */
bool outlet_enter_unless_stuck(struct outlet *outlet);
void outlet_put(struct outlet *outlet, const char *bytes, size_t size);
/* Returns the error number of a write that failed, or 0. */
int outlet_leave(struct outlet *outlet);

bool outlet_is_entered(void);
/* For the dispatcher: if so, it is to block the signal and send it again. It is unblocked soon. */
bool outlet_defers(int signal_number);
/* For a signal handler that never returns: the write that it may have interrupted will not go on.
 */
void outlet_abandon(void);

/* Once the job is over: the calling thread takes them all, and a PE that enters one stops. */
void outlets_seize(void);
bool outlets_are_seized(void);

/* write, until all is written. */
bool write_fully(int descriptor, const char *bytes, size_t size);
