#include "bench/run/results/classes.h"

#include <math.h>

#include "bench/run/results/figures.h"
#include "common/scenario/classes.h"

#include "bench/run/results/traffic.h"

json_t *joins_json(const struct histogram *joins)
{
    json_t *timing = timing_json(joins);
    json_object_set_new(timing, "never", count_json((double)joins->endless));
    return timing;
}

/* Classes are only in the final reports. */
static bool all_bots_reported(const struct collection *collection)
{
    for (size_t i = 0; i < collection->parts.count; i++)
        if (collection->parts.items[i]->final.role == ROLE_BOTS && !collection->parts.items[i]->reported)
            return false;
    return collection->started && !collection_lacks_bots(collection);
}

static json_t *class_json(const struct collection *collection, uint32_t index)
{
    const struct scenario *scenario = collection->scenario;
    const struct class_measures *measures = measures_class(collection->merged, index);
    const bool has_snapshots = scenario->replication == REPLICATION_SNAPSHOT;
    const uint64_t *counts = measures->counters.measured;
    const double known = all_bots_reported(collection) ? 1 : NAN;
    json_t *class =
        json_pack("{ss sf sb so s{so so so so} so so}", "name", class_name(scenario, index), "share",
                  class_share(scenario, index), "sees", class_traits(scenario, index).sees, "avatars",
                  count_json(known * (double)measures->avatars), "moves", "planned",
                  count_json(known * (double)counts[COUNT_MOVES_PLANNED]), "sent",
                  count_json(known * (double)counts[COUNT_MOVES_SENT]), "complete",
                  count_json(known * (double)counts[COUNT_MOVES_COMPLETE]), "alone",
                  count_json(known * (double)counts[COUNT_MOVES_ALONE]), "deliveries",
                  count_json(has_snapshots ? NAN : known * (double)counts[COUNT_DELIVERIES]), "join_ms",
                  joins_json(&measures->joins));
    round_trips_add_json(class, &measures->trips, has_snapshots);
    json_object_set_new(json_object_get(class, has_snapshots ? "response_ms" : "asr_ms"), "unanswered",
                        count_json(known * (double)counts[COUNT_MOVES_UNANSWERED]));
    json_object_set_new(class, "per_client", per_client_json(collection, &measures->traffic));
    return class;
}

json_t *classes_json(const struct collection *collection)
{
    const struct scenario *scenario = collection->scenario;
    json_t *list = json_array();
    for (uint32_t i = 0; i < scenario->class_count; i++)
        json_array_append_new(list, class_json(collection, i));
    /* Shares such as three times 33.33% leave a little, but no avatar. */
    const double left = class_share(scenario, scenario->class_count) * scenario->avatars;
    if (scenario->class_count &&
        (left >= 1 || measures_class(collection->merged, scenario->class_count)->avatars))
        json_array_append_new(list, class_json(collection, scenario->class_count));
    return list;
}
