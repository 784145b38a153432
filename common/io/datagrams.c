/* Opens datagram sockets, and gets them their room. */
#include "common/io/datagrams.h"

#include <errno.h>
#include <limits.h>

/* Returns the usable size that was granted. Only CAP_NET_ADMIN may force a size; any other is silently cut to
 * net.core.rmem_max or wmem_max. */
static size_t size_buffer(const struct socket *socket, int forced_name, int name, size_t size)
{
    int granted = 0;
    socklen_t length = sizeof granted;
    if (datagram_set_option(socket, SOL_SOCKET, forced_name, (int)size))
        datagram_set_option(socket, SOL_SOCKET, name, (int)size);
    getsockopt(socket->descriptor, SOL_SOCKET, name, &granted, &length);
    return (size_t)granted / 2; /* the kernel reports double, for its own bookkeeping */
}

static size_t size_receive_buffer(struct socket *socket, size_t size)
{
    const size_t granted = size_buffer(socket, SO_RCVBUFFORCE, SO_RCVBUF, size);
    socket->has_small_receive_buffer =
        granted < size && granted < INT_MAX / 2; /* which is the most there is */
    return granted;
}

static int open_socket(struct socket *self, const union address *address)
{
    struct io *io = self->io;
    if (!io->batches) {
        io->batches = NEW(struct datagram_batches);
        io->run_refusal = kernel_splits_runs() ? RUNS_NOT_REFUSED : RUNS_REFUSED_BY_KERNEL;
    }
    self->family = address->any.sa_family;
    self->descriptor = socket(self->family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (self->descriptor < 0)
        return -errno;
    datagram_set_option(self, SOL_SOCKET, SO_RXQ_OVFL, 1);
    /* Without these, a send that the link's full queue drops is reported as a success. An IPv6 socket needs
     * both, since it may carry IPv4. */
    datagram_set_option(self, IPPROTO_IP, IP_RECVERR, 1);
    if (self->family == AF_INET6)
        datagram_set_option(self, IPPROTO_IPV6, IPV6_RECVERR, 1);
    size_receive_buffer(self, DATAGRAM_BUFFER_SIZE);
    self->has_small_send_buffer =
        size_buffer(self, SO_SNDBUFFORCE, SO_SNDBUF, DATAGRAM_BUFFER_SIZE) < DATAGRAM_BUFFER_SIZE;
    return datagram_start_reading(self);
}

int datagram_listen(struct socket *socket, const union address *address)
{
    struct io *io = socket->io;
    socket->is_port = true;
    socket->is_wildcard = address_is_wildcard(address);
    const int failure = open_socket(socket, address);
    if (failure)
        return failure;
    datagram_take_runs(socket);
    if (socket->family == AF_INET6) {
        datagram_set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
        datagram_set_option(socket, IPPROTO_IPV6, IPV6_RECVPKTINFO, socket->is_wildcard);
    } else {
        datagram_set_option(socket, IPPROTO_IP, IP_PKTINFO, socket->is_wildcard);
    }
    /* The first socket binds alone, so that it never joins the port of another program. */
    if (io->port_count)
        datagram_set_option(socket, SOL_SOCKET, SO_REUSEPORT, 1);
    if (bind(socket->descriptor, &address->any, address_size(address)))
        return -errno;
    io->port[io->port_count++] = socket;
    io->port_address = *address;
    io->port_room = DATAGRAM_BUFFER_SIZE;
    return 0;
}

/* The kernel caps each socket's buffer, not their number. It deals clients over the sockets of one port by a
 * hash of their addresses, so each client's datagrams stay in order. The deal is uneven, hence half
 * as much again. */
size_t port_make_room(struct io *io, size_t size)
{
    const size_t each = size_receive_buffer(io->port[0], size);
    if (!io->port[0]->has_small_receive_buffer)
        return io->port_room = each;
    datagram_set_option(io->port[0], SOL_SOCKET, SO_REUSEPORT, 1);
    while (io->port_count * each < size + size / 2 && io->port_count < PORT_SOCKET_LIMIT) {
        struct socket *socket = socket_new(io, TRANSPORT_UDP, NULL);
        if (datagram_listen(socket, &io->port_address)) {
            socket_close(socket);
            break;
        }
        size_receive_buffer(socket, size);
    }
    io->port_room = size;
    return io->port_count * each;
}

int datagram_connect(struct socket *socket, const union address *address)
{
    const int failure = open_socket(socket, address);
    if (failure)
        return failure;
    return connect(socket->descriptor, &address->any, address_size(address)) ? -errno : 0;
}
