#include "bench/run/results/set_aside.h"

#include <inttypes.h>

#define MANY 0.1    /* of the round trips */
#define WEIGHTY 1.2 /* times the mean of the others */

/* What putting them back multiplies the mean round trip by. */
static double weight_of(const struct histogram *aside, uint64_t kept, double kept_time)
{
    return (kept_time + aside->sum) / (double)(kept + aside->count) / (kept_time / (double)kept);
}

void set_aside_judge(struct collection *collection)
{
    const struct histogram *aside = &collection->merged->timings[TIMING_SET_ASIDE];
    if (!aside->count)
        return;
    uint64_t kept = 0;
    double kept_time = 0;
    for (size_t i = 0; i < collection->merged->round_trips.count; i++) {
        const struct round_trips *trips = collection->merged->round_trips.items[i];
        /* Those set aside are timed to their last ACK, so these must be too. */
        const struct histogram *times = trips->last_ack.count ? &trips->last_ack : &trips->asr;
        kept += trips->asr.count;
        if (times->count)
            kept_time += times->sum / (double)times->count * (double)trips->asr.count;
    }
    const uint64_t answered = kept + aside->count;
    /* Where stalls are many, those too short to notice shape the rest. A stalled process also holds up its
     * ACKs for the moves of another, which cannot know. */
    const bool reached_the_rest =
        (double)aside->count > MANY * (double)answered || collection_count(collection, ROLE_BOTS) > 1;
    if (reached_the_rest && (kept_time == 0 || weight_of(aside, kept, kept_time) > WEIGHTY))
        collection_add_problem(collection, PROBLEM_BOTS,
                               "the bots were late: their own stalls shaped %" PRIu64 " of %" PRIu64
                               " round trips, of up to %.1f ms; give them more cores or less load",
                               aside->count, answered, nanos_to_ms(aside->max));
    else
        remark(collection->notes,
               "the bots' own stalls shaped %" PRIu64 " of %" PRIu64
               " round trips, of up to %.1f ms, which the latencies leave out",
               aside->count, answered, nanos_to_ms(aside->max));
}

void set_aside_put_back(const struct collection *collection, struct round_trips *trips)
{
    const struct histogram *aside = &collection->merged->timings[TIMING_SET_ASIDE];
    if (aside->count && trips->asr.sum > 0)
        trips->mean.sum *= weight_of(aside, trips->asr.count, trips->asr.sum);
    histogram_merge(&trips->asr, aside);
    histogram_merge(&trips->last_ack, aside);
}
