#include "common/log/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/text/numbers.h"

enum {
    BUFFER_SIZE = 64 * 1024,
    COMMENT_LIMIT = 255,
    EVENT_ROOM = 1024, /* a packet's four lines and a comment */
};

struct log_writer {
    int descriptor;
    int failure; /* the first errno */
    char *path;
    enum log_style style;
    uint64_t packets;
    size_t used;
    char buffer[BUFFER_SIZE];
};

struct log_writer *log_writer_open(const char *path, enum logfile kind, enum log_style style,
                                   struct error *error)
{
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        const bool misnamed = errno == EEXIST || errno == ENOENT || errno == ENOTDIR;
        error_set(error, misnamed ? STATUS_BAD_INPUT : STATUS_FAILED, "cannot create %s: %s", path,
                  strerror(errno));
        return NULL;
    }
    struct log_writer *writer = NEW(struct log_writer);
    writer->descriptor = descriptor;
    writer->path = g_strdup(path);
    writer->style = style;
    writer->used = (size_t)snprintf(writer->buffer, BUFFER_SIZE, "# dve-log %d %s\n",
                                    style == LOG_SITES ? LOG_VERSION : 1, LOGFILE_NAMES[kind]);
    return writer;
}

/* After a failure nothing more is written, so the file never has a hole in the middle. */
static void drain(struct log_writer *writer)
{
    for (size_t done = 0; done < writer->used && !writer->failure;) {
        const ssize_t count = write(writer->descriptor, writer->buffer + done, writer->used - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            writer->failure = errno;
    }
    writer->used = 0;
}

bool log_writer_flush(struct log_writer *writer, struct error *error)
{
    drain(writer);
    return !writer->failure ||
           error_failed(error, "cannot write %s: %s", writer->path, strerror(writer->failure));
}

bool log_writer_close(struct log_writer *writer, struct error *error)
{
    if (!writer)
        return true;
    drain(writer);
    if (close(writer->descriptor) && !writer->failure)
        writer->failure = errno;
    const bool written = log_writer_flush(writer, error);
    g_free(writer->path);
    free(writer);
    return written;
}

static char *write_id(char *out, const char *before, uint64_t id)
{
    return unsigned_write(stpcpy(out, before), id);
}

static char *write_position(char *out, const struct event *event)
{
    out = number_write(stpcpy(out, " "), event->position.x);
    out = number_write(stpcpy(out, " "), event->position.y);
    return event->type == EVENT_CLIENT_UPDATE && event->missing ? write_id(out, " ", event->missing) : out;
}

static char *write_cost(char *out, const struct event *event)
{
    out += snprintf(out, EVENT_ROOM, " %s set %s", COST_NAMES[event->cost.kind],
                    COST_UNIT_NAMES[event->cost.unit]);
    for (size_t term = 0; term < COST_TERM_COUNTS[event->cost.kind]; term++)
        out = number_write(stpcpy(out, " "), event->cost.coefficients[term]);
    return out;
}

static char *write_network(char *out, const struct event *event)
{
    static const char *const WORDS[][2] = {[NETWORK_LATENCY] = {" n", " latency n"},
                                           [NETWORK_SERVER_SITE] = {" s", " site n"},
                                           [NETWORK_CLIENT_SITE] = {" c", " site n"}};
    const enum network_fact fact = event->network.fact;
    if (fact == NETWORK_PRICE)
        return number_write(stpcpy(out, " path set time "), event->network.price);
    out =
        write_id(write_id(out, WORDS[fact][0], event->network.subject), WORDS[fact][1], event->network.site);
    return fact == NETWORK_LATENCY || event->network.delay
               ? seconds_write(stpcpy(out, " "), event->network.delay)
               : out;
}

static char *write_plain(char *out, const struct event *event)
{
    switch (event->type) {
    case EVENT_CLIENT_CREATE:
        return write_position(stpcpy(write_id(out, " c", event->client), " create client"), event);
    case EVENT_CLIENT_UPDATE:
        return write_position(stpcpy(write_id(out, " c", event->client), " update"), event);
    case EVENT_CLIENT_DESTROY:
        return stpcpy(write_id(out, " c", event->client), " destroy");
    case EVENT_SERVER_CREATE:
        return write_id(write_id(out, " s", event->server), " create server ", event->capacity);
    case EVENT_SERVER_DESTROY:
        return stpcpy(write_id(out, " s", event->server), " destroy");
    case EVENT_ASSIGN:
        return write_id(write_id(out, " c", event->client), " assign s", event->server);
    case EVENT_NETWORK:
        return write_network(out, event);
    default:
        return write_cost(out, event);
    }
}

/* `line` holds the time, up to `out`. */
static char *write_packet(const char *line, char *out, const struct event *event, uint64_t packet)
{
    static const char *const STEPS[] = {" send", " receive", " destroy"};
    out = write_id(out, " p", packet);
    const size_t prefix = (size_t)(out - line);
    if (event->type == EVENT_ASSIGN)
        out = write_id(write_id(out, " create assign c", event->client), " s", event->server);
    else
        out = write_position(write_id(out, " create update c", event->client), event);
    for (size_t step = 0; step < COUNT_OF(STEPS); step++)
        out = stpcpy(mempcpy(stpcpy(out, "\n"), line, prefix), STEPS[step]);
    return out;
}

static char *write_comment(char *out, const char *comment)
{
    size_t length = strnlen(comment, COMMENT_LIMIT);
    while (length && (comment[length] & 0xc0) == 0x80) /* not inside a UTF-8 character */
        length--;
    out = stpcpy(out, "# ");
    for (size_t i = 0; i < length; i++)
        *out++ = (char)(g_ascii_iscntrl(comment[i]) ? ' ' : comment[i]);
    return out;
}

void log_writer_put_commented(struct log_writer *writer, const struct event *event, const char *comment)
{
    if (writer->used > BUFFER_SIZE - EVENT_ROOM)
        drain(writer);
    char *line = writer->buffer + writer->used;
    char *out = seconds_write(line, event->time);
    if (writer->style == LOG_PACKETS && (event->type == EVENT_CLIENT_UPDATE || event->type == EVENT_ASSIGN))
        out = write_packet(line, out, event, writer->packets++);
    else
        out = write_plain(out, event);
    if (comment)
        out = write_comment(stpcpy(out, " "), comment);
    *out++ = '\n';
    writer->used = (size_t)(out - writer->buffer);
}

void log_writer_put_comment(struct log_writer *writer, const char *comment)
{
    if (writer->used > BUFFER_SIZE - EVENT_ROOM)
        drain(writer);
    char *out = write_comment(writer->buffer + writer->used, comment);
    *out++ = '\n';
    writer->used = (size_t)(out - writer->buffer);
}

void log_writer_put(struct log_writer *writer, const struct event *event)
{
    const bool creates_npc = event->type == EVENT_CLIENT_CREATE && event->is_npc;
    log_writer_put_commented(writer, event, creates_npc ? NPC_COMMENT : NULL);
}

void log_writer_put_costs(struct log_writer *writer, nanos time, const struct costs *costs)
{
    struct event events[COST_KINDS * COST_UNITS];
    const size_t count = costs_to_events(costs, time, events);
    for (size_t i = 0; i < count; i++)
        log_writer_put(writer, &events[i]);
}
