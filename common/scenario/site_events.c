#include "common/scenario/site_events.h"

#include "common/scenario/classes.h"
#include "common/scenario/sites.h"

_Static_assert((int)SITE_LIMIT <= (int)LOG_SITE_LIMIT, "a logfile can name every site");

struct listing {
    const struct site_table *table;
    GArray *events;
};

static bool list_latency(void *context, uint32_t from, uint32_t to)
{
    const struct listing *listing = context;
    const struct event event = {
        .type = EVENT_NETWORK,
        .network = {NETWORK_LATENCY, to, from, site_table_one_way(listing->table, from, to)}};
    g_array_append_val(listing->events, event);
    return true;
}

GArray *site_events_of_servers(const struct scenario *scenario)
{
    GArray *events = g_array_new(FALSE, FALSE, sizeof(struct event));
    struct event event = {.type = EVENT_NETWORK, .network = {NETWORK_PRICE, .price = DEFAULT_PATH_PRICE}};
    g_array_append_val(events, event);
    sites_visit_pairs(scenario, list_latency, &(struct listing){scenario_site_table(scenario), events});
    for (uint32_t server = 0; server < scenario_servers_planned(scenario); server++) {
        event = site_event_of_server(scenario, 0, server);
        g_array_append_val(events, event);
    }
    return events;
}

struct event site_event_of_server(const struct scenario *scenario, nanos time, uint32_t server)
{
    return (struct event){
        time, EVENT_NETWORK,
        .network = {NETWORK_SERVER_SITE, server_site(scenario, server), server, scenario->server_delay}};
}

struct event site_event_of_client(const struct scenario *scenario, nanos time, uint32_t client,
                                  uint32_t place)
{
    return (struct event){time, EVENT_NETWORK,
                          .network = {NETWORK_CLIENT_SITE, avatar_site(scenario, place), client,
                                      avatar_traits(scenario, place).delay}};
}
