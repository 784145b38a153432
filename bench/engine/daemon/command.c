#include "bench/engine/daemon/command.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/engine/bots/lines.h"
#include "bench/support/process/process.h"

enum {
    READ_BYTES = 16 * 1024, /* a few hundred lines, so that reading delays no move for long */
    LINE_LIMIT = 64 * 1024,
    DRAIN_READS = 64,
    COMPLAINTS_SHOWN = 50,
};

static void close_stream(struct command_stream *stream)
{
    if (stream->descriptor < 0)
        return;
    uv_close((uv_handle_t *)&stream->poll, NULL);
    close(stream->descriptor);
    stream->descriptor = -1;
}

static void complain(struct command *command, const char *line, size_t length)
{
    if (!length)
        return;
    g_free(command->last_complaint);
    command->last_complaint = engine_line_quote(line, length);
    if (command->complaints > COMPLAINTS_SHOWN)
        return;
    fprintf(stderr, "%s: %s\n", command->heard ? "driver" : "target",
            command->complaints++ < COMPLAINTS_SHOWN ? command->last_complaint : "(no more is shown)");
}

static void take_line(struct command_stream *stream, const char *line, size_t length)
{
    struct command *command = stream->command;
    if (length && line[length - 1] == '\r')
        length--;
    if (stream == &command->errors)
        complain(command, line, length);
    else if (command->heard)
        command->heard(command, line, length);
}

/* Returns whether there may be more. */
static bool read_some(struct command_stream *stream)
{
    char bytes[READ_BYTES];
    const ssize_t count = stream->descriptor < 0 ? 0 : read(stream->descriptor, bytes, sizeof bytes);
    if (count < 0 && errno == EAGAIN)
        return false;
    GString *pending = g_string_append_len(stream->pending, bytes, MAX(count, 0));
    if (pending->len && count <= 0)
        g_string_append_c(pending, '\n');
    size_t start = 0;
    for (const char *end; (end = memchr(pending->str + start, '\n', pending->len - start));) {
        take_line(stream, pending->str + start, (size_t)(end - pending->str) - start);
        start = (size_t)(end - pending->str) + 1;
    }
    g_string_erase(pending, 0, (gssize)start);
    if (pending->len > LINE_LIMIT) {
        take_line(stream, pending->str, pending->len);
        g_string_truncate(pending, 0);
    }
    if (count <= 0)
        close_stream(stream);
    return count > 0;
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    read_some(CONTAINER_OF(poll, struct command_stream, poll));
}

static void on_writable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    struct command_stream *input = CONTAINER_OF(poll, struct command_stream, poll);
    const ssize_t count = write(input->descriptor, input->pending->str, input->pending->len);
    if (count < 0 && errno != EAGAIN)
        close_stream(input);
    else if (g_string_erase(input->pending, 0, MAX(count, 0))->len)
        uv_poll_start(poll, UV_WRITABLE, on_writable);
    else
        uv_poll_stop(poll);
}

void command_write(struct command *command, const char *text, size_t length)
{
    struct command_stream *input = &command->input;
    if (input->descriptor < 0)
        return;
    const bool was_waiting = input->pending->len > 0;
    g_string_append_len(input->pending, text, (gssize)length);
    if (!was_waiting)
        on_writable(&input->poll, 0, 0);
}

void command_close_input(struct command *command)
{
    close_stream(&command->input);
}

static void on_child_signal(uv_signal_t *handle, int number)
{
    (void)number;
    struct command *command = CONTAINER_OF(handle, struct command, exits);
    int status = 0;
    if (!command->keeper || waitpid(command->keeper, &status, WNOHANG) <= 0)
        return;
    command->keeper = 0;
    for (int i = 0; i < DRAIN_READS && read_some(&command->errors); i++) {
    }
    for (int i = 0; i < DRAIN_READS && read_some(&command->output); i++) {
    }
    g_autoptr(GString) how = g_string_new("lost its keeper");
    if (WIFEXITED(status))
        g_string_printf(how, "exited with status %d before the run was over", WEXITSTATUS(status));
    if (command->last_complaint)
        g_string_append_printf(how, "; its last line on standard error was `%s`", command->last_complaint);
    command->ended(command, how->str);
}

bool command_start(struct command *command, uv_loop_t *loop, const char *text, struct error *error)
{
    uv_signal_init(loop, &command->exits);
    uv_signal_start(&command->exits, on_child_signal, SIGCHLD);
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    const char *const argv[] = {program, command->heard ? KEEP_DRIVER : KEEP_TARGET, text, NULL};
    int pipes[3];
    command->keeper = process_spawn(argv, SIGTERM, pipes, NULL, error);
    if (!command->keeper)
        return false;
    struct command_stream *const streams[] = {&command->input, &command->output, &command->errors};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        *streams[i] =
            (struct command_stream){.command = command, .descriptor = pipes[i], .pending = g_string_new("")};
        uv_poll_init(loop, &streams[i]->poll, pipes[i]);
        if (streams[i] != &command->input)
            uv_poll_start(&streams[i]->poll, UV_READABLE, on_readable);
    }
    return true;
}

void command_dismiss(struct command *command)
{
    if (!command->keeper)
        return;
    kill(command->keeper, SIGTERM);
    close_stream(&command->errors);
    if (command->output.descriptor >= 0)
        uv_poll_stop(&command->output.poll);
}

void command_end(struct command *command)
{
    if (!command->input.pending)
        return;
    if (command->keeper) {
        kill(command->keeper, SIGTERM);
        while (waitpid(command->keeper, NULL, 0) < 0 && errno == EINTR) {
        }
        command->keeper = 0;
    }
    struct command_stream *const streams[] = {&command->input, &command->output, &command->errors};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        close_stream(streams[i]);
        g_string_free(g_steal_pointer(&streams[i]->pending), TRUE);
    }
    g_clear_pointer(&command->last_complaint, g_free);
}
