/* /proc/self, and so /dev/fd, /dev/stdout and PE 0's ID, stand for the first thread, whose
 * descriptors and folder are the job's. A PE means its own. */
#pragma once

#include <limits.h>

enum { OWN_PATH_SIZE = PATH_MAX };

/* The path itself, unless it stands for the executable and the PE has another than the host. */
const char *path_of_own_executable(const char *path);

/* The path itself, or another in the buffer. */
const char *path_for_pe(const char *path, char buffer[OWN_PATH_SIZE]);
