#include "core/launch/packet.h"

#include "core/memory.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

/* Linux passes at most SCM_MAX_FD descriptors at once. Each batch rides on one byte. */
enum { BATCH = 253 };

/* Changes with the layout of any message, since a program may load another release's library. */
enum { PROTOCOL = 0x73686d01 };

struct header {
    int32_t protocol, kind;
    uint64_t size, descriptor_count;
};

union control {
    struct cmsghdr header;
    char room[CMSG_SPACE(BATCH * sizeof(int))];
};

void packet_add(struct packet *packet, const void *bytes, size_t size)
{
    if (size > packet->room - packet->size) {
        packet->room = 2 * (packet->size + size);
        packet->bytes = reallocate(packet->bytes, packet->room, 1);
    }
    if (size)
        memcpy(packet->bytes + packet->size, bytes, size);
    packet->size += size;
}

void packet_add_text(struct packet *packet, const char *text)
{
    packet_add(packet, text, strlen(text) + 1);
}

void packet_add_list(struct packet *packet, char *const *texts)
{
    size_t count = 0;
    while (texts && texts[count])
        count++;
    packet_add(packet, &count, sizeof count);
    for (size_t index = 0; index < count; index++)
        packet_add_text(packet, texts[index]);
}

void packet_add_descriptor(struct packet *packet, int descriptor)
{
    packet->descriptors =
        reallocate(packet->descriptors, packet->descriptor_count + 1, sizeof(int));
    packet->descriptors[packet->descriptor_count++] = descriptor;
}

void packet_take(struct packet *packet, void *bytes, size_t size)
{
    packet->is_damaged |= size > packet->size - packet->cursor;
    if (packet->is_damaged || !size) {
        memset(bytes, 0, size);
        return;
    }
    memcpy(bytes, packet->bytes + packet->cursor, size);
    packet->cursor += size;
}

char *packet_take_text(struct packet *packet)
{
    size_t left = packet->size - packet->cursor;
    packet->is_damaged |= !left || !memchr(packet->bytes + packet->cursor, '\0', left);
    if (packet->is_damaged)
        return "";
    char *text = packet->bytes + packet->cursor;
    packet->cursor += strlen(text) + 1;
    return text;
}

char **packet_take_list(struct packet *packet)
{
    size_t count;
    packet_take(packet, &count, sizeof count);
    packet->is_damaged |= count > packet->size - packet->cursor;
    count = packet->is_damaged ? 0 : count;
    char **texts = allocate(count + 1, sizeof *texts);
    for (size_t index = 0; index < count; index++)
        texts[index] = packet_take_text(packet);
    return texts;
}

static bool send_fully(int socket, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(sent, 0);
    }
    return true;
}

static bool receive_fully(int socket, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        errno = 0;
        ssize_t received = recv(socket, (char *)bytes + done, size - done, 0);
        if (received <= 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(received, 0);
    }
    return true;
}

static bool send_batch(int socket, const int *descriptors, size_t count)
{
    union control control;
    memset(&control, 0, sizeof control);
    control.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(count * sizeof(int)),
                                      .cmsg_level = SOL_SOCKET,
                                      .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), descriptors, count * sizeof(int));
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_SPACE(count * sizeof(int))};
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) == 1;
}

static bool receive_batch(int socket, struct packet *packet)
{
    union control control;
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    errno = 0;
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) != 1)
        return false;
    size_t size = CMSG_FIRSTHDR(&message) ? control.header.cmsg_len - CMSG_LEN(0) : 0;
    for (size_t at = 0; at < size; at += sizeof(int)) {
        int descriptor;
        memcpy(&descriptor, CMSG_DATA(&control.header) + at, sizeof descriptor);
        packet_add_descriptor(packet, descriptor);
    }
    errno = EMFILE;
    return size && !(message.msg_flags & MSG_CTRUNC);
}

bool packet_send(int socket, const struct packet *packet)
{
    struct header header = {PROTOCOL, packet->kind, packet->size, packet->descriptor_count};
    bool is_sent = send_fully(socket, &header, sizeof header) &&
                   send_fully(socket, packet->bytes, packet->size);
    for (size_t done = 0; is_sent && done < packet->descriptor_count; done += BATCH)
        is_sent = send_batch(socket, packet->descriptors + done,
                             MIN(packet->descriptor_count - done, (size_t)BATCH));
    return is_sent;
}

bool packet_send_plain(int socket, int kind, const void *bytes, size_t size)
{
    return packet_send(socket, &(struct packet){kind, (char *)bytes, .size = size});
}

bool packet_receive(int socket, struct packet *packet)
{
    struct header header;
    *packet = (struct packet){0};
    if (!receive_fully(socket, &header, sizeof header))
        return false;
    if (header.protocol != PROTOCOL) {
        errno = EPROTO;
        return false;
    }
    *packet = (struct packet){header.kind, allocate(header.size + 1, 1), header.size,
                              .room = header.size};
    bool is_whole = receive_fully(socket, packet->bytes, packet->size);
    while (is_whole && packet->descriptor_count < header.descriptor_count)
        is_whole = receive_batch(socket, packet);
    if (!is_whole) {
        int error = errno;
        packet_close_descriptors(packet);
        packet_free(packet);
        errno = error;
    }
    return is_whole;
}

void packet_close_descriptors(struct packet *packet)
{
    while (packet->descriptor_count)
        close(packet->descriptors[--packet->descriptor_count]);
}

void packet_free(struct packet *packet)
{
    free(packet->bytes);
    free(packet->descriptors);
    *packet = (struct packet){0};
}
