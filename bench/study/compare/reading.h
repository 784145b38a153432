/* Finds things in a comparison's summary of any release. */
#pragma once

#include "bench/support/output/fields.h"

/* What the summary's "wins" are, wherever they are shown. */
#define WINS_CAPTION \
    "These differences decide the win. Each is taken within pairs of runs, which share their seed, so it " \
    "can be\n" \
    "sure even where the means' own intervals overlap."

/* Whether it has several series, which were compared at each point of its axis. */
static inline bool summary_meets_at_points(const json_t *summary)
{
    return json_array_size(field_at(summary, "axis.series")) > 1;
}

/* `point` is one of axis.points. */
static inline const json_t *summary_variant_at(const json_t *summary, const json_t *point, size_t series)
{
    const json_t *index = json_array_get(field_at(point, "variants"), series);
    return json_array_get(field_at(summary, "variants"), (size_t)json_integer_value(index));
}

static inline const char *summary_series_name(const json_t *summary, size_t series)
{
    return json_string_value(json_array_get(field_at(summary, "axis.series"), series)) ?: "";
}

static inline const json_t *variant_measure(const json_t *variant, size_t metric)
{
    return json_array_get(field_at(variant, "metrics"), metric);
}

static inline bool summary_has_mean(const json_t *summary, size_t metric)
{
    for_each_item (variant, field_at(summary, "variants"))
        if (json_is_number(field_at(variant_measure(variant, metric), "mean")))
            return true;
    return false;
}
