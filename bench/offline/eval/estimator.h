/* Client estimation: where a client was when it made the updates that downsampling left out. A new estimator
 * is a file and a row in estimator.c. */
#pragma once

#include "bench/offline/eval/source.h"

struct estimator {
    const char *name;
    /* The position `step` of `steps` equal parts of the time from one logged position to the next. */
    struct point (*position)(struct point from, struct point to, uint64_t step, uint64_t steps);
};

extern const struct estimator ESTIMATOR_LINEAR;

/* "none" gives NULL. */
bool estimator_find(const char *name, const struct estimator **estimator, struct error *error);

/* The events of `logged`, which must outlive the result, with MISSING turned back into updates. It first
 * reads the whole log, into a temporary file: that way it can look ahead with memory that follows the
 * clients. */
struct event_source *source_estimated(struct event_source *logged, const struct estimator *estimator,
                                      struct watch watch, struct error *error);
