/* The job's one table of keyvals, the keys under which attributes are kept. The builtin ones are
 * plain data that all PEs share. A PE's own keyvals are numbered for each PE, as separate processes
 * would number them. The table is made on first need. All functions are safe on any PE's thread. */
#pragma once

#include <stdbool.h>

/* The numbers are those of the MPI standard ABI. */
enum builtin_key {
    KEY_TAG_UB = 501,
    KEY_IO,
    KEY_HOST,
    KEY_WTIME_IS_GLOBAL,
    KEY_APPNUM,
    KEY_LASTUSEDCODE,
    KEY_UNIVERSE_SIZE,
    KEY_WIN_BASE = 601,
    KEY_WIN_DISP_UNIT,
    KEY_WIN_SIZE,
    KEY_WIN_CREATE_FLAVOR,
    KEY_WIN_MODEL,
};

enum { LARGEST_TAG = (1 << 30) - 1, LAST_BUILTIN_ERROR_CODE = 16383 };

/* What a keyval's attributes hang on. */
enum holder { HOLDER_COMMUNICATOR, HOLDER_WINDOW, HOLDER_TYPE };

struct keyval {
    int key;
    enum holder holder;
    const char *builtin_name; /* NULL for a PE's own */
    /* The layer that made the keyval knows the callbacks' types. */
    void (*copy)(void), (*discard)(void);
    void *extra_state;
    int language;  /* of the callbacks */
    bool is_freed; /* by the program; attributes that use it may remain */
};

/* Gives the calling PE a keyval like the model under a new key, with one reference. */
struct keyval *keyval_create(struct keyval model);

/* A builtin keyval or one of the calling PE's, or NULL. */
struct keyval *keyval_find(int key);

/* A PE's own keyval leaves the table with its last reference. */
void keyval_retain(struct keyval *keyval);
void keyval_release(struct keyval *keyval);

/* The value of a builtin of the job, not of a window. It stays in place and unchanged until the job
 * ends, even when the attribute gets another value. */
const int *builtin_value(enum builtin_key key);

/* Raises the calling PE's lastusedcode by one, and returns it. */
int take_error_code(void);
