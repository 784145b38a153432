#include "common/stats/histogram.h"

#include <math.h>

enum {
    STEPS = 1 << HISTOGRAM_PRECISION_BITS, /* buckets in each doubling */
};

static unsigned bucket_of(nanos value)
{
    if (value >> HISTOGRAM_RANGE_BITS)
        return HISTOGRAM_BUCKETS - 1;
    const unsigned top_bit = 63 - (unsigned)__builtin_clzll((uint64_t)value | STEPS);
    const unsigned shift = top_bit - HISTOGRAM_PRECISION_BITS;
    return shift * STEPS + (unsigned)(value >> shift);
}

nanos histogram_bucket_start(unsigned bucket)
{
    return bucket < STEPS ? bucket : (nanos)(STEPS + bucket % STEPS) << (bucket / STEPS - 1);
}

void histogram_add(struct histogram *histogram, nanos value)
{
    histogram_add_many(histogram, value, 1);
}

void histogram_add_many(struct histogram *histogram, nanos value, uint64_t count)
{
    value = nanos_max(value, 0);
    histogram->min = histogram->count ? nanos_min(histogram->min, value) : value;
    histogram->max = nanos_max(histogram->max, value);
    histogram->count += count;
    histogram->sum += (double)value * (double)count;
    histogram->buckets[bucket_of(value)] += count;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    into->endless += from->endless;
    if (!from->count)
        return;
    into->min = into->count ? nanos_min(into->min, from->min) : from->min;
    into->max = nanos_max(into->max, from->max);
    into->count += from->count;
    into->sum += from->sum;
    for (unsigned bucket = bucket_of(from->min); bucket <= bucket_of(from->max); bucket++)
        into->buckets[bucket] += from->buckets[bucket];
}

static nanos value_at_rank(const struct histogram *histogram, uint64_t rank)
{
    if (rank <= 1)
        return histogram->min;
    if (rank == histogram->count)
        return histogram->max;
    unsigned bucket = 0;
    for (uint64_t seen = histogram->buckets[0]; seen < rank && bucket < HISTOGRAM_BUCKETS - 1;)
        seen += histogram->buckets[++bucket];
    const nanos middle = (histogram_bucket_start(bucket) + histogram_bucket_start(bucket + 1)) / 2;
    return nanos_max(histogram->min, nanos_min(middle, histogram->max));
}

bool histogram_percentile(const struct histogram *histogram, double share, nanos *value)
{
    /* In binary, 0.07 x 100 is a little over 7. */
    const double exact = share * (double)(histogram->count + histogram->endless) * (1 - 1e-15);
    const uint64_t rank = (uint64_t)ceil(exact);
    if (!histogram->count || rank > histogram->count)
        return false;
    *value = value_at_rank(histogram, rank);
    return true;
}
