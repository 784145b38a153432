/* Notices when the host's own link is full. Failed sends do not tell: TCP only slows down, and most hosts
 * queue with fq_codel, which drops in silence. But on a full link the queue never empties. */
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/io/sockets.h"

/* A fraction of no usual period, so that the looks do not all meet the same burst. */
#define LOOK_INTERVAL (37 * MILLISECOND)
#define LASTING (500 * MILLISECOND)
#define LONGEST_BACK_OFF (300 * MILLISECOND) /* a little over TCP's shortest retransmission timeout */

enum {
    SOCKETS_A_LOOK = 8,
    SOCKETS_A_CLOSE_LOOK = 512, /* once there is a queue */
    DUMP_SIZE = 32768,          /* the most that the kernel puts in one answer */
};

/* Tries a few sockets, and stays with one that has. Loopback takes a packet off its socket at once. */
static bool has_packets_waiting(struct io *io)
{
    struct link_queue *queue = &io->link_queue;
    if (io->port_count && socket_memory(io->port[io->port_sender]).unsent)
        return true;
    const size_t most = queue->queued_since == NEVER ? SOCKETS_A_LOOK : SOCKETS_A_CLOSE_LOOK;
    for (size_t i = 0; i < io->channels.count && i < most; i++) {
        const struct socket *socket = io->channels.items[queue->next_channel].socket;
        if (socket_is_usable(socket) && socket_memory(socket).unsent)
            return true;
        queue->next_channel = (queue->next_channel + 1) % io->channels.count;
    }
    return false;
}

static bool has_stream_waiting(const struct io *io)
{
    for (size_t i = 0; i < io->channels.count && i < SOCKETS_A_CLOSE_LOOK; i++) {
        const struct socket *socket = io->channels.items[i].socket;
        uv_os_fd_t descriptor = -1;
        int unsent = 0;
        if (socket_is_usable(socket) && socket->transport == TRANSPORT_TCP &&
            !uv_fileno(&socket->handle.any, &descriptor) && !ioctl(descriptor, SIOCOUTQNSD, &unsent) &&
            unsent)
            return true;
    }
    return false;
}

static bool qdisc_has_backlog(const struct nlmsghdr *message)
{
    const uint8_t *bytes = (const uint8_t *)message;
    for (size_t at = NLMSG_SPACE(sizeof(struct tcmsg)); at + sizeof(struct rtattr) <= message->nlmsg_len;) {
        struct rtattr attribute;
        memcpy(&attribute, bytes + at, sizeof attribute);
        if (attribute.rta_type == TCA_STATS) {
            uint32_t backlog;
            memcpy(&backlog, bytes + at + RTA_LENGTH(offsetof(struct tc_stats, backlog)), sizeof backlog);
            return backlog > 0;
        }
        at += RTA_ALIGN(attribute.rta_len);
    }
    return false;
}

/* Asks what `tc -s qdisc` does, which any user may. */
static bool host_has_queue(void)
{
    const int kernel = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (kernel < 0)
        return false;
    const struct {
        struct nlmsghdr header;
        struct tcmsg any;
    } request = {{sizeof request, RTM_GETQDISC, NLM_F_REQUEST | NLM_F_DUMP}};
    send(kernel, &request, sizeof request, 0);
    bool found = false;
    uint32_t answer[DUMP_SIZE / sizeof(uint32_t)];
    for (ssize_t size; !found && (size = recv(kernel, answer, sizeof answer, 0)) > 0;)
        for (size_t at = 0; !found && at < (size_t)size;) {
            const struct nlmsghdr *message = (const void *)&answer[at / sizeof *answer];
            found = message->nlmsg_type == RTM_NEWQDISC && qdisc_has_backlog(message);
            at += NLMSG_ALIGN(message->nlmsg_len);
        }
    close(kernel);
    return found;
}

void link_queue_watch(struct io *io, nanos now)
{
    struct link_queue *queue = &io->link_queue;
    if (now - queue->looked < LOOK_INTERVAL)
        return;
    queue->looked = now;
    /* It takes both. A card reports late what it has sent, so a busy socket always seems to have packets
     * waiting; and a queue may be another program's, on another card. */
    if (has_packets_waiting(io) && host_has_queue())
        queue->seen = now;
    /* TCP keeps most of a queue in its own socket, and lets the host's run dry whenever it backs off. */
    const bool is_backing_off = queue->queued_since != NEVER && now - queue->seen < LONGEST_BACK_OFF;
    if (queue->seen != now && !(is_backing_off && has_stream_waiting(io))) {
        queue->queued_since = NEVER;
    } else if (queue->queued_since == NEVER) {
        queue->queued_since = queue->counted_until = now;
    } else if (now - queue->queued_since >= LASTING) {
        io_count(io, COUNT_LINK_FULL_TIME, (uint64_t)(now - queue->counted_until));
        queue->counted_until = now;
    }
}
