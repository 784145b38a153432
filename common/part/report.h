/* The two JSON documents of a part: where it comes from, and what its daemon had measured at the end. */
#pragma once

#include <jansson.h>

#include "common/part/sample.h"
#include "common/text/json.h"

/* Has "version", "simulated", "host", "cpu" and "cores". The cores are those that the process may use: its
 * "threads", or its "cpu_quota" if it has one that is less. */
json_t *origin_of_this_process(bool simulated);
/* Sets `columns` as columns_match() does. False for a part of a later format. */
bool origin_read(json_t *origin, GArray **columns, struct error *error);

json_t *report_to_json(const struct measures *measures, struct usage usage);
/* `known` is from origin_read(). Fills `final`, which must be zero, and what samples do not hold of
 * `measures`, which the caller clears in any case. */
bool report_from_json(json_t *report, const GArray *known, struct measures *measures, struct sample *final,
                      struct error *error);

/* A whole number, unless a quota makes it a fraction. */
json_t *json_cores(double cores);
