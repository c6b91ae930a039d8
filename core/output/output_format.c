#include "core/output/output_format.h"

#include <stdio.h>
#include <time.h>

size_t output_label(char label[OUTPUT_LABEL_SIZE], const struct options *options, int pe)
{
    size_t length = 0;
    struct timespec now;
    if (options->timestamp_output && clock_gettime(CLOCK_REALTIME, &now) == 0) {
        length =
            strftime(label, OUTPUT_LABEL_SIZE, "[%F %T", localtime_r(&now.tv_sec, &(struct tm){0}));
        length += (size_t)snprintf(label + length, OUTPUT_LABEL_SIZE - length, ".%03d] ",
                                   (int)(now.tv_nsec / 1000000));
    }
    if (options->tag_output)
        length += (size_t)snprintf(label + length, OUTPUT_LABEL_SIZE - length, "[PE %d] ", pe);
    return length;
}
