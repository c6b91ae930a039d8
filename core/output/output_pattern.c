#include "core/output/output_pattern.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <utstring.h>

char *output_pattern_path(const char *pattern, int pe)
{
    UT_string path;
    utstring_init(&path);
    for (const char *at = pattern; *at; at++) {
        if (*at == '%' && *++at == 'r')
            utstring_printf(&path, "%d", pe);
        else
            utstring_bincpy(&path, at, 1);
    }
    return utstring_body(&path);
}

int output_pattern_create(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, ACCESSPERMS);
        *slash = '/';
    }
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, DEFFILEMODE);
}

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
