/* What a daemon of a watched run says of itself once a second: its sample, as much of its final report as the
 * verdict needs, and the round trips since it last spoke. It is never saved, so only its own release reads
 * it.
 */
#pragma once

#include "common/part/reader.h"
#include "common/stats/recent.h"

#define STATUS_INTERVAL SECOND

/* Empties `recent`. */
json_t *status_take(const struct measures *measures, struct recent *recent, nanos time, struct usage usage);

/* The part as it would be if the daemon had ended just then, though it has no files, and of its round trips
 * only counts and sums. NULL if this is not a status. Release with saved_part_free(). */
struct saved_part *status_part(json_t *status);
/* Adds the round trips of a status to `into`. */
void status_add_recent(json_t *status, struct recent *into);
