/* Tells how a run came about, in a few lines that name the program's own. */
#pragma once

#include "core/call.h"

#include <stdio.h>

struct deed {
    int pe;
    struct call call; /* with no routine if there is none */
    unsigned tries;   /* of a poll, with this one */
};

struct scene {
    enum scene_kind {
        /* Than the other; with none, it is as late as can be. */
        SCENE_ARRIVES_AFTER,
        SCENE_MATCHES_AFTER,
        SCENE_COMES_AFTER,
        SCENE_MISSES,
        SCENE_IS_CANCELLED,
        SCENE_BUFFERS,
        /* With a number. */
        SCENE_TAKES_FROM,
        SCENE_FINDS_FROM,
        SCENE_GIVES_INDEX,
    } kind;
    struct deed subject, other;
    int number;
};

void story_print(FILE *out, const char *heading, const struct scene *scenes, size_t count);
