/* Events in time order, for the evaluator to pull. */
#pragma once

#include "common/log/reader.h"

struct logged_event {
    struct event event;
    struct origin origin;
};

struct event_source {
    /* At READ_END, `next->event.time` is the log's last instant, or INT64_MIN if it has none. */
    enum read_status (*next)(struct event_source *source, struct logged_event *next, struct error *error);
    /* From 0 to 1. */
    double (*progress)(const struct event_source *source);
    void (*close)(struct event_source *source);
};

/* The events must outlive the source. */
struct event_source *source_from_memory(const struct event *events, size_t count);

/* Merges logfiles. `kinds` has bit 1 << LOGFILE_* set for each kind of event that is wanted: other events are
 * dropped, and the lack of a wanted kind of logfile is an error. */
struct event_source *source_from_files(const char *const *paths, size_t count, unsigned kinds,
                                       struct error *error);

/* Takes NULL. */
void source_close(struct event_source *source);
