/* A process whose PE runs in the host stands for it before its wrapper: it passes signals on, and
 * ends as the PE did. */
#pragma once

#include "core/launch/packet.h"

#include <sys/types.h>

/* As packet_receive. If the answer makes it a proxy, its signals are then held for proxy_serve. */
bool proxy_await_answer(int link, struct packet *answer);
/* As fork. The child is to be the host, and has the signal mask that the wrapper gave. */
pid_t proxy_fork_host(void);
_Noreturn void proxy_serve(int link, pid_t launcher);
