/* What waits at datagram sockets, and what the kernel drops there. */
#include "common/io/datagrams.h"

/* With this share of the room that was asked for in use, the server is behind, whatever its buffers. */
#define OVERLOADED_BACKLOG 0.5
#define FEW_BYTES 32768

void datagram_count_drops(struct socket *socket, uint32_t so_far)
{
    struct io *io = socket->io;
    if ((int32_t)(so_far - socket->drops_counted) <= 0)
        return;
    io_count(io, COUNT_KERNEL_DROPS, so_far - socket->drops_counted);
    if (socket->has_small_receive_buffer && (!socket->is_port || io->load.backlog < OVERLOADED_BACKLOG))
        io_count(io, COUNT_SMALL_BUFFER_DROPS, so_far - socket->drops_counted);
    socket->drops_counted = so_far;
}

void datagram_inspect(struct socket *socket)
{
    datagram_count_drops(socket, socket_memory(socket).drops);
}

void port_inspect(struct io *io)
{
    /* While little waits, the first socket stands for all, which saves their system calls. */
    size_t count = 1;
    if (io->port_count > 1 && (io->port_is_behind || socket_memory(io->port[0]).unread > FEW_BYTES))
        count = io->port_count;
    io->port_is_behind = false;
    uint32_t drops[PORT_SOCKET_LIMIT];
    double used = 0;
    for (size_t i = 0; i < count; i++) {
        const struct socket_memory memory = socket_memory(io->port[i]);
        used += memory.unread;
        drops[i] = memory.drops;
    }
    /* Of the room asked for, so that a small buffer never makes a server shed. */
    io->load.backlog = used / (2.0 * (double)io->port_room);
    for (size_t i = 0; i < count; i++)
        datagram_count_drops(io->port[i], drops[i]);
}

void datagram_discard_errors(const struct socket *socket)
{
    while (recvmsg(socket->descriptor, &(struct msghdr){0}, MSG_ERRQUEUE) >= 0) {
    }
}

void io_count_kernel_drops(struct io *io)
{
    for (size_t i = 0; i < io->channels.count; i++)
        if (io->channels.items[i].socket && io->channels.items[i].socket->descriptor >= 0)
            datagram_inspect(io->channels.items[i].socket);
}
