/* From the daemons' parts to the run folder. docs/measurements.md defines every file and key. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "common/base/error.h"
#include "common/scenario/scenario.h"

/* Each list ends with NULL, or is NULL. */
struct results_request {
    const char *const *parts; /* folders, in any order; one that cannot be read makes the run invalid */
    const char *out;          /* a folder that exists; the parts may lie within it, and are left alone */
    /* As the user gave it, with paths that open from here and without the actions taken during the run.
     * NULL for the one in the main server's part. */
    const struct scenario *scenario;
    const char *const *problems; /* the caller's own reasons why the run is invalid */
    const char *const *notes;    /* remarks that leave it valid */
    bool interrupted;
    bool quiet; /* no progress line */
};

/* Writes the run folder but for report.html, with summary.json last, and returns that summary. An invalid run
 * still has one. NULL if there is no scenario, the parts are not of one run, or a file cannot be written. */
json_t *results_write(const struct results_request *request, struct error *error);

/* For parts that a user named: refuses any that cannot be read, as well as what results_write() refuses.
 * Returns the scenario in the main server's part. */
struct scenario *results_check_parts(const char *const *parts, struct error *error);

/* A document with the keys that this scenario's summary will have, against which to check paths. */
json_t *results_outline(const struct scenario *scenario, bool has_driver);

bool results_have_snapshots(const json_t *summary);
/* False for a figure of the run, a server or a class that only the other mode of replication has. */
bool results_have_figure(const json_t *summary, const char *path);

/* STATUS_INTERRUPTED, STATUS_FAILED for an invalid run, or else STATUS_DONE. */
enum status results_status(const json_t *summary);

enum overall {
    OVERALL_SUM,
    OVERALL_MEAN,
    OVERALL_MOST,
    OVERALL_OWN, /* the summary has it under the same path */
};

/* One of the servers' figures, for all of them together; NAN if none has it. */
double results_overall(const json_t *summary, const char *path, enum overall overall);

/* The summary for people, within 100 columns. */
void results_print(const json_t *summary, FILE *out);
