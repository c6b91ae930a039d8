#include "core/launch/rendezvous.h"

#include "core/options/options.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* A ticket is one number: from the top, the bits 01, the key, the rank and the last rank. */
enum { RANK_BITS = 15, KEY_SHIFT = 2 * RANK_BITS, MARK_SHIFT = KEY_SHIFT + 32 };
_Static_assert(MAX_PES == 1 << RANK_BITS, "a ticket holds every rank");

static bool is_ticket(uint64_t number)
{
    return number >> MARK_SHIFT == 1;
}

void ticket_give(struct ticket ticket)
{
    uint64_t number = (uint64_t)1 << MARK_SHIFT | (uint64_t)ticket.key << KEY_SHIFT |
                      (uint64_t)ticket.rank << RANK_BITS | (uint64_t)(ticket.npes - 1);
    char text[2 * sizeof number + 1];
    snprintf(text, sizeof text, "%" PRIx64, number);
    setenv(TICKET_VARIABLE, text, true);
    struct rlimit limit;
    if (getrlimit(RLIMIT_LOCKS, &limit) == 0)
        setrlimit(RLIMIT_LOCKS, &(struct rlimit){number, limit.rlim_max});
}

bool ticket_find(struct ticket *ticket)
{
    const char *text = getenv(TICKET_VARIABLE);
    struct rlimit limit = {0};
    if (!text)
        getrlimit(RLIMIT_LOCKS, &limit);
    uint64_t number = text ? strtoull(text, NULL, 16) : limit.rlim_cur;
    *ticket = (struct ticket){(uint32_t)(number >> KEY_SHIFT),
                              (int)((number >> RANK_BITS) % MAX_PES), (int)(number % MAX_PES) + 1};
    return is_ticket(number) && ticket->rank < ticket->npes;
}

void ticket_drop(void)
{
    struct rlimit limit;
    unsetenv(TICKET_VARIABLE);
    if (getrlimit(RLIMIT_LOCKS, &limit) == 0 && is_ticket(limit.rlim_cur))
        setrlimit(RLIMIT_LOCKS, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static socklen_t address_of(uint32_t key, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "shmemu-%08x", key);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

static int give_up(int socket)
{
    int error = errno;
    close(socket);
    errno = error;
    return -1;
}

static int new_socket(int flags)
{
    int first = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);
    if (first < 0 || first > STDERR_FILENO)
        return first;
    int moved = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    give_up(first);
    return moved;
}

static int if_same_user(int socket, pid_t *peer)
{
    struct ucred other;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &other, &(socklen_t){sizeof other}) != 0)
        return give_up(socket);
    *peer = other.pid;
    if (other.uid == geteuid())
        return socket;
    errno = EACCES;
    return give_up(socket);
}

int rendezvous_listen(uint32_t *key)
{
    int listener = new_socket(SOCK_NONBLOCK);
    while (listener >= 0 && getrandom(key, sizeof *key, 0) == sizeof *key) {
        struct sockaddr_un address;
        socklen_t length = address_of(*key, &address);
        if (bind(listener, (struct sockaddr *)&address, length) == 0)
            return listen(listener, MAX_PES) == 0 ? listener : give_up(listener);
        if (errno != EADDRINUSE)
            break;
    }
    return listener < 0 ? -1 : give_up(listener);
}

int rendezvous_accept(int listener, pid_t *peer)
{
    int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    return socket < 0 ? -1 : if_same_user(socket, peer);
}

int rendezvous_connect(uint32_t key, pid_t *peer)
{
    struct sockaddr_un address;
    socklen_t length = address_of(key, &address);
    int socket = new_socket(0);
    if (socket < 0)
        return -1;
    if (TEMP_FAILURE_RETRY(connect(socket, (struct sockaddr *)&address, length)) != 0)
        return give_up(socket);
    return if_same_user(socket, peer);
}
