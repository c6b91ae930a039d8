/* The files and labels of the PEs' output, which the job and the launcher make alike. */
#pragma once

#include "core/options/options.h"

/* For a pattern of --stdout-file. Free it. */
char *output_pattern_path(const char *pattern, int pe);
/* Opens it to append, with its folders made. Returns -1 with errno set if it cannot. */
int output_pattern_create(char *path);

static inline bool output_has_labels(const struct options *options)
{
    return options->tag_output || options->timestamp_output;
}

/* What begins a line under --tag-output and --timestamp-output. Returns its length. */
enum { OUTPUT_LABEL_SIZE = sizeof "[2000-01-01 00:00:00.000] [PE -2147483648] " };
size_t output_label(char label[OUTPUT_LABEL_SIZE], const struct options *options, int pe);
