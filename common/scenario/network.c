#include "common/scenario/network.h"

#include <assert.h>

#include "common/scenario/classes.h"

struct net_path network_path(const struct scenario *scenario, struct place from, struct place to)
{
    assert(from.is_server || to.is_server);
    return from.is_server && to.is_server ? (struct net_path){scenario->server_delay}
                                          : network_usual_path(scenario);
}

struct net_path network_usual_path(const struct scenario *scenario)
{
    return (struct net_path){scenario->delay, scenario->jitter, scenario->loss};
}

struct worst_case network_worst_case(const struct scenario *scenario)
{
    struct worst_case worst = {.server = scenario->server_delay};
    for (uint32_t i = 0; i <= scenario->class_count; i++) {
        if (i < scenario->class_count && class_share(scenario, i) <= 0)
            continue;
        const struct traits traits = class_traits(scenario, i);
        worst.client = nanos_max(worst.client, traits.delay + traits.jitter);
        worst.jitter = nanos_max(worst.jitter, traits.jitter);
        worst.loss = fmax(worst.loss, traits.loss);
    }
    return worst;
}

nanos scenario_patience(const struct scenario *scenario)
{
    const struct worst_case worst = network_worst_case(scenario);
    return LEAST_PATIENCE + 4 * worst.client + 2 * worst.server +
           (scenario->replication == REPLICATION_SNAPSHOT ? 2 * scenario->snapshot_period
                                                          : nanos_max(scenario->hold, 0));
}
