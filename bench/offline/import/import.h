/* Turns an outside movement trace into a client state logfile. docs/import.md gives the rules. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "common/base/error.h"
#include "common/base/nanos.h"
#include "common/base/point.h"

/* Zero or NULL stands for an option that was not given. */
struct import_options {
    char *const *inputs; /* ends with NULL */
    const char *output;
    const char *format;
    const char *columns;     /* "time=1,id=player" */
    const char *decimal;     /* "point" or "comma" */
    const char *date_order;  /* "dmy", "mdy" or "ymd" */
    const char *coordinates; /* "degrees" or "plane" */
    const char *origin;      /* "LAT,LON" */
    char **where;            /* each "COLUMN=VALUE"; ends with NULL */
    char **merge;            /* map columns whose values share one plane; ends with NULL */
    nanos time_unit, gap, sample_period;
};

struct import_summary {
    const char *format;
    uint64_t clients, samples, rejoins, peak_clients;
    uint64_t skipped;    /* samples with no position, id or time, and a cut-off last line */
    uint64_t filtered;   /* rows that --where left out */
    uint64_t duplicates; /* rows that repeat a sample */
    nanos start, end;
    struct bounds bounds;
    bool has_origin;
    struct point origin;   /* latitude and longitude of (0, 0) */
    GPtrArray *understood; /* how the file was read: a label, then its text, and so on */
    GPtrArray *warnings;
};

/* The output appears whole or not at all, and never replaces a file. Free the summary on failure too. */
bool import_trace(const struct import_options *options, struct import_summary *summary, struct error *error);
void import_summary_free(struct import_summary *summary);

/* For signal handlers: removes the unfinished output of an import that is under way. */
void import_abandon(void);
