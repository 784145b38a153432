#include "common/alloc/strategies/centres.h"

#include "common/alloc/strategies/hysteresis.h"
#include "common/base/idmap.h"
#include "common/world/grid.h"

enum {
    MOST_SCANNED = 128, /* up to here, reading every centre beats an index */
};

struct search {
    struct point point;
    uint32_t own, allowance, best;
    double distance_squared;
};

void centres_clear(struct centres *centres)
{
    free(centres->by_server.items);
    grid_free(centres->grid);
    *centres = (struct centres){0};
}

void centres_put(struct centres *centres, uint32_t server, struct point position)
{
    ARRAY_COVER(centres->by_server, server);
    centres->placed += !centres->by_server.items[server].placed;
    centres->by_server.items[server] = (struct centre){position, true};
    centres->moves_since_indexed++;
    if (centres->grid)
        grid_put(centres->grid, server, position);
}

void centres_remove(struct centres *centres, uint32_t server)
{
    if (!centres_has(centres, server))
        return;
    centres->by_server.items[server].placed = false;
    centres->placed--;
    if (centres->grid)
        grid_remove(centres->grid, server);
}

/* Cells have to suit the centres' spacing, which drifts. */
static void refresh_index(struct centres *centres)
{
    if (centres->grid && centres->moves_since_indexed < (size_t)32 * centres->placed)
        return;
    struct bounds box = EMPTY_BOUNDS;
    for (size_t i = 0; i < centres->by_server.count; i++)
        if (centres->by_server.items[i].placed)
            bounds_include(&box, centres->by_server.items[i].position);
    centres->spacing = fmax(bounds_size(box).x, bounds_size(box).y) / sqrt(centres->placed) / 2;
    centres->moves_since_indexed = 0;
    grid_free(centres->grid);
    centres->grid = grid_new(centres->spacing);
    for (uint32_t i = 0; i < centres->by_server.count; i++)
        if (centres->by_server.items[i].placed)
            grid_put(centres->grid, i, centres->by_server.items[i].position);
}

static void consider(const struct centres *centres, const struct dve_world *world, struct search *search,
                     const uint32_t *servers, size_t count)
{
    for (const uint32_t *slot = servers; slot < servers + count; slot++) {
        if (!centres_has(centres, *slot))
            continue;
        const double distance_squared =
            point_distance_squared(search->point, centres->by_server.items[*slot].position);
        if (distance_squared > search->distance_squared)
            continue;
        const struct dve_server *server = &world->servers[*slot];
        if (server->load >= server->capacity && server->load >= search->allowance)
            continue;
        if (distance_squared < search->distance_squared ||
            (search->best != search->own && server->id < world->servers[search->best].id)) {
            search->best = *slot;
            search->distance_squared = distance_squared;
        }
    }
}

/* False if the index did not settle it within a useful distance. */
static bool search_index(struct centres *centres, const struct dve_world *world, struct search *search)
{
    refresh_index(centres);
    for (uint32_t steps = 1; steps * steps < centres->placed; steps *= 2) {
        const double reach = centres->spacing * steps;
        const struct found found = grid_search(centres->grid, search->point, reach, NO_SLOT);
        consider(centres, world, search, found.slots, found.count);
        if (search->distance_squared <= reach * reach)
            return true;
    }
    return false;
}

uint32_t centres_nearest(struct centres *centres, const struct dve_world *world, struct point point,
                         uint32_t own, uint32_t allowance)
{
    struct search search = {point, own, allowance, DVE_NONE, INFINITY};
    if (centres_has(centres, own)) {
        search.best = own;
        search.distance_squared = point_distance_squared(point, centres->by_server.items[own].position);
    }
    if (centres->placed <= MOST_SCANNED || !search_index(centres, world, &search))
        consider(centres, world, &search, world->server_order, world->server_count);
    return search.best;
}

uint32_t centres_choose(struct centres *centres, const struct dve_world *world, uint32_t client,
                        uint32_t allowance, double hysteresis)
{
    const struct point point = survey_position(world, client);
    const uint32_t own = world->clients[client].server;
    const uint32_t nearest = centres_nearest(centres, world, point, own, allowance);
    if (nearest == own || !centres_has(centres, own))
        return nearest;
    const struct point from = centres->by_server.items[own].position,
                       to = centres->by_server.items[nearest].position;
    const double apart = sqrt(point_distance_squared(from, to));
    const double past_border =
        (point_distance_squared(point, from) - point_distance_squared(point, to)) / (2 * apart);
    return past_border > hysteresis_margin(hysteresis, apart) ? nearest : own;
}
