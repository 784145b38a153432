/* The table of sockets, of either kind: how each comes, fails and goes. */
#include "common/io/sockets.h"

#include <linux/sock_diag.h>
#include <unistd.h>

enum {
    PORT_ATTEMPTS = 50,
};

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

static void free_socket(uv_handle_t *handle)
{
    struct socket *socket = (struct socket *)handle;
    free(socket->partial.items);
    free(socket);
}

void socket_close(struct socket *socket)
{
    struct io *io = socket->io;
    streams_flush(io);
    datagrams_flush(io);
    stranger_forget(socket);
    list_remove(&socket->node);
    io->channels.items[(uint32_t)socket->id].socket = NULL;
    ARRAY_PUSH(io->spare_channels) = (uint32_t)socket->id;
    socket->id = NO_CHANNEL;

    const int descriptor = socket->descriptor;
    if (descriptor >= 0)
        datagram_inspect(socket);
    if (socket->handle.any.type == UV_UNKNOWN_HANDLE)
        free_socket(&socket->handle.any);
    else
        uv_close(&socket->handle.any, free_socket);
    if (descriptor >= 0)
        close(descriptor);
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

void socket_break(struct socket *socket, int failure)
{
    if (!socket_is_usable(socket))
        return;
    stranger_forget(socket);
    socket->failure = failure;
    list_append(&socket->io->broken, &socket->node);
}

/* Nothing that follows could be trusted to be what the scenario asked for. */
static void fail_if_exhausted(struct core *core, int failure)
{
    if (failure == UV_EMFILE || failure == UV_ENFILE)
        core_fail(core, "out of file descriptors: raise `ulimit -n`, or use --bots-per-socket");
    /* What connect() says when no port is left, for datagrams and for streams. */
    if (failure == UV_EAGAIN || failure == UV_EADDRNOTAVAIL)
        core_fail(core, "no local port or address is free for another socket: widen "
                        "net.ipv4.ip_local_port_range, or use --bots-per-socket or more hosts");
}

void sockets_report_broken(struct io *io, nanos now)
{
    struct list *node;
    while ((node = list_first(&io->broken))) {
        struct socket *socket = CONTAINER_OF(node, struct socket, node);
        void *owner = socket->owner;
        const char *cause =
            socket->failure == UV_EOF ? "the connection was closed" : uv_strerror(socket->failure);
        fail_if_exhausted(io->core, socket->failure);
        socket_close(socket);
        if (owner && io->core->state == CORE_RUNNING)
            io->core->calls.closed(io->core, owner, cause, now);
    }
}

static int listen_once(struct io *io, union address *address, bool datagrams)
{
    struct socket *listener = socket_new(io, TRANSPORT_TCP, NULL);
    struct socket *port = datagrams ? socket_new(io, TRANSPORT_UDP, NULL) : NULL;
    int failure = stream_listen(listener, address);
    if (!failure && port)
        failure = datagram_listen(port, address);
    if (!failure)
        return 0;
    socket_close(listener);
    if (port)
        socket_close(port);
    return failure;
}

bool io_listen(struct io *io, union address *address, bool datagrams, struct error *error)
{
    const union address asked = *address;
    const struct host_port parts = address_parts(&asked);
    int failure = listen_once(io, address, datagrams);
    /* A port that is free for streams may be taken for datagrams. */
    for (int attempt = 1; failure == UV_EADDRINUSE && !parts.port && attempt < PORT_ATTEMPTS; attempt++) {
        *address = asked;
        failure = listen_once(io, address, datagrams);
    }
    char text[ADDRESS_TEXT_SIZE];
    address_join(&parts, text);
    return !failure || error_failed(error, "cannot listen on %s: %s", text, uv_strerror(failure));
}

channel_id io_adopt(struct io *io, int descriptor, void *owner)
{
    struct socket *socket = socket_new(io, TRANSPORT_TCP, owner);
    const int failure = stream_adopt(socket, descriptor);
    if (failure)
        socket_break(socket, failure);
    return socket->id;
}

void io_count_kernel_drops(struct io *io)
{
    for (size_t i = 0; i < io->channels.count; i++)
        if (io->channels.items[i].socket && io->channels.items[i].socket->descriptor >= 0)
            datagram_inspect(io->channels.items[i].socket);
}
