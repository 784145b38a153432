/* Writes one logfile. Only whole lines reach the file, unless a write fails. */
#pragma once

#include "common/base/error.h"
#include "common/log/event.h"

enum log_style {
    LOG_PLAIN,
    LOG_PACKETS, /* each update and assignment as a packet's whole life cycle */
    LOG_SITES,   /* an architecture logfile that has them */
};

static inline enum log_style log_style_for(enum logfile kind, bool has_packets, bool has_sites)
{
    return kind == LOGFILE_ARCHITECTURE && has_sites ? LOG_SITES : has_packets ? LOG_PACKETS : LOG_PLAIN;
}

struct log_writer;

/* Creates the file, which must not exist, and writes its header line. */
struct log_writer *log_writer_open(const char *path, enum logfile kind, enum log_style style,
                                   struct error *error);
/* Flushes and frees. False if any write failed. Takes NULL. */
bool log_writer_close(struct log_writer *writer, struct error *error);

/* Events are buffered, and written in the order given. The next flush or close reports a failure. */
void log_writer_put(struct log_writer *writer, const struct event *event);
/* Ends the line with a comment, cut to 255 bytes and with spaces for control characters. */
void log_writer_put_commented(struct log_writer *writer, const struct event *event, const char *comment);
/* A line that holds only such a comment. */
void log_writer_put_comment(struct log_writer *writer, const char *comment);
/* A line for each cost that is not zero. */
void log_writer_put_costs(struct log_writer *writer, nanos time, const struct costs *costs);

/* Hands the buffered lines to the kernel. False if any write so far failed. */
bool log_writer_flush(struct log_writer *writer, struct error *error);
