/* Numbers as the run folder gives them. */
#pragma once

#include <jansson.h>

#include "common/base/error.h"
#include "common/stats/measures.h"

/* To six decimals, which for milliseconds is the clock's own step; null for NAN or infinity. */
json_t *figure_json(double value);
/* The same, as an integer. */
json_t *count_json(double value);

/* Mean, least, percentiles and most, in milliseconds; each is null if no sample, or an endless one, decides
 * it.
 */
json_t *timing_json(const struct histogram *histogram);
/* A move's round trip is its `asr_ms` and `last_ack_ms` under forwarding, and its `response_ms` under
 * snapshots. Sets all three. */
void round_trips_add_json(json_t *object, const struct round_trips *trips, bool has_snapshots);

/* One row for each bucket that is not empty. */
bool histogram_write_csv(const char *folder, const char *name, const struct histogram *histogram,
                         struct error *error);
