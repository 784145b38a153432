/* A log copied to a temporary file, where each client's line is joined by that client's next update. */
#pragma once

#include "bench/offline/eval/source.h"

struct next_update {
    nanos time;
    struct point position;
    uint32_t missing; /* 0 also if there is no next update */
};

struct spooled_event {
    struct logged_event logged;
    struct next_update next;
};

struct spool;

/* Reads all of `source`, which must outlive the spool. */
struct spool *spool_fill(struct event_source *source, struct watch watch, struct error *error);
void spool_free(struct spool *spool);

/* The earliest event not yet dropped; NULL at the end. Valid until the next call. */
bool spool_peek(struct spool *spool, const struct spooled_event **event, struct error *error);
void spool_drop(struct spool *spool);

/* What the source gave as its last instant. */
nanos spool_end_time(const struct spool *spool);
/* From 0 to 1, the filling included. */
double spool_progress(const struct spool *spool);
