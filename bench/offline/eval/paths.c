#include "bench/offline/eval/paths.h"

#include <inttypes.h>

static void clear_locations(struct locations *locations)
{
    slots_clear(&locations->ids);
    free(locations->logged.items);
    free(locations->present.items);
}

void paths_clear(struct network_map *map)
{
    for (uint32_t site = 0; map->latencies && site < LOG_SITE_LIMIT; site++)
        free(map->latencies[site]);
    free(map->latencies);
    clear_locations(&map->clients);
    clear_locations(&map->servers);
}

void paths_locate(struct locations *locations, uint64_t id, uint32_t slot)
{
    if (!locations->logged.count)
        return;
    const uint32_t logged = slots_find(&locations->ids, id);
    ARRAY_COVER(locations->present, slot);
    locations->present.items[slot] =
        logged == NO_SLOT ? (struct location){0} : locations->logged.items[logged];
}

static void take_location(struct locations *locations, const struct slots *in_arena,
                          const struct event *event)
{
    const uint64_t id = event->network.subject;
    uint32_t logged = slots_find(&locations->ids, id);
    if (logged == NO_SLOT)
        logged = slots_take(&locations->ids, id);
    ARRAY_COVER(locations->logged, logged);
    locations->logged.items[logged] = (struct location){true, event->network.site, event->network.delay};
    if (slots_find(in_arena, id) != NO_SLOT)
        paths_locate(locations, id, slots_find(in_arena, id));
}

static void take_latency(struct network_map *map, const struct event *event)
{
    nanos **row = &map->latencies[event->network.subject];
    if (!*row)
        *row = memory_new(LOG_SITE_LIMIT, sizeof **row);
    (*row)[event->network.site] = event->network.delay + 1;
}

void paths_take(struct network_map *map, const struct arena *arena, const struct event *event)
{
    if (!map->latencies)
        map->latencies = memory_new(LOG_SITE_LIMIT, sizeof *map->latencies);
    if (event->network.fact == NETWORK_PRICE)
        map->price = event->network.price;
    else if (event->network.fact == NETWORK_LATENCY)
        take_latency(map, event);
    else if (event->network.fact == NETWORK_SERVER_SITE)
        take_location(&map->servers, &arena->server_slots, event);
    else
        take_location(&map->clients, &arena->client_slots, event);
}

static uint32_t logged_site(const struct locations *locations, uint64_t id)
{
    const uint32_t logged = slots_find(&locations->ids, id);
    return logged == NO_SLOT ? DVE_NONE : locations->logged.items[logged].site;
}

static uint32_t site_of_client(const void *map, uint64_t client)
{
    return logged_site(&((const struct network_map *)map)->clients, client);
}

static uint32_t site_of_server(const void *map, uint64_t server)
{
    return logged_site(&((const struct network_map *)map)->servers, server);
}

static double latency_between(const void *map, uint32_t from, uint32_t to)
{
    nanos *const *rows = ((const struct network_map *)map)->latencies;
    if (rows && from < LOG_SITE_LIMIT && to < LOG_SITE_LIMIT && rows[from] && rows[from][to])
        return nanos_to_seconds(rows[from][to] - 1);
    return from == to ? 0 : INFINITY;
}

struct site_source paths_site_source(const struct network_map *map)
{
    return (struct site_source){site_of_client, site_of_server, latency_between, map};
}

static nanos latency(struct network_map *map, uint32_t from, uint32_t to)
{
    if (map->latencies[from] && map->latencies[from][to])
        return map->latencies[from][to] - 1;
    if (from != to && !map->has_gap)
        map->has_gap = !error_input(&map->gap, "the log has no latency from n%u to n%u", from, to);
    return 0;
}

static struct location location_at(struct network_map *map, const struct arena *arena, bool is_server,
                                   uint32_t slot)
{
    const struct locations *locations = is_server ? &map->servers : &map->clients;
    if (slot < locations->present.count && locations->present.items[slot].is_known)
        return locations->present.items[slot];
    if (!map->has_gap)
        map->has_gap =
            !error_input(&map->gap, "the log has sites, but none for %c%" PRIu64, is_server ? 's' : 'c',
                         is_server ? arena->servers.items[slot].id : arena->clients.items[slot].id);
    return (struct location){0};
}

void paths_charge(struct network_map *map, const struct arena *arena, size_t placement, uint32_t mover,
                  struct found neighbours, uint64_t weight, struct path_times *times)
{
    if (!map->latencies || !neighbours.count)
        return;
    if (!times->times)
        times->times = NEW(struct histogram);
    const uint32_t *server_of = arena->placements[placement].server_of.items;
    const struct location from = location_at(map, arena, false, mover);
    const struct location first = location_at(map, arena, true, server_of[mover]);
    const nanos up = from.delay + latency(map, from.site, first.site);
    for (size_t i = 0; i < neighbours.count; i++) {
        const uint32_t neighbour = neighbours.slots[i];
        const struct location to = location_at(map, arena, false, neighbour);
        const struct location last = location_at(map, arena, true, server_of[neighbour]);
        nanos time = up + latency(map, last.site, to.site) + to.delay;
        if (server_of[neighbour] != server_of[mover])
            time += first.delay + latency(map, first.site, last.site);
        histogram_add_many(times->times, time, weight);
        times->unpriced += (__uint128_t)weight * (uint64_t)time;
    }
}

double paths_cost(const struct network_map *map, const struct path_times *times)
{
    return times->cost + map->price * ((double)times->unpriced / (double)SECOND);
}
