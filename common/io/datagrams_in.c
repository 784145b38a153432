/* Reads datagrams, many to a system call. */
#include <netinet/udp.h>

#include "common/io/datagrams.h"

static struct endpoint endpoint_of(const union address *name)
{
    struct endpoint endpoint = {0};
    if (name->any.sa_family == AF_INET) {
        memcpy(endpoint.address, &name->v4.sin_addr, sizeof name->v4.sin_addr);
        endpoint.port = name->v4.sin_port;
    } else {
        memcpy(endpoint.address, &name->v6.sin6_addr, sizeof name->v6.sin6_addr);
        endpoint.port = name->v6.sin6_port;
        endpoint.scope = name->v6.sin6_scope_id;
    }
    return endpoint;
}

/* Returns the size of each datagram in the message. */
static size_t read_controls(struct socket *socket, struct mmsghdr *message, struct endpoint *from)
{
    int segment = (int)message->msg_len;
    struct msghdr *header = &message->msg_hdr;
    for (struct cmsghdr *control = CMSG_FIRSTHDR(header); control; control = CMSG_NXTHDR(header, control)) {
        const unsigned char *data = CMSG_DATA(control);
        uint32_t drops = 0;
        if (control->cmsg_level == SOL_UDP && control->cmsg_type == UDP_GRO) {
            memcpy(&segment, data, sizeof segment);
        } else if (control->cmsg_level == SOL_SOCKET && control->cmsg_type == SO_RXQ_OVFL) {
            memcpy(&drops, data, sizeof drops);
            datagram_count_drops(socket, drops);
        } else if (control->cmsg_level == IPPROTO_IP && control->cmsg_type == IP_PKTINFO) {
            memcpy(from->local_address, data + offsetof(struct in_pktinfo, ipi_spec_dst),
                   sizeof(struct in_addr));
        } else if (control->cmsg_level == IPPROTO_IPV6 && control->cmsg_type == IPV6_PKTINFO) {
            memcpy(from->local_address, data + offsetof(struct in6_pktinfo, ipi6_addr),
                   sizeof(struct in6_addr));
        }
    }
    return (size_t)segment;
}

static void deliver_message(struct socket *socket, struct mmsghdr *message)
{
    struct endpoint from = socket->is_port ? endpoint_of(message->msg_hdr.msg_name) : (struct endpoint){0};
    const size_t segment = read_controls(socket, message, &from), size = message->msg_len;
    const uint8_t *data = message->msg_hdr.msg_iov->iov_base;
    for (size_t at = 0; at < size && socket_is_usable(socket); at += segment) {
        socket->io->uncounted.in++;
        socket_deliver(socket, socket->is_port ? &from : NULL,
                       (struct bytes){data + at, size - at < segment ? size - at : segment});
    }
}

static void read_batch(struct socket *socket)
{
    struct datagram_batches *batches = socket->io->batches;
    struct batch *in = &batches->in;
    for (unsigned i = 0; i < BATCH; i++) {
        in->vectors[i] = (struct iovec){batches->input[i], SLOT_SIZE};
        in->messages[i].msg_hdr = (struct msghdr){
            .msg_name = socket->is_port ? &in->names[i] : NULL,
            .msg_namelen = socket->is_port ? sizeof in->names[i] : 0,
            .msg_iov = &in->vectors[i],
            .msg_iovlen = 1,
            .msg_control = &in->controls[i],
            .msg_controllen = sizeof in->controls[i],
        };
    }
    const int count = recvmmsg(socket->descriptor, in->messages, BATCH, 0, NULL);
    socket->io->has_unread |= count == BATCH;
    socket->io->port_is_behind |= count == BATCH && socket->is_port;
    for (int i = 0; i < count && socket_is_usable(socket); i++)
        deliver_message(socket, &in->messages[i]);
}

void datagram_take_runs(struct socket *socket)
{
    socket->takes_runs = true;
    datagram_set_option(socket, SOL_UDP, UDP_GRO, 1);
}

/* An avatar's own socket seldom has a second datagram, and the plain call is the cheapest. */
static void read_one(struct socket *socket)
{
    uint8_t *data = socket->io->batches->input[0];
    const ssize_t size = recv(socket->descriptor, data, SLOT_SIZE, 0);
    if (size == PACKET_LIMIT)
        datagram_take_runs(socket);
    if (size <= 0)
        return;
    socket->io->uncounted.in++;
    socket_deliver(socket, NULL, (struct bytes){data, (size_t)size});
}

static void on_readable(uv_poll_t *handle, int status, int events)
{
    (void)events;
    struct socket *socket = (struct socket *)handle;
    /* libuv stops polling when an error is pending. The read below clears one that was not queued. */
    if (status) {
        datagram_discard_errors(socket);
        uv_poll_start(handle, UV_READABLE, on_readable);
    }
    if (socket->io->core)
        core_prefetch(socket->io->core, socket->owner);
    __builtin_prefetch(&socket->io->channels.items[(uint32_t)socket->id]);
    io_stop_waiting(socket->io);
    const bool is_busy = socket->read_in_pass + 1 == socket->io->passes;
    socket->read_in_pass = socket->io->passes;
    if (socket->takes_runs || is_busy)
        read_batch(socket);
    else
        read_one(socket);
}

int datagram_start_reading(struct socket *socket)
{
    const int failure = uv_poll_init_socket(socket->io->loop, &socket->handle.poll, socket->descriptor);
    return failure ? failure : uv_poll_start(&socket->handle.poll, UV_READABLE, on_readable);
}
