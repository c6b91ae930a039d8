/* How a descendant of a rank finds its launcher: by a ticket, which names an abstract Unix socket.
 * That leaves no file behind, and needs no descriptor that a wrapper could close. Each end checks
 * that the other is the same user.
 *
 * The ticket is in a variable. For wrappers that clear the environment it is also the soft value of
 * RLIMIT_LOCKS, which every process inherits and which Linux has not enforced since 2.4.25. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define TICKET_VARIABLE "SHMEMU_TICKET"

struct ticket {
    uint32_t key;
    int rank, npes;
};

/* Each is about the calling process, and so about those that it starts. */
void ticket_give(struct ticket ticket);
bool ticket_find(struct ticket *ticket);
void ticket_drop(void);

/* Each returns a socket that closes on exec and is no standard stream, or -1 with errno set. */
int rendezvous_listen(uint32_t *key);
int rendezvous_accept(int listener, pid_t *peer);
int rendezvous_connect(uint32_t key, pid_t *peer);
