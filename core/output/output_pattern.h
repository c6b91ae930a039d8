/* The files of the PEs' output, which the job and the launcher make alike. */
#pragma once

/* For a pattern of --stdout-file. Free it. */
char *output_pattern_path(const char *pattern, int pe);
/* Opens it to append, with its folders made. Returns -1 with errno set if it cannot. */
int output_pattern_create(char *path);
