#include "common/log/reader.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/base/slots.h"
#include "common/log/syntax.h"
#include "common/text/numbers.h"

struct packet {
    struct event contents;
    bool received;
};

struct log_reader {
    struct lines *lines;
    enum log_mode mode;
    struct log_survey survey;
    struct slots packet_slots;
    ARRAY(struct packet) packets;
};

struct log_reader *log_reader_open(const char *path, enum log_mode mode, struct error *error)
{
    struct lines *lines = lines_open(path, LOG_LINE_LIMIT, error);
    if (!lines)
        return NULL;
    struct log_reader *reader = NEW(struct log_reader);
    *reader = (struct log_reader){.lines = lines, .mode = mode, .survey.last_time = INT64_MIN};
    return reader;
}

void log_reader_close(struct log_reader *reader)
{
    if (!reader)
        return;
    lines_close(reader->lines);
    slots_clear(&reader->packet_slots);
    free(reader->packets.items);
    free(reader);
}

/* Any other comment is no header, and passes. */
static bool read_header(struct log_reader *reader, const char *comment, struct error *error)
{
    static const char MARK[] = "dve-log";
    if (g_ascii_strncasecmp(comment, MARK, strlen(MARK)))
        return true;
    const char *at = comment + strlen(MARK);
    double version;
    at = number_scan(at + strspn(at, " \t"), &version);
    if (!at)
        return true;
    at += strspn(at, " \t");
    const char *architecture = LOGFILE_NAMES[LOGFILE_ARCHITECTURE];
    const int latest = g_ascii_strncasecmp(at, architecture, strlen(architecture)) ? 1 : LOG_VERSION;
    if (version > latest)
        return error_input(error, "this is a version %g logfile, and this release reads up to version %d",
                           version, latest);
    for (enum logfile kind = 0; kind < LOGFILE_KINDS; kind++)
        if (!g_ascii_strncasecmp(at, LOGFILE_NAMES[kind], strlen(LOGFILE_NAMES[kind])))
            reader->survey.declared |= 1u << kind;
    return true;
}

static bool create_packet(struct log_reader *reader, const struct statement *statement, struct error *error)
{
    if (slots_find(&reader->packet_slots, statement->packet) != NO_SLOT)
        return error_input(error, "p%" PRIu64 " is created, but exists already", statement->packet);
    const uint32_t slot = slots_take(&reader->packet_slots, statement->packet);
    ARRAY_COVER(reader->packets, slot);
    reader->packets.items[slot] = (struct packet){.contents = statement->event};
    return true;
}

/* Turns a reception into the event that the packet carries. */
static bool follow_packet(struct log_reader *reader, struct statement *statement, struct error *error)
{
    const uint32_t slot = slots_find(&reader->packet_slots, statement->packet);
    if (slot == NO_SLOT)
        return error_input(error, "p%" PRIu64 " does not exist in this file at this time", statement->packet);
    if (statement->type == STATEMENT_PACKET_DESTROY)
        slots_release(&reader->packet_slots, statement->packet);
    if (statement->type != STATEMENT_PACKET_RECEIVE)
        return true;
    struct packet *packet = &reader->packets.items[slot];
    if (packet->received)
        return error_input(error, "p%" PRIu64 " is received twice", statement->packet);
    packet->received = true;
    packet->contents.time = statement->event.time;
    statement->event = packet->contents;
    statement->type = STATEMENT_EVENT;
    return true;
}

static bool apply(struct log_reader *reader, struct statement *statement, struct error *error)
{
    struct log_survey *survey = &reader->survey;
    if (statement->type == STATEMENT_NONE)
        return !statement->comment || read_header(reader, statement->comment, error);
    if (statement->event.time < survey->last_time && reader->mode == LOG_WHOLE)
        return error_input(error, "time goes back from %s to %s; `sort -s -g` puts a logfile in order",
                           seconds_text(survey->last_time).text, seconds_text(statement->event.time).text);
    survey->last_time = nanos_max(survey->last_time, statement->event.time);
    if (statement->type != STATEMENT_EVENT && statement->type != STATEMENT_PACKET_CREATE)
        return follow_packet(reader, statement, error);
    survey->held |= 1u << event_logfile(&statement->event);
    return statement->type == STATEMENT_EVENT || create_packet(reader, statement, error);
}

/* A line without a line end is whole for certain only if nothing could follow its last field. */
static bool may_continue(const struct statement *statement, const struct line *line)
{
    if (statement->comment || statement->type == STATEMENT_NONE)
        return false;
    const char last = line->text[line->length - 1];
    const bool missing_may_follow = statement->event.type == EVENT_CLIENT_UPDATE;
    return g_ascii_isspace(last) ? missing_may_follow : !g_ascii_isalpha(last);
}

static bool is_muted;

void log_readers_mute(void)
{
    is_muted = true;
}

/* A command may read a file several times, from several threads; GLib's quarks remember what was said. */
static void warn_of_cut(struct origin origin)
{
    g_autofree char *warning = g_strdup_printf(
        "%s:%" PRIu64 ": the last line has no line end; if the file was cut off, so is its last value",
        origin.path, origin.line);
    if (is_muted || g_quark_try_string(warning))
        return;
    g_quark_from_string(warning);
    fprintf(stderr, "%s: warning: %s\n", program_invocation_short_name, warning);
}

static bool parse_unended(const struct log_reader *reader, const struct line *line,
                          struct statement *statement, struct error *error)
{
    if (!statement_parse(line->text, statement, error))
        return error_context(error, "the last line is cut off");
    if (may_continue(statement, line))
        warn_of_cut(log_reader_origin(reader));
    return true;
}

enum read_status log_reader_next(struct log_reader *reader, struct event *event, struct error *error)
{
    struct statement statement;
    do {
        struct line line;
        const enum read_status status = lines_next(reader->lines, &line, error);
        if (status != READ_OK)
            return status;
        if (line.unended && reader->mode == LOG_PART)
            return READ_END;
        const bool parsed = line.unended ? parse_unended(reader, &line, &statement, error)
                                         : statement_parse(line.text, &statement, error);
        if (!parsed || !apply(reader, &statement, error)) {
            origin_blame(log_reader_origin(reader), error);
            return READ_FAILED;
        }
    } while (statement.type != STATEMENT_EVENT);
    *event = statement.event;
    return READ_OK;
}

struct origin log_reader_origin(const struct log_reader *reader)
{
    return (struct origin){lines_path(reader->lines), lines_number(reader->lines)};
}

const struct log_survey *log_reader_survey(const struct log_reader *reader)
{
    return &reader->survey;
}

double log_reader_progress(const struct log_reader *reader)
{
    return lines_progress(reader->lines);
}

bool origin_blame(struct origin origin, struct error *error)
{
    if (origin.path)
        error_prefix(error, "%s:%" PRIu64, origin.path, origin.line);
    return false;
}
