/* What stands behind a handle. An object belongs to one PE, and stays in that PE's table until its
 * last reference goes, so whatever a job leaves behind is found there. The program's own references
 * are counted apart: once they are gone the handle is dead, though operations may still use the
 * object. */
#pragma once

#include "mpi/entry.h"

/* The first member of each kind of object. */
struct object {
    void *handle;
    enum object_kind kind;
    _Atomic int references; /* 0 in a predefined object, which is not counted */
    _Atomic int handed_out;
    struct call made_by; /* if the program is to free it; otherwise zero */
    /* Releases what the object holds, though not the object. May be NULL. */
    void (*dispose)(void *object);
};

/* A zeroed object of that size, whose one reference is the program's. */
void *object_new(enum object_kind kind, size_t size, void (*dispose)(void *object));

/* NULL, with an error, for a handle that is not a live one of that kind. */
void *object_of(struct entry *entry, enum object_kind kind, const void *handle);

/* Both take NULL too. */
void object_retain(void *object);
void object_release(void *object);

/* A release that returns true for the last reference, and leaves the destruction to the caller. */
bool object_drop(void *object);

/* Gives the program a further reference, as a handle, and takes one back. */
void *object_hand_out(void *object);
void object_take_back(void *object);

void object_destroy(void *object);

/* For messages: "communicator". */
const char *object_kind_name(enum object_kind kind);
