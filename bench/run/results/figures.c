#include "bench/run/results/figures.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>

#include "common/base/memory.h"
#include "common/text/numbers.h"
#include "common/text/save.h"

json_t *figure_json(double value)
{
    return isfinite(value) ? json_real(round(value * 1e6) / 1e6) : json_null();
}

json_t *count_json(double value)
{
    return isfinite(value) ? json_integer(llround(value)) : json_null();
}

json_t *timing_json(const struct histogram *histogram)
{
    static const struct {
        const char *name;
        double share;
    } RANKS[] = {{"min", 0},    {"p50", 0.5},    {"p90", 0.9}, {"p95", 0.95},
                 {"p99", 0.99}, {"p999", 0.999}, {"max", 1}};
    const bool has_mean = histogram->count && !histogram->endless;
    json_t *timing = json_pack("{so}", "mean",
                               figure_json(has_mean ? histogram->sum / (double)histogram->count / 1e6 : NAN));
    for (size_t i = 0; i < COUNT_OF(RANKS); i++) {
        nanos value = 0;
        const bool known = histogram_percentile(histogram, RANKS[i].share, &value);
        json_object_set_new(timing, RANKS[i].name, figure_json(known ? nanos_to_ms(value) : NAN));
    }
    json_object_set_new(timing, "samples", count_json((double)(histogram->count + histogram->endless)));
    return timing;
}

static json_t *round_trip_json(const struct round_trips *trips)
{
    json_t *timing = timing_json(&trips->asr);
    json_object_set_new(
        timing, "mean",
        figure_json(trips->mean.avatars ? trips->mean.sum / (double)trips->mean.avatars / 1e6 : NAN));
    return timing;
}

void round_trips_add_json(json_t *object, const struct round_trips *trips, bool has_snapshots)
{
    static const struct round_trips NONE;
    const struct round_trips *acks = has_snapshots ? &NONE : trips;
    json_t *last_ack = timing_json(&acks->last_ack);
    json_object_set_new(last_ack, "never", count_json((double)acks->last_ack.endless));
    json_object_set_new(object, "asr_ms", round_trip_json(acks));
    json_object_set_new(object, "last_ack_ms", last_ack);
    json_object_set_new(object, "response_ms", round_trip_json(has_snapshots ? trips : &NONE));
}

bool histogram_write_csv(const char *folder, const char *name, const struct histogram *histogram,
                         struct error *error)
{
    g_autoptr(GString) text = g_string_new("from_ms,to_ms,moves,cumulative_share\n");
    uint64_t so_far = 0;
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        if (!histogram->buckets[bucket])
            continue;
        so_far += histogram->buckets[bucket];
        g_string_append_printf(
            text, "%s,%s,%" PRIu64 ",%s\n", number_text(nanos_to_ms(histogram_bucket_start(bucket))).text,
            number_text(nanos_to_ms(histogram_bucket_start(bucket + 1))).text, histogram->buckets[bucket],
            number_text((double)so_far / (double)(histogram->count + histogram->endless)).text);
    }
    return text_save(folder, name, text->str, error);
}
