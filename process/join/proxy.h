/* A process whose PE runs in the host stands for it before its wrapper: it passes signals on, and
 * ends as the PE did. */
#pragma once

#include <sys/types.h>

_Noreturn void proxy_serve(int link, pid_t launcher);
