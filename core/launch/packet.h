/* One message on a Unix stream socket: a kind, bytes, and any number of descriptors. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Start from {.kind = ...}. */
struct packet {
    int kind;
    char *bytes;
    size_t size, room, cursor;
    bool is_damaged; /* more was taken than it holds */
    int *descriptors;
    size_t descriptor_count;
};

void packet_add(struct packet *packet, const void *bytes, size_t size);
void packet_add_text(struct packet *packet, const char *text);
/* Up to a NULL. */
void packet_add_list(struct packet *packet, char *const *texts);
void packet_add_descriptor(struct packet *packet, int descriptor);

/* Past the end they give zeros, "" and an empty list. Texts point into the packet; free a list. */
void packet_take(struct packet *packet, void *bytes, size_t size);
char *packet_take_text(struct packet *packet);
char **packet_take_list(struct packet *packet);

/* Each blocks until the whole has passed, or returns false with errno set: to 0 if the peer has
 * gone, and EMFILE if descriptors did not fit. Those that are received close on exec. */
bool packet_send(int socket, const struct packet *packet);
bool packet_receive(int socket, struct packet *packet);
/* For one that is a single struct. */
bool packet_send_plain(int socket, int kind, const void *bytes, size_t size);

void packet_close_descriptors(struct packet *packet);
/* Leaves its descriptors open. */
void packet_free(struct packet *packet);
