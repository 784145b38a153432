/* Orders the clients along a Hilbert curve, and gives each server a stretch with its share of the work. */
#include <glib.h>

#include "common/alloc/catalogue.h"
#include "common/alloc/strategies/spatial.h"
#include "common/base/order.h"

#define CELLS (1U << 24) /* along each side of the square */
#define SPARE 0.05       /* of the clients' extent, added on each side when the world has no bounds */

struct hilbert {
    struct spatial spatial;
    struct point corner; /* of the square that the curve fills */
    double side;
    struct cut_item *servers; /* along the curve, each with the start of its stretch as `id` */
};

static uint32_t cell_of(const struct hilbert *hilbert, double offset)
{
    return (uint32_t)fmin(fmax(offset / hilbert->side * CELLS, 0), CELLS - 1);
}

/* How far along the curve a point is. One outside the square counts as on its edge. */
static uint64_t key_of(const struct hilbert *hilbert, struct point point)
{
    uint32_t x = cell_of(hilbert, point.x - hilbert->corner.x),
             y = cell_of(hilbert, point.y - hilbert->corner.y);
    uint64_t key = 0;
    for (uint32_t bit = CELLS / 2; bit; bit /= 2) {
        const bool right = x & bit, up = y & bit;
        key = 4 * key + (right ? 3 - up : up);
        /* The curve crosses the lower quadrants mirrored in a diagonal. */
        if (!up) {
            const uint32_t mirrored = right ? ~y : y;
            y = right ? ~x : x;
            x = mirrored;
        }
    }
    return key;
}

static int compare_keys(const void *left, const void *right)
{
    const struct cut_item *a = left, *b = right;
    return ORDER(a->id, b->id) ?: ORDER(a->slot, b->slot);
}

static void sort_along_curve(const struct hilbert *hilbert, struct cut_item *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        items[i].id = key_of(hilbert, items[i].position);
    qsort(items, count, sizeof *items, compare_keys);
}

/* A new square moves every border, so the old one stays while it holds the clients. Returns whether it
 * changed. */
static bool fit_square(struct hilbert *hilbert, const struct dve_world *world)
{
    const struct bounds box =
        world->bounded ? (struct bounds){{world->min_x, world->min_y}, {world->max_x, world->max_y}}
                       : survey_bounds(world);
    if (hilbert->side > 0 && box.min.x >= hilbert->corner.x && box.min.y >= hilbert->corner.y &&
        fmax(box.max.x - hilbert->corner.x, box.max.y - hilbert->corner.y) <= hilbert->side)
        return false;
    const double extent = fmax(fmax(bounds_size(box).x, bounds_size(box).y), 1e-100);
    const double spare = world->bounded ? 0 : SPARE * extent;
    hilbert->corner = (struct point){box.min.x - spare, box.min.y - spare};
    hilbert->side = extent + 2 * spare;
    return true;
}

static void hilbert_redraw(struct spatial *spatial, const struct dve_world *world, bool afresh)
{
    struct hilbert *hilbert = (struct hilbert *)spatial;
    struct workload *workload = &spatial->workload;
    if (fit_square(hilbert, world) || afresh) {
        free(hilbert->servers);
        hilbert->servers = workload_locate(world, world->server_order, world->server_count);
        sort_along_curve(hilbert, hilbert->servers, world->server_count);
    }
    g_autofree uint32_t *clients = survey_clients(world);
    g_autofree struct cut_item *items = cuts_items(world, clients, world->client_count);
    sort_along_curve(hilbert, items, world->client_count);

    double owed = 0; /* to the servers so far */
    for (uint32_t i = 0, next = 0; i < world->server_count; i++) {
        struct cut_item *server = &hilbert->servers[i];
        server->id = !next                         ? 0
                     : next == world->client_count ? UINT64_MAX
                                                   : (items[next - 1].id + items[next].id + 1) / 2;
        owed += workload_share(workload, world, server->slot);
        for (; next < world->client_count && workload->clients.items[items[next].slot] / 2 <= owed; next++) {
            owed -= workload->clients.items[items[next].slot];
            workload_assign(workload, world, items[next].slot, server->slot);
        }
    }
}

static uint32_t hilbert_locate(struct spatial *spatial, const struct dve_world *world, struct point point)
{
    const struct hilbert *hilbert = (struct hilbert *)spatial;
    const uint64_t key = key_of(hilbert, point);
    uint32_t low = 0, high = world->server_count;
    while (high - low > 1) {
        const uint32_t middle = (low + high) / 2;
        if (hilbert->servers[middle].id <= key)
            low = middle;
        else
            high = middle;
    }
    return hilbert->servers[low].slot;
}

static void *hilbert_create(const struct dve_world *world, const char *argument)
{
    (void)argument;
    struct hilbert *hilbert = NEW(struct hilbert);
    spatial_init(&hilbert->spatial, world, (struct spatial_map){hilbert_redraw, hilbert_locate});
    return hilbert;
}

static void hilbert_destroy(void *state)
{
    struct hilbert *hilbert = state;
    spatial_clear(&hilbert->spatial);
    free(hilbert->servers);
    free(hilbert);
}

const struct dve_strategy STRATEGY_HILBERT = {
    .version = DVE_STRATEGY_VERSION,
    .name = "hilbert",
    .summary = "Stretches of equal work along a Hilbert curve",
    .params = (const struct dve_param[]){SPATIAL_PARAMS("2s"), {0}},
    .any_order = true,
    .create = hilbert_create,
    .destroy = hilbert_destroy,
    .notify = spatial_notify,
    .decide = spatial_decide,
    .reads_work = true,
};
