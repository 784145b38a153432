/* The table of sockets, of either kind: and the clock and counters that every other file uses. */
#include "common/io/sockets.h"

#include <linux/sock_diag.h>

nanos io_now(const struct io *io)
{
    return (nanos)(uv_hrtime() - io->origin);
}

void io_count(struct io *io, enum counter counter, uint64_t amount)
{
    if (io->core)
        core_count(io->core, counter, io_now(io), amount);
}

void io_stop_waiting(struct io *io)
{
    if (io->waiting_since == NEVER)
        return;
    const nanos now = io_now(io);
    io->waited += now - io->waiting_since;
    /* With input left unread, the loop did not wait: it only looked. */
    if (!io->had_unread)
        io->busy_since += now - io->waiting_since;
    io->waiting_since = NEVER;
    io->woke = io->advanced = now;
}

struct socket *socket_new(struct io *io, enum transport transport, void *owner)
{
    const uint32_t index = io->spare_channels.count ? io->spare_channels.items[--io->spare_channels.count]
                                                    : (uint32_t)io->channels.count;
    ARRAY_COVER(io->channels, index);
    struct channel_slot *slot = &io->channels.items[index];
    slot->socket = NEW(struct socket);
    *slot->socket = (struct socket){
        .io = io,
        .id = (channel_id)++slot->generation << 32 | index,
        .owner = owner,
        .transport = transport,
        .descriptor = -1,
    };
    return slot->socket;
}

struct socket *socket_find(const struct io *io, channel_id channel)
{
    const uint32_t index = (uint32_t)channel;
    if (index >= io->channels.count || io->channels.items[index].generation != channel >> 32)
        return NULL;
    return io->channels.items[index].socket;
}

bool socket_is_usable(const struct socket *socket)
{
    return socket && socket->id != NO_CHANNEL && !socket->failure;
}

struct socket_memory socket_memory(const struct socket *socket)
{
    uint32_t memory[SK_MEMINFO_VARS] = {0};
    socklen_t size = sizeof memory;
    uv_os_fd_t descriptor = socket->descriptor;
    if (socket->transport == TRANSPORT_TCP)
        uv_fileno(&socket->handle.any, &descriptor);
    getsockopt(descriptor, SOL_SOCKET, SO_MEMINFO, memory, &size);
    return (struct socket_memory){memory[SK_MEMINFO_RMEM_ALLOC], memory[SK_MEMINFO_WMEM_ALLOC],
                                  memory[SK_MEMINFO_DROPS]};
}

void stranger_forget(struct socket *socket)
{
    if (!socket->queue)
        return;
    socket->queue->count--;
    socket->queue = NULL;
    list_remove(&socket->node);
}

void socket_break(struct socket *socket, int failure)
{
    if (!socket_is_usable(socket))
        return;
    stranger_forget(socket);
    socket->failure = failure;
    list_append(&socket->io->broken, &socket->node);
}
