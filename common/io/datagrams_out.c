/* Sends datagrams, many to a system call, and counts those that the kernel does not take. */
#include <errno.h>
#include <netinet/udp.h>
#include <poll.h>
#include <unistd.h>

#include "common/io/datagrams.h"

enum {
    MOST_SEGMENTS = 50, /* the kernel takes 64, and 64 KiB */
    PORT_RETRIES = 3,
    PROBE_TIMEOUT_MS = 1000,
};

static void add_control(struct msghdr *header, int level, int type, const void *data, size_t size)
{
    struct cmsghdr *control = (void *)((char *)header->msg_control + header->msg_controllen);
    memset(control, 0, CMSG_SPACE(size));
    *control = (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = level, .cmsg_type = type};
    memcpy(CMSG_DATA(control), data, size);
    header->msg_controllen += CMSG_SPACE(size);
}

static void address_reply(const struct socket *port, const struct endpoint *to, union address *name,
                          struct msghdr *header)
{
    if (port->family == AF_INET) {
        struct in_pktinfo source = {0};
        name->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = (in_port_t)to->port};
        memcpy(&name->v4.sin_addr, to->address, sizeof name->v4.sin_addr);
        memcpy(&source.ipi_spec_dst, to->local_address, sizeof source.ipi_spec_dst);
        if (port->is_wildcard)
            add_control(header, IPPROTO_IP, IP_PKTINFO, &source, sizeof source);
    } else {
        struct in6_pktinfo source = {0};
        name->v6 = (struct sockaddr_in6){
            .sin6_family = AF_INET6, .sin6_port = (in_port_t)to->port, .sin6_scope_id = to->scope};
        memcpy(&name->v6.sin6_addr, to->address, sizeof name->v6.sin6_addr);
        memcpy(&source.ipi6_addr, to->local_address, sizeof source.ipi6_addr);
        if (port->is_wildcard)
            add_control(header, IPPROTO_IPV6, IPV6_PKTINFO, &source, sizeof source);
    }
    header->msg_name = name;
    header->msg_namelen = address_size(name);
}

/* A kernel that does not know UDP_SEGMENT reports no error: it sends the whole run as one datagram, which the
 * far end refuses. So send ourselves a run of two bytes, and see how it arrives. */
bool kernel_splits_runs(void)
{
    const int probe = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return false;
    union address self = {.v4 = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)}};
    socklen_t size = address_size(&self);
    uint8_t bytes[2] = {0};
    const uint16_t segment = 1;
    union control control;
    struct mmsghdr run = {
        {.msg_iov = &(struct iovec){bytes, sizeof bytes}, .msg_iovlen = 1, .msg_control = &control}};
    add_control(&run.msg_hdr, SOL_UDP, UDP_SEGMENT, &segment, sizeof segment);
    const bool splits = !bind(probe, &self.any, size) && !getsockname(probe, &self.any, &size) &&
                        !connect(probe, &self.any, size) && sendmmsg(probe, &run, 1, 0) == 1 &&
                        poll(&(struct pollfd){probe, POLLIN}, 1, PROBE_TIMEOUT_MS) == 1 &&
                        recv(probe, bytes, sizeof bytes, 0) == segment;
    close(probe);
    return splits;
}

static size_t datagrams_of(const struct mmsghdr *message)
{
    return (message->msg_hdr.msg_iov->iov_len + PACKET_LIMIT - 1) / PACKET_LIMIT;
}

/* Returns how many messages the kernel took. If none, errno says why. */
static unsigned send_some(const struct socket *socket, struct mmsghdr *messages, unsigned count)
{
    const struct msghdr *first = &messages->msg_hdr;
    int sent = 1;
    if (count > 1 || first->msg_name || first->msg_controllen)
        sent = sendmmsg(socket->descriptor, messages, count, 0);
    else if (send(socket->descriptor, first->msg_iov->iov_base, first->msg_iov->iov_len, 0) < 0)
        sent = 0;
    for (int i = 0; i < sent; i++) {
        socket->io->uncounted.out += datagrams_of(&messages[i]);
        socket->io->uncounted.in_runs += datagrams_of(&messages[i]) - 1;
    }
    return sent < 0 ? 0 : (unsigned)sent;
}

/* The same, past the failures of a port that have nothing to do with the first message. */
static unsigned send_patiently(const struct socket *socket, struct mmsghdr *messages, unsigned count)
{
    if (!socket->is_port)
        return send_some(socket, messages, count);
    struct io *io = socket->io;
    for (size_t full = 0, retries = 0;;) {
        const struct socket *sender = io->port[io->port_sender];
        const unsigned sent = send_some(sender, messages, count);
        if (sent || errno == ENOBUFS)
            return sent;
        if (errno == EAGAIN) {
            /* Each of the port's sockets has a send buffer of its own. */
            io->port_sender = (io->port_sender + 1) % io->port_count;
            if (++full == io->port_count)
                return 0;
        } else {
            /* An ICMP error about one client fails the next send, to whichever client. */
            if (retries++ == PORT_RETRIES)
                return 0;
            datagram_discard_errors(sender);
        }
    }
}

