#include "common/scenario/network.h"

#include <assert.h>

#include "common/scenario/classes.h"
#include "common/scenario/sites.h"

enum {
    LEAST_RATE = 8000,
};

static uint32_t site_of(const struct scenario *scenario, struct path_end place)
{
    assert(scenario->site_plan);
    return place.is_server ? server_site(scenario, place.id) : avatar_site(scenario, place.id);
}

struct net_path network_path(const struct scenario *scenario, struct path_end from, struct path_end to)
{
    assert(from.is_server || to.is_server);
    struct net_path path = {scenario->server_delay};
    if (!from.is_server || !to.is_server) {
        const struct traits own = avatar_traits(scenario, from.is_server ? to.id : from.id);
        path = (struct net_path){own.delay, own.jitter, own.loss, own.loss_burst, own.bandwidth};
    }
    if (scenario->sites)
        path.delay +=
            site_table_one_way(scenario_site_table(scenario), site_of(scenario, from), site_of(scenario, to));
    return path;
}

struct net_path network_usual_path(const struct scenario *scenario)
{
    return (struct net_path){scenario->delay, scenario->jitter, scenario->loss};
}

struct worst_case network_worst_case(const struct scenario *scenario)
{
    struct worst_case worst = {.server = scenario->server_delay + scenario->site_reach.servers};
    for (uint32_t i = 0; i <= scenario->class_count; i++) {
        if (i < scenario->class_count && class_share(scenario, i) <= 0)
            continue;
        const struct traits traits = class_traits(scenario, i);
        worst.client = nanos_max(worst.client, traits.delay + traits.jitter);
        worst.jitter = nanos_max(worst.jitter, traits.jitter);
        worst.loss = fmax(worst.loss, traits.loss);
        worst.client_queue = nanos_max(worst.client_queue, queue_time(traits.bandwidth));
    }
    worst.client += scenario->site_reach.clients;
    worst.client_queue += queue_time(scenario->server_bandwidth);
    /* A card counts as congested at twice its queue, and a pass may add to that before the server sees it. */
    worst.server_queue = 3 * queue_time(scenario->server_bandwidth);
    return worst;
}

bool network_has_own_links(const struct scenario *scenario)
{
    bool found = scenario->bandwidth || scenario->delay_spread;
    for (uint32_t i = 0; i < scenario->class_count; i++)
        found |= scenario->classes[i].values->bandwidth || scenario->classes[i].values->delay_spread;
    return found;
}

static bool check_rate(const char *name, uint64_t rate, struct error *error)
{
    return !rate || rate >= LEAST_RATE ||
           error_input(error, "%s must be at least 8kbit, or one packet would take seconds", name);
}

static bool check_link(const struct traits *link, struct error *error)
{
    /* At least one packet gets through between two bursts. */
    if (link->loss_burst > 0 && link->loss < 1 && link->loss > link->loss_burst / (link->loss_burst + 1))
        return error_input(error, "a loss of %g%% needs a loss-burst of at least %g", 100 * link->loss,
                           link->loss / (1 - link->loss));
    return check_rate("bandwidth", link->bandwidth, error);
}

bool network_check(const struct scenario *scenario, struct error *error)
{
    for (uint32_t i = scenario->class_count + 1; i--;) {
        const struct traits link = class_traits(scenario, i);
        if (!check_link(&link, error))
            return i < scenario->class_count && error_context(error, "class %s", class_name(scenario, i));
    }
    if (scenario->bots_per_socket > 1 && network_has_own_links(scenario))
        return error_input(error, "avatars cannot share a socket where each has a link of its own, as with a "
                                  "bandwidth or a range of delays; leave out bots-per-socket");
    return check_rate("server-bandwidth", scenario->server_bandwidth, error);
}

nanos scenario_patience(const struct scenario *scenario)
{
    const struct worst_case worst = network_worst_case(scenario);
    return LEAST_PATIENCE + 4 * (worst.client + worst.client_queue) +
           2 * (worst.server + worst.server_queue) +
           (scenario->replication == REPLICATION_SNAPSHOT ? 2 * scenario->snapshot_period
                                                          : nanos_max(scenario->hold, 0));
}
