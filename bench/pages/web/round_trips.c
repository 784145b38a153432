#include "bench/pages/web/round_trips.h"

#include <math.h>

#include "bench/support/output/fields.h"
#include "common/part/status.h"

void current_trips_add(struct current_trips *current, json_t *status)
{
    g_queue_push_tail(&current->statuses, json_incref(status));
}

static struct round_trip round_trip_of(const struct recent_trips *trips)
{
    nanos p99 = 0;
    if (!trips || !histogram_percentile(&trips->times, 0.99, &p99))
        return (struct round_trip){NAN, NAN};
    return (struct round_trip){trips->weighted_sum / trips->weight / MILLISECOND, nanos_to_ms(p99)};
}

void current_trips_update(struct current_trips *current, nanos now)
{
    /* A status comes just after a whole second, and holds the second before it. */
    const nanos oldest = now / SECOND * SECOND - CURRENT_SPAN + STATUS_INTERVAL;
    while (current->statuses.length && field_integer(g_queue_peek_head(&current->statuses), "time") < oldest)
        json_decref(g_queue_pop_head(&current->statuses));
    struct recent recent = {0};
    for (const GList *link = current->statuses.head; link; link = link->next)
        status_add_recent(link->data, &recent);

    g_autofree struct recent_trips *all = g_new0(struct recent_trips, 1);
    for (size_t id = 0; id < SERVER_LIMIT; id++) {
        const struct recent_trips *trips = id < recent.by_server.count ? recent.by_server.items[id] : NULL;
        current->by_server[id] = round_trip_of(trips);
        if (trips)
            recent_trips_merge(all, trips);
    }
    current->overall = round_trip_of(all);
    recent_clear(&recent);
}

void current_trips_clear(struct current_trips *current)
{
    while (current->statuses.length)
        json_decref(g_queue_pop_head(&current->statuses));
}
