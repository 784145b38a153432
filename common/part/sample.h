/* One daemon's counters at one moment, and their file: a MessagePack map of what changed, for each. */
#pragma once

#include <glib.h>
#include <stdio.h>

#include "common/base/error.h"
#include "common/part/usage.h"
#include "common/stats/measures.h"

enum {
    SAMPLE_COLUMNS = 8 + GAUGE_KINDS + 2 * COUNTER_KINDS,
};

struct sample {
    union {
        struct {
            nanos time;
            struct usage usage; /* zero if simulated */
            uint64_t role, id, run;
            struct window window;
            int64_t gauges[GAUGE_KINDS];
            uint64_t total[COUNTER_KINDS], measured[COUNTER_KINDS];
        };
        uint64_t columns[SAMPLE_COLUMNS];
    };
};

_Static_assert(sizeof(struct sample) == SAMPLE_COLUMNS * sizeof(uint64_t), "every field is one column");

struct sample sample_of(const struct measures *measures, nanos time, struct usage usage);

/* The share of the time between two samples in which the daemon was not waiting for work. Going to sleep and
 * waking up cost CPU time that the daemon's loop takes for waiting, so it is never less than its CPU time. */
static inline double sample_busy_share(const struct sample *from, const struct sample *to)
{
    const nanos busy = (nanos)(to->total[COUNT_BUSY_TIME] - from->total[COUNT_BUSY_TIME]);
    return (double)nanos_max(busy, to->usage.cpu - from->usage.cpu) / (double)(to->time - from->time);
}

/* `previous` begins as all zero, and becomes `sample`. A failure shows in ferror(). */
void sample_write(FILE *file, struct sample *previous, const struct sample *sample);

struct sample_reader;

/* `columns` is from columns_match(), and must outlive the reader. */
struct sample_reader *sample_reader_open(const char *part_folder, const GArray *columns, struct error *error);
/* Valid until the next call. NULL at the end, which may be a sample that was cut off. */
const struct sample *sample_reader_next(struct sample_reader *reader);
/* False if reading ended at something other than a sample. */
bool sample_reader_close(struct sample_reader *reader, struct error *error);