static void count_unsent(const struct socket *socket, int failure, size_t datagrams)
{
    /* The socket's buffer is full of datagrams that wait for the link, or the link's own queue is. */
    const bool is_refused = failure == EAGAIN || failure == ENOBUFS;
    io_count(socket->io, is_refused ? COUNT_SENDS_REFUSED : COUNT_SEND_DROPS, datagrams);
    if (failure == EAGAIN && socket->has_small_send_buffer)
        io_count(socket->io, COUNT_SMALL_BUFFER_REFUSALS, datagrams);
}

/* A path says that it takes no runs only when one is sent. Any other error, such as a host that is
 * unreachable for a moment, is no reason to give runs up. */
static enum run_refusal refusal_behind(int failure)
{
    if (failure == EINVAL || failure == EMSGSIZE) /* by the kernel's age */
        return RUNS_REFUSED_BY_MTU;
    return failure == EIO ? RUNS_REFUSED_BY_DEVICE : RUNS_NOT_REFUSED;
}

static void handle_unsent(const struct socket *socket, struct mmsghdr *message, int failure)
{
    if (datagrams_of(message) == 1 || !refusal_behind(failure)) {
        count_unsent(socket, failure, datagrams_of(message));
        return;
    }
    socket->io->run_refusal = refusal_behind(failure);
    struct msghdr *header = &message->msg_hdr;
    const struct iovec run = *header->msg_iov;
    header->msg_controllen -= CMSG_SPACE(sizeof(uint16_t));
    for (size_t at = 0; at < run.iov_len; at += PACKET_LIMIT) {
        const size_t left = run.iov_len - at;
        *header->msg_iov =
            (struct iovec){(char *)run.iov_base + at, left < PACKET_LIMIT ? left : PACKET_LIMIT};
        if (!send_patiently(socket, message, 1))
            count_unsent(socket, errno, 1);
    }
}

void datagrams_flush(struct io *io)
{
    struct datagram_batches *batches = io->batches;
    if (!batches || !batches->out_count)
        return;
    struct socket *socket = batches->sender;
    struct mmsghdr *messages = batches->out.messages;
    for (unsigned i = 0; i < batches->out_count; i++) {
        const uint16_t segment = PACKET_LIMIT;
        if (messages[i].msg_hdr.msg_iov->iov_len > segment)
            add_control(&messages[i].msg_hdr, SOL_UDP, UDP_SEGMENT, &segment, sizeof segment);
    }
    for (unsigned done = 0; done < batches->out_count;) {
        const unsigned sent = send_patiently(socket, messages + done, batches->out_count - done);
        if (sent)
            done += sent;
        else
            handle_unsent(socket, &messages[done++], errno);
    }
    batches->out_count = 0;
    batches->output_used = 0;
}

/* A datagram joins the last message if that is a run of full ones to the same place. */
static bool extends_run(const struct datagram_batches *batches, const struct endpoint *to)
{
    if (!batches->out_count)
        return false;
    const unsigned last = batches->out_count - 1;
    const size_t size = batches->out.vectors[last].iov_len;
    return size % PACKET_LIMIT == 0 && size / PACKET_LIMIT < MOST_SEGMENTS &&
           (!to || !memcmp(to, &batches->destinations[last], sizeof *to));
}

void datagram_send(struct socket *socket, const struct endpoint *to, struct bytes bytes)
{
    struct datagram_batches *batches = socket->io->batches;
    if (socket->is_port)
        socket = socket->io->port[0]; /* any of them will do, and one keeps the batch together */
    if (batches->sender != socket || batches->out_count == BATCH ||
        batches->output_used + bytes.size > OUTPUT_SIZE)
        datagrams_flush(socket->io);
    batches->sender = socket;
    struct batch *out = &batches->out;
    uint8_t *copy = batches->output + batches->output_used;
    put_raw(copy, bytes);
    batches->output_used += bytes.size;
    if (!socket->io->run_refusal && extends_run(batches, to)) {
        out->vectors[batches->out_count - 1].iov_len += bytes.size;
        return;
    }
    const unsigned i = batches->out_count++;
    out->vectors[i] = (struct iovec){copy, bytes.size};
    out->messages[i].msg_hdr =
        (struct msghdr){.msg_iov = &out->vectors[i], .msg_iovlen = 1, .msg_control = &out->controls[i]};
    if (to) {
        batches->destinations[i] = *to;
        address_reply(socket, to, &out->names[i], &out->messages[i].msg_hdr);
    }
}
