/* A client state logfile, read for playing back. All times here are the trace's own. */
#pragma once

#include "common/base/memory.h"
#include "common/movement/population.h"

struct trace_sample {
    nanos time;
    struct point position;
};

/* From one creation of a client to its destruction. */
struct trace_visit {
    uint32_t avatar;
    nanos join, leave; /* `leave` may be NEVER */
    nanos last; /* the last instant at which it counts as present: `leave`, unless it rejoins just then */
    struct trace_sample latest;
    ARRAY(struct trace_sample) samples; /* those that bear on the window */
};

struct trace {
    ARRAY(struct trace_visit) visits; /* by join time */
    nanos first, last;
    struct bounds bounds;
    double top_speed; /* between two samples at different times */
    bool has_jumps;   /* a client has two positions at one time */
};

/* Keeps only the samples needed to play [from, to], so none if `from` is later than `to`. */
struct trace *trace_read(const char *path, nanos from, nanos to, struct error *error);
void trace_free(struct trace *trace);

/* Drops the visits outside [from, to], and makes those that began earlier begin at `from`. */
void trace_crop(struct trace *trace, nanos from, nanos to);

struct attendance {
    size_t most;
    nanos busiest; /* the first instant with the most who stay on after it */
    double mean;
};

/* How many clients are present during [from, to]. */
struct attendance trace_attendance(const struct trace *trace, nanos from, nanos to);

void trace_start_path(const struct trace_visit *visit, struct path *path);
struct dve_motion trace_locate(struct path *path, nanos time);
