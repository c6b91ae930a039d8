/* A stream that collects text, for the parts of a finding that others print piece by piece. */
#pragma once

#include "core/job/ending.h"

#include <stdio.h>

struct text_stream {
    FILE *out;
    char *text;
    size_t length;
};

static inline FILE *text_begin(struct text_stream *stream)
{
    stream->out = open_memstream(&stream->text, &stream->length);
    if (!stream->out)
        job_refuse("out of memory while describing an error");
    return stream->out;
}

/* The caller frees the text. */
static inline char *text_end(struct text_stream *stream)
{
    fclose(stream->out);
    return stream->text;
}
