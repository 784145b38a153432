/* Cells of equal area, one for each server, in rows across the world. */
#include "common/alloc/catalogue.h"
#include "common/alloc/strategies/zones.h"

struct tiling {
    struct zones *zones;
    struct bounds seen; /* stands for the world when its bounds are unknown */
    struct point laid;  /* the size that the cells were laid over */
    bool servers_changed;
};

static void *tiling_create(const struct dve_world *world, const char *argument)
{
    (void)argument;
    struct tiling *tiling = NEW(struct tiling);
    tiling->zones = zones_new(world);
    tiling->seen = EMPTY_BOUNDS;
    if (world->bounded)
        tiling->seen = (struct bounds){{world->min_x, world->min_y}, {world->max_x, world->max_y}};
    return tiling;
}

static void tiling_destroy(void *state)
{
    struct tiling *tiling = state;
    zones_destroy(tiling->zones);
    free(tiling);
}

static void tiling_notify(void *state, const struct dve_world *world, enum dve_event event, uint32_t slot)
{
    struct tiling *tiling = state;
    tiling->servers_changed |= event == DVE_SERVER_JOINED || event == DVE_SERVER_LEFT;
    if (!world->bounded && (event == DVE_CLIENT_JOINED || event == DVE_CLIENT_MOVED))
        bounds_include(&tiling->seen, survey_position(world, slot));
    zones_notify(tiling->zones, world, event, slot);
}

/* The outer cells have no outer edge. */
static double edge(double min, double size, uint32_t step, uint32_t steps)
{
    return step == 0 ? -HUGE_VAL : step == steps ? HUGE_VAL : min + size * step / steps;
}

static void lay_cells(struct tiling *tiling, const struct dve_world *world)
{
    const struct point min = tiling->seen.min, size = bounds_size(tiling->seen);
    const uint32_t cells = world->server_count;
    const double square_rows = size.x > 0 ? round(sqrt(cells * size.y / size.x)) : cells;
    const uint32_t rows = (uint32_t)fmax(1, fmin(cells, square_rows));
    tiling->zones->map.count = 0;
    for (uint32_t row = 0, first = 0; row < rows; row++) {
        const uint32_t columns = (cells - first) / (rows - row);
        for (uint32_t column = 0; column < columns; column++)
            ARRAY_PUSH(tiling->zones->map) = (struct dve_region){
                .server_id = world->servers[world->server_order[first + column]].id,
                .min_x = edge(min.x, size.x, column, columns),
                .max_x = edge(min.x, size.x, column + 1, columns),
                .min_y = edge(min.y, size.y, first, cells),
                .max_y = edge(min.y, size.y, first + columns, cells),
            };
        first += columns;
    }
    tiling->zones->stale = true;
    tiling->laid = size;
    tiling->servers_changed = false;
}

static int64_t tiling_decide(void *state, const struct dve_world *world, const uint32_t *waiting,
                             size_t count)
{
    struct tiling *tiling = state;
    const struct point size = bounds_size(tiling->seen);
    const bool outgrown = size.x > 1.25 * tiling->laid.x || size.y > 1.25 * tiling->laid.y;
    if (world->client_count && (tiling->servers_changed || outgrown))
        lay_cells(tiling, world);
    return zones_decide(tiling->zones, world, waiting, count);
}

static size_t tiling_regions(void *state, const struct dve_world *world, const struct dve_region **regions)
{
    const struct tiling *tiling = state;
    return zones_regions(tiling->zones, world, regions);
}

const struct dve_strategy STRATEGY_GRID = {
    .version = DVE_STRATEGY_VERSION,
    .name = "grid",
    .summary = "Cells of equal area, with handoff at their borders",
    .params = (const struct dve_param[]){HYSTERESIS_PARAM("auto"), {0}},
    .create = tiling_create,
    .destroy = tiling_destroy,
    .notify = tiling_notify,
    .decide = tiling_decide,
    .regions = tiling_regions,
};
