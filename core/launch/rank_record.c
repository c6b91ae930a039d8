#include "core/launch/rank_record.h"

#include "core/launch/packet.h"
#include "core/memory.h"

#include <stdlib.h>

void rank_record_pack(const struct rank_record *record, struct packet *packet)
{
    packet_add(packet, &record->facts, sizeof record->facts);
    packet_add(packet, record->descriptors,
               record->facts.descriptor_count * sizeof *record->descriptors);
    packet_add_text(packet, record->executable);
    packet_add_text(packet, record->identity);
    packet_add_text(packet, record->folder);
    packet_add_list(packet, record->argv);
    packet_add_list(packet, record->environment);
    packet_add_list(packet, record->image);
}

bool rank_record_unpack(struct packet *packet, struct rank_record *record)
{
    *record = (struct rank_record){0};
    packet_take(packet, &record->facts, sizeof record->facts);
    size_t count = record->facts.descriptor_count;
    if (count > packet->size)
        return false;
    record->descriptors = allocate(count + 1, sizeof *record->descriptors);
    packet_take(packet, record->descriptors, count * sizeof *record->descriptors);
    record->executable = packet_take_text(packet);
    record->identity = packet_take_text(packet);
    record->folder = packet_take_text(packet);
    record->argv = packet_take_list(packet);
    record->environment = packet_take_list(packet);
    record->image = packet_take_list(packet);
    return !packet->is_damaged;
}

void rank_record_free(struct rank_record *record)
{
    free(record->descriptors);
    free(record->argv);
    free(record->environment);
    free(record->image);
}
