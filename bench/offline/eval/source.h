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

/* Merges logfiles, and folders that hold them. A named file takes the place of a folder's of the same kind.
 * `kinds` has bit 1 << LOGFILE_* set for each kind that is needed; the events of other kinds are dropped. */
struct event_source *source_from_paths(const char *const *paths, size_t count, unsigned kinds,
                                       struct error *error);

/* Takes NULL. */
void source_close(struct event_source *source);

/* Whoever wants to hear how far the work has come; `progress` may be NULL. */
struct watch {
    bool (*progress)(void *context, double done);
    void *context;
};

/* Fails with STATUS_INTERRUPTED if the watcher says to stop. */
bool watch_report(struct watch watch, double done, struct error *error);
