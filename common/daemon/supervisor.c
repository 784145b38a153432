#include "common/daemon/supervisor.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

enum {
    LINE_LIMIT = 4096,
    UNSENT_LIMIT = 1 << 20,
};

char *supervisor_read_secret(void)
{
    GString *line = g_string_new(NULL);
    char character = 0;
    while (line->len < LINE_LIMIT && read(STDIN_FILENO, &character, 1) == 1 && character != '\n')
        g_string_append_c(line, character);
    return g_string_free(line, FALSE);
}

static void on_input(uv_poll_t *handle, int status, int events)
{
    (void)events;
    struct supervisor *supervisor = (struct supervisor *)handle;
    char buffer[LINE_LIMIT];
    const ssize_t size = status ? 0 : read(STDIN_FILENO, buffer, sizeof buffer);
    if (size < 0 && errno == EAGAIN)
        return;
    if (size <= 0) {
        uv_poll_stop(handle);
        supervisor->heard(supervisor, NULL);
    }
    for (ssize_t i = 0; i < size; i++) {
        if (buffer[i] == '\n') {
            supervisor->heard(supervisor, g_strstrip(supervisor->received->str));
            g_string_truncate(supervisor->received, 0);
        } else if (supervisor->received->len < LINE_LIMIT) {
            g_string_append_c(supervisor->received, buffer[i]);
        }
    }
}

void supervisor_start(struct supervisor *supervisor, uv_loop_t *loop)
{
    supervisor->received = g_string_new(NULL);
    supervisor->unsent = g_string_new(NULL);
    /* A plain file cannot be polled, and has nothing more to say. */
    if (uv_poll_init(loop, &supervisor->input, STDIN_FILENO))
        supervisor->heard(supervisor, NULL);
    else
        uv_poll_start(&supervisor->input, UV_READABLE, on_input);
}

void supervisor_flush(struct supervisor *supervisor)
{
    GString *unsent = supervisor->unsent;
    struct pollfd output = {STDOUT_FILENO, POLLOUT};
    /* A pipe that polls as writable takes PIPE_BUF bytes without blocking. */
    while (unsent && unsent->len && poll(&output, 1, 0) == 1) {
        const ssize_t written = write(STDOUT_FILENO, unsent->str, MIN(unsent->len, PIPE_BUF));
        if (written < 0 && errno == EAGAIN)
            return;
        g_string_erase(unsent, 0, written);
    }
}

void supervisor_clear(struct supervisor *supervisor)
{
    if (!supervisor->received)
        return;
    supervisor_flush(supervisor);
    g_string_free(supervisor->received, TRUE);
    g_string_free(supervisor->unsent, TRUE);
}

void supervisor_tell(struct supervisor *supervisor, json_t *event)
{
    char *line =
        supervisor->unsent && supervisor->unsent->len < UNSENT_LIMIT ? json_dumps(event, JSON_COMPACT) : NULL;
    if (line)
        g_string_append_printf(supervisor->unsent, "%s\n", line);
    free(line);
    json_decref(event);
    supervisor_flush(supervisor);
}
