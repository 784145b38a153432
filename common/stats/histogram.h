/* A mergeable log-linear histogram of durations, within 0.4% of any value. All zero is empty. */
#pragma once

#include <stdbool.h>

#include "common/base/nanos.h"

enum {
    HISTOGRAM_PRECISION_BITS = 7,
    HISTOGRAM_RANGE_BITS = 42, /* 73 minutes; longer times share the last bucket */
    HISTOGRAM_BUCKETS = (HISTOGRAM_RANGE_BITS - HISTOGRAM_PRECISION_BITS + 1) << HISTOGRAM_PRECISION_BITS,
};

struct histogram {
    uint64_t count;   /* of finite samples */
    uint64_t endless; /* samples that never ended, which rank after all others */
    nanos min, max;
    double sum;
    uint64_t buckets[HISTOGRAM_BUCKETS];
};

/* A negative value counts as 0. */
void histogram_add(struct histogram *histogram, nanos value);
void histogram_add_many(struct histogram *histogram, nanos value, uint64_t count);
void histogram_merge(struct histogram *into, const struct histogram *from);
/* By nearest rank, for `share` in [0, 1]. False if there is no sample, or that one is endless. */
bool histogram_percentile(const struct histogram *histogram, double share, nanos *value);

/* The least value that falls in a bucket; `bucket` may be HISTOGRAM_BUCKETS, for the end of the last. */
nanos histogram_bucket_start(unsigned bucket);
