#include "mpi/messages/p2p_request.h"

void p2p_list_buffer(const void *context, struct blame *blame)
{
    const struct p2p_request *p2p = context;
    const struct comm *comm = p2p->request.comm;
    blame_data(blame, comm_pe(comm), p2p->prepared_by,
               p2p->mode == RECEIVE ? "receive buffer" : "send buffer", &p2p->data);
}

void deliver_buffered(struct p2p_request *receive, const struct header *header,
                      const struct data *data)
{
    receive->message.header = *header;
    begin_using_buffers(p2p_list_buffer, receive);
    data_copy(&receive->data, data, 0, bytes_to_copy(receive));
    end_using_buffers();
    announce(receive, COMPLETE);
}
