/* Writes frames to TCP streams. */
#include "common/io/sockets.h"

enum {
    MOST_STAGED = 1 << 18,
    BACKLOG_LIMIT = 1 << 28, /* cores stop sending long before; this is for whatever they cannot drop */
};

struct queued_write {
    uv_write_t request;
    char bytes[];
};

static void on_written(uv_write_t *request, int status)
{
    if (status && status != UV_ECANCELED)
        socket_break((struct socket *)request->handle, status);
    free(request);
}

static int write_bytes(struct socket *socket, struct bytes bytes)
{
    uv_stream_t *stream = &socket->handle.stream;
    uv_buf_t buffer = uv_buf_init((char *)bytes.data, (unsigned)bytes.size);
    const int written = uv_try_write(stream, &buffer, 1);
    if (written < 0 && written != UV_EAGAIN)
        return written;
    const size_t taken = written < 0 ? 0 : (size_t)written, left = bytes.size - taken;
    if (!left)
        return 0;
    if (uv_stream_get_write_queue_size(stream) > BACKLOG_LIMIT)
        return UV_ENOBUFS;
    struct queued_write *queued = memory_new(1, sizeof *queued + left);
    memcpy(queued->bytes, bytes.data + taken, left);
    buffer = uv_buf_init(queued->bytes, (unsigned)left);
    const int failure = uv_write(&queued->request, stream, &buffer, 1, on_written);
    if (failure)
        free(queued);
    return failure;
}

void streams_flush(struct io *io)
{
    struct socket *socket = io->staged_stream;
    if (!socket)
        return;
    const int failure = write_bytes(socket, (struct bytes){io->staged.items, io->staged.count});
    io->staged_stream = NULL;
    io->staged.count = 0;
    if (failure) {
        io_count(io, COUNT_SEND_DROPS, 1);
        socket_break(socket, failure);
    }
}

void stream_send(struct socket *socket, struct bytes bytes)
{
    struct io *io = socket->io;
    if (io->staged_stream != socket || io->staged.count > MOST_STAGED)
        streams_flush(io);
    io->staged_stream = socket;
    ARRAY_RESERVE(io->staged, io->staged.count + LENGTH_SIZE + bytes.size);
    const uint32_t length = htobe32((uint32_t)bytes.size);
    uint8_t *at = io->staged.items + io->staged.count;
    put_raw(put_raw(at, (struct bytes){(const uint8_t *)&length, LENGTH_SIZE}), bytes);
    io->staged.count += LENGTH_SIZE + bytes.size;
}
