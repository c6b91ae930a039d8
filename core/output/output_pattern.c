#include "core/output/output_pattern.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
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
