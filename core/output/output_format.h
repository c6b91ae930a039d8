/* The labels and limits of the PEs' output. A job (process/io/output.c) and the launcher
 * (tools/launcher/ranks/relay.c) keep to the same, though one writes from any thread or signal
 * handler and may block, and the other has one thread that must not. */
#pragma once

#include "core/options/options.h"

/* So long an unfinished line waits for its end before it is shown. */
enum { OUTPUT_LINE_WAIT_NANOSECONDS = 50000000 };

enum { OUTPUT_MOST_HELD = 1 << 30 };
#define OUTPUT_HELD_TOO_MUCH                                                                       \
    "--ordered-output holds at most 1 GiB until a PE's turn comes; look for an endless loop that " \
    "prints, or use --stdout-file with %r"

static inline bool output_has_labels(const struct options *options)
{
    return options->tag_output || options->timestamp_output;
}

/* What begins a line under --tag-output and --timestamp-output. Returns its length. */
enum { OUTPUT_LABEL_SIZE = sizeof "[2000-01-01 00:00:00.000] [PE -2147483648] " };
size_t output_label(char label[OUTPUT_LABEL_SIZE], const struct options *options, int pe);
