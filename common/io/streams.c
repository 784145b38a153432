/* Opens TCP streams, and reads their frames. */
#include "common/io/sockets.h"

enum {
    INPUT_SIZE = 1 << 16,
};

/* Returns how many bytes the whole frames took. */
static size_t deliver_frames(struct socket *socket, struct bytes input)
{
    size_t used = 0;
    while (socket_is_usable(socket) && input.size - used >= LENGTH_SIZE) {
        const size_t size = load_u32(input.data + used);
        if (size > (socket->queue ? PACKET_LIMIT : FRAME_LIMIT)) {
            io_count(socket->io, COUNT_BAD_PACKETS, 1);
            socket_break(socket, UV_EMSGSIZE);
        }
        if (socket->failure || input.size - used - LENGTH_SIZE < size)
            break;
        socket_deliver(socket, NULL, (struct bytes){input.data + used + LENGTH_SIZE, size});
        used += LENGTH_SIZE + size;
    }
    return used;
}

static void keep_partial(struct socket *socket, struct bytes bytes)
{
    ARRAY_RESERVE(socket->partial, socket->partial.count + bytes.size);
    if (bytes.size)
        memmove(socket->partial.items + socket->partial.count, bytes.data, bytes.size);
    socket->partial.count += bytes.size;
}

static void lend_input(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    struct io *io = ((struct socket *)handle)->io;
    io_stop_waiting(io);
    if (!io->stream_input)
        io->stream_input = memory_new(INPUT_SIZE, 1);
    *buffer = uv_buf_init((char *)io->stream_input, INPUT_SIZE);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    struct socket *socket = (struct socket *)stream;
    if (size < 0)
        socket_break(socket, (int)size);
    if (size <= 0 || !socket_is_usable(socket))
        return;
    struct bytes input = {(const uint8_t *)buffer->base, (size_t)size};
    if (socket->partial.count) {
        keep_partial(socket, input);
        input = (struct bytes){socket->partial.items, socket->partial.count};
        socket->partial.count = 0;
    }
    const size_t used = deliver_frames(socket, input);
    keep_partial(socket, (struct bytes){input.data + used, input.size - used});
    if (!socket->partial.count && socket->partial.items) {
        free(socket->partial.items);
        memset(&socket->partial, 0, sizeof socket->partial);
    }
}

static int start_reading(struct socket *socket)
{
    return uv_read_start(&socket->handle.stream, lend_input, on_read);
}

/* Takes what has arrived, without waiting for the loop to find it. */
static void read_now(struct socket *socket)
{
    uv_os_fd_t descriptor = -1;
    uv_buf_t buffer;
    uv_fileno(&socket->handle.any, &descriptor);
    lend_input(&socket->handle.any, 0, &buffer);
    const ssize_t size = recv(descriptor, buffer.base, buffer.len, MSG_DONTWAIT);
    on_read(&socket->handle.stream, size > 0 ? size : 0, &buffer);
}

static void on_connection(uv_stream_t *listener, int status)
{
    struct io *io = ((struct socket *)listener)->io;
    if (status)
        return;
    struct socket *socket = socket_new(io, TRANSPORT_TCP, NULL);
    for (struct socket *oldest; (oldest = stranger_in_the_way(io));) {
        const struct strangers *queue = oldest->queue;
        read_now(oldest);
        if (oldest->queue == queue)
            socket_break(oldest, UV_ETIMEDOUT);
        /* Not at the end of the pass: libuv accepts all waiting connections before that. */
        sockets_report_broken(io, io_now(io));
    }
    stranger_line_up(socket, &io->silent);
    uv_tcp_init(io->loop, &socket->handle.tcp);
    uv_tcp_nodelay(&socket->handle.tcp, 1);
    if (uv_accept(listener, &socket->handle.stream) || start_reading(socket))
        socket_close(socket);
}

int stream_listen(struct socket *socket, union address *address)
{
    int size = sizeof *address;
    uv_tcp_init(socket->io->loop, &socket->handle.tcp);
    int failure = uv_tcp_bind(&socket->handle.tcp, &address->any, 0);
    if (!failure)
        failure = uv_listen(&socket->handle.stream, SOMAXCONN, on_connection);
    return failure ? failure : uv_tcp_getsockname(&socket->handle.tcp, &address->any, &size);
}

static void on_connected(uv_connect_t *request, int status)
{
    struct socket *socket = (struct socket *)request->handle;
    free(request);
    const int failure = status ? status : start_reading(socket);
    if (failure)
        socket_break(socket, failure);
}

int stream_connect(struct socket *socket, const union address *address)
{
    uv_connect_t *request = NEW(uv_connect_t);
    uv_tcp_init(socket->io->loop, &socket->handle.tcp);
    uv_tcp_nodelay(&socket->handle.tcp, 1);
    const int failure = uv_tcp_connect(request, &socket->handle.tcp, &address->any, on_connected);
    if (failure)
        free(request);
    return failure;
}

int stream_adopt(struct socket *socket, int descriptor)
{
    uv_tcp_init(socket->io->loop, &socket->handle.tcp);
    const int failure = uv_tcp_open(&socket->handle.tcp, descriptor);
    return failure ? failure : start_reading(socket);
}
