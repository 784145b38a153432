/* The logfile being made. It has a temporary name until it is whole. */
#pragma once

#include "bench/offline/import/recording.h"
#include "common/log/writer.h"

struct output {
    const char *path;
    const struct recording *trace;
    struct log_writer *writer;
    struct progress *progress;
    uint32_t unchecked; /* events since the last look for a write error */
};

/* Tells before any work is done whether `path` exists or cannot be made. */
bool output_check(const char *path, struct error *error);
/* One output at a time. Close it on failure too. */
bool output_open(struct output *output, const char *path, const struct recording *trace, struct error *error);
/* Gives the file its name, unless a write failed or the name was taken meanwhile. */
bool output_commit(struct output *output, struct error *error);
/* Removes what was not committed. */
void output_close(struct output *output);

void output_put(struct output *output, enum event_type type, nanos time, uint32_t client,
                struct point position);
/* Shows progress. False once a write has failed, which output_commit() then reports. */
bool output_continues(struct output *output, nanos time);
