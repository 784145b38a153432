#include "common/stats/recent.h"

struct recent_trips *recent_of(struct recent *recent, uint32_t server)
{
    ARRAY_COVER(recent->by_server, server);
    if (!recent->by_server.items[server])
        recent->by_server.items[server] = NEW(struct recent_trips);
    return recent->by_server.items[server];
}

void recent_clear(struct recent *recent)
{
    for (size_t server = 0; server < recent->by_server.count; server++)
        free(recent->by_server.items[server]);
    free(recent->by_server.items);
    *recent = (struct recent){0};
}

void recent_trips_add(struct recent_trips *trips, nanos round_trip, double weight)
{
    trips->weight += weight;
    trips->weighted_sum += weight * (double)round_trip;
    histogram_add(&trips->times, round_trip);
}

void recent_trips_merge(struct recent_trips *into, const struct recent_trips *from)
{
    into->weight += from->weight;
    into->weighted_sum += from->weighted_sum;
    histogram_merge(&into->times, &from->times);
}
