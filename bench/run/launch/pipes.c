#include "bench/run/launch/pipes.h"

#include <glib.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 * 1024,
    LINE_LIMIT = 1024 * 1024, /* a longer line is cut into several */
    DRAIN_READS = 32,         /* more than a pipe holds, yet no endless writer can keep us */
};

struct reader {
    uv_pipe_t pipe;
    int descriptor;
    GString *pending;
    line_handler *handler;
    void *owner;
};

struct writer {
    uv_pipe_t pipe;
    size_t backlog;
    void (*drained)(void *owner);
    void *owner;
};

struct queued_line {
    uv_write_t request;
    size_t size;
    char text[];
};

static bool is_open(const uv_pipe_t *pipe)
{
    return !uv_is_closing((const uv_handle_t *)pipe);
}

static void deliver_lines(struct reader *reader)
{
    GString *pending = reader->pending;
    size_t start = 0;
    for (char *end;
         is_open(&reader->pipe) && (end = memchr(pending->str + start, '\n', pending->len - start));) {
        const char *line = pending->str + start;
        start = (size_t)(end - pending->str) + 1;
        end[end > line && end[-1] == '\r' ? -1 : 0] = '\0';
        reader->handler(reader->owner, line);
    }
    g_string_erase(pending, 0, (gssize)start);
}

static void take_bytes(struct reader *reader, const char *bytes, ssize_t count)
{
    g_string_append_len(reader->pending, bytes, count);
    if (reader->pending->len > LINE_LIMIT)
        g_string_append_c(reader->pending, '\n');
    deliver_lines(reader);
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)handle, (void)suggested;
    *buffer = uv_buf_init(g_malloc(READ_BYTES), READ_BYTES);
}

static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *buffer)
{
    struct reader *reader = stream->data;
    if (count > 0)
        take_bytes(reader, buffer->base, count);
    g_free(buffer->base);
    if (count < 0) {
        uv_read_stop(stream);
        reader->handler(reader->owner, NULL);
    }
}

struct reader *reader_open(uv_loop_t *loop, int descriptor, line_handler *handler, void *owner)
{
    struct reader *reader = g_new(struct reader, 1);
    *reader = (struct reader){.descriptor = descriptor, .pending = g_string_new(""), handler, owner};
    uv_pipe_init(loop, &reader->pipe, 0);
    reader->pipe.data = reader;
    uv_pipe_open(&reader->pipe, descriptor);
    uv_read_start((uv_stream_t *)&reader->pipe, lend_buffer, on_read);
    return reader;
}

void reader_drain(struct reader *reader)
{
    g_autofree char *bytes = g_malloc(READ_BYTES);
    ssize_t count;
    for (int i = 0; i < DRAIN_READS && (count = read(reader->descriptor, bytes, READ_BYTES)) > 0; i++)
        take_bytes(reader, bytes, count);
    if (reader->pending->len)
        take_bytes(reader, "\n", 1);
}

static void free_reader(uv_handle_t *handle)
{
    struct reader *reader = handle->data;
    g_string_free(reader->pending, TRUE);
    g_free(reader);
}

void reader_close(struct reader *reader)
{
    uv_close((uv_handle_t *)&reader->pipe, free_reader);
}

struct writer *writer_open(uv_loop_t *loop, int descriptor, void (*drained)(void *owner), void *owner)
{
    struct writer *writer = g_new(struct writer, 1);
    *writer = (struct writer){.drained = drained, .owner = owner};
    uv_pipe_init(loop, &writer->pipe, 0);
    writer->pipe.data = writer;
    uv_pipe_open(&writer->pipe, descriptor);
    return writer;
}

static void on_written(uv_write_t *request, int status)
{
    struct queued_line *queued = request->data;
    struct writer *writer = request->handle->data;
    writer->backlog -= queued->size;
    g_free(queued);
    if (!status && !writer->backlog && writer->drained && is_open(&writer->pipe))
        writer->drained(writer->owner);
}

void writer_line(struct writer *writer, const char *line)
{
    const size_t size = strlen(line) + 1;
    struct queued_line *queued = g_malloc(sizeof *queued + size);
    memcpy(queued->text, line, size);
    queued->text[size - 1] = '\n';
    queued->size = size;
    queued->request.data = queued;
    const uv_buf_t buffer = uv_buf_init(queued->text, (unsigned)size);
    if (uv_write(&queued->request, (uv_stream_t *)&writer->pipe, &buffer, 1, on_written))
        g_free(queued);
    else
        writer->backlog += size;
}

void writer_message(struct writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_error_t failure;
    json_t *message = json_vpack_ex(&failure, 0, format, arguments);
    va_end(arguments);
    if (!message)
        g_error("cannot form the message %s: %s", format, failure.text);
    char *line = json_dumps(message, JSON_COMPACT);
    writer_line(writer, line);
    free(line);
    json_decref(message);
}

size_t writer_backlog(const struct writer *writer)
{
    return writer->backlog;
}

static void free_writer(uv_handle_t *handle)
{
    g_free(handle->data);
}

void writer_close(struct writer *writer)
{
    uv_close((uv_handle_t *)&writer->pipe, free_writer);
}
