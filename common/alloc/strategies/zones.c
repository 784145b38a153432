#include "common/alloc/strategies/zones.h"

struct zones *zones_new(const struct dve_world *world)
{
    struct zones *zones = NEW(struct zones);
    zones->hysteresis = hysteresis_read(world);
    zones->stale = true;
    return zones;
}

void zones_destroy(void *state)
{
    struct zones *zones = state;
    free(zones->map.items);
    free(zones->servers.items);
    free(zones->clients.items);
    free(zones->queue.items);
    free(zones);
}

void zones_notify(void *state, const struct dve_world *world, enum dve_event event, uint32_t slot)
{
    (void)world;
    struct zones *zones = state;
    zones->stale |= event == DVE_SERVER_JOINED || event == DVE_SERVER_LEFT;
    if (event == DVE_CLIENT_JOINED)
        ARRAY_COVER(zones->clients, slot);
    if (event == DVE_CLIENT_MOVED && !zones->clients.items[slot].queued) {
        zones->clients.items[slot].queued = true;
        ARRAY_PUSH(zones->queue) = slot;
    }
}

static void refresh(struct zones *zones, const struct dve_world *world)
{
    zones->servers.count = 0;
    for (size_t i = 0; i < zones->map.count; i++)
        ARRAY_PUSH(zones->servers) = survey_find_server(world, zones->map.items[i].server_id);
    zones->margin = hysteresis_among(zones->hysteresis, world, zones->map.count);
    zones->stale = false;
}

static double gap(double value, double min, double max)
{
    return value < min ? min - value : value > max ? value - max : 0;
}

static double gap_squared(const struct dve_region *region, struct point point)
{
    const double x = gap(point.x, region->min_x, region->max_x),
                 y = gap(point.y, region->min_y, region->max_y);
    return x * x + y * y;
}

/* The first region that holds the point, else the nearest, among those of `server` or, for DVE_NONE, of any
 * server present. A point on a border belongs to the upper side. DVE_NONE if there is no such region. */
static uint32_t locate(const struct zones *zones, struct point point, uint32_t server)
{
    uint32_t best = DVE_NONE;
    double least = INFINITY;
    for (uint32_t i = 0; i < zones->map.count; i++) {
        if (zones->servers.items[i] == DVE_NONE || (server != DVE_NONE && zones->servers.items[i] != server))
            continue;
        const struct dve_region *region = &zones->map.items[i];
        const double distance = gap_squared(region, point);
        if (distance == 0 && point.x < region->max_x && point.y < region->max_y)
            return i;
        if (distance < least) {
            least = distance;
            best = i;
        }
    }
    return best;
}

static double gap_to(const struct zones *zones, uint32_t zone, struct point point)
{
    return sqrt(gap_squared(&zones->map.items[zone], point));
}

static void place(struct zones *zones, const struct dve_world *world, uint32_t slot)
{
    const struct point point = survey_position(world, slot);
    const uint32_t own = world->clients[slot].server;
    uint32_t *zone = &zones->clients.items[slot].zone;
    if (own != DVE_NONE && *zone < zones->map.count && zones->servers.items[*zone] == own &&
        gap_to(zones, *zone, point) <= zones->margin)
        return;
    const uint32_t nearest = locate(zones, point, DVE_NONE);
    if (nearest == DVE_NONE) {
        world->assign(world, slot, own == DVE_NONE ? survey_roomiest(world) : own);
        return;
    }
    *zone = own == DVE_NONE ? DVE_NONE : locate(zones, point, own);
    if (*zone == DVE_NONE || gap_to(zones, *zone, point) > gap_to(zones, nearest, point) + zones->margin)
        *zone = nearest;
    world->assign(world, slot, zones->servers.items[*zone]);
}

int64_t zones_decide(void *state, const struct dve_world *world, const uint32_t *waiting, size_t count)
{
    struct zones *zones = state;
    if (zones->stale && world->client_count)
        refresh(zones, world);
    for (size_t i = 0; i < count; i++)
        place(zones, world, waiting[i]);
    for (size_t i = 0; i < zones->queue.count; i++) {
        zones->clients.items[zones->queue.items[i]].queued = false;
        if (world->clients[zones->queue.items[i]].present)
            place(zones, world, zones->queue.items[i]);
    }
    zones->queue.count = 0;
    return DVE_NEVER;
}

size_t zones_regions(void *state, const struct dve_world *world, const struct dve_region **regions)
{
    (void)world;
    const struct zones *zones = state;
    *regions = zones->map.items;
    return zones->map.count;
}
