/* A run's summary, of any release, in words for people. The terminal and the report both show these, so they
 * always agree. Each is a new JSON value, in the form that bench/pages/report/page/types.d.ts gives it. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* The verdict, and as its remarks all that went wrong. */
json_t *overview_verdict(const json_t *summary);
/* The few figures that matter most in the run's mode of replication, as tiles. */
json_t *overview_headlines(const json_t *summary);
/* A sentence on what the first of them measures. */
const char *overview_explanation(const json_t *summary);
/* The lesser figures, as pairs of a name and a line. */
json_t *overview_details(const json_t *summary);

enum breakdown {
    BY_SERVER,
    BY_SITE,
    BY_CLASS,
    VIEW_BY_CLASS,
};

/* A table without the columns that hold nothing; if `brief`, only with the main ones. NULL if it has no row.
 */
json_t *overview_table(const json_t *summary, enum breakdown breakdown, bool brief);
