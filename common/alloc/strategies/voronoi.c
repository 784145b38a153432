/* Each server has a centre, and the clients that are nearest to it. Centres move toward neighbours that have
 * more work and away from those that have less, which shifts each border into the busier region. */
#include <glib.h>

#include "common/alloc/catalogue.h"
#include "common/alloc/strategies/centres.h"
#include "common/alloc/strategies/division.h"
#include "common/alloc/strategies/spatial.h"
#include "common/base/idmap.h"
#include "common/world/kdtree.h"

enum {
    MOST_ROUNDS = 60,
};

#define STEP 1.0      /* of the distance between two centres, if one region has all of their work */
#define CENTRING 0.02 /* of the way to its region's mean, which keeps regions compact */
#define COOLING 0.93  /* of both, each round, or a border would leap to and fro across a tight crowd */

struct voronoi {
    struct spatial spatial;
    struct centres centres;
};

/* One server in one round. */
struct cell {
    struct point centre;
    struct point moment; /* its clients' positions times their work */
    double work, ratio;
    struct point push;
    double pushed_by; /* the work of the clients that `push` sums over */
};

struct nearest_two {
    uint32_t first, second; /* cells */
};

/* Finds each client's cells, and each cell's work. Returns the greatest ratio of work to share. */
static double measure(const struct workload *workload, const struct dve_world *world,
                      const struct cut_item *clients, struct nearest_two *nearest, struct cell *cells)
{
    struct kdtree *tree = kdtree_new();
    for (uint32_t i = 0; i < world->server_count; i++) {
        cells[i] = (struct cell){.centre = cells[i].centre};
        kdtree_put(tree, i, i, cells[i].centre);
    }
    for (uint32_t i = 0; i < world->client_count; i++) {
        const struct point at = clients[i].position;
        const struct found found = kdtree_nearest(tree, at, 2, INFINITY, NO_SLOT);
        nearest[i] = (struct nearest_two){found.slots[found.count - 1], found.slots[0]};
        struct cell *cell = &cells[nearest[i].first];
        const double work = workload->clients.items[clients[i].slot];
        cell->work += work;
        cell->moment = (struct point){cell->moment.x + work * at.x, cell->moment.y + work * at.y};
    }
    kdtree_free(tree);
    double worst = 0;
    for (uint32_t i = 0; i < world->server_count; i++) {
        cells[i].ratio = cells[i].work / workload_share(workload, world, world->server_order[i]);
        worst = fmax(worst, cells[i].ratio);
    }
    return worst;
}

static struct point step_from(struct point point, struct point direction, double scale)
{
    return (struct point){point.x + scale * direction.x, point.y + scale * direction.y};
}

static struct point difference(struct point to, struct point from)
{
    return step_from(to, from, -1);
}

/* A client's two nearest centres are neighbours, and a border weighs as much as the clients beside it. */
static void move_centres(const struct workload *workload, const struct dve_world *world,
                         const struct cut_item *clients, const struct nearest_two *nearest,
                         struct cell *cells, double scale)
{
    uint32_t crowded = 0; /* a client of the busiest cell */
    for (uint32_t i = 0; i < world->client_count; i++) {
        struct cell *own = &cells[nearest[i].first], *other = &cells[nearest[i].second];
        const double work = workload->clients.items[clients[i].slot];
        const double excess = work * (own->ratio - other->ratio) / (own->ratio + other->ratio);
        own->push = step_from(own->push, difference(own->centre, other->centre), excess);
        other->push = step_from(other->push, difference(own->centre, other->centre), excess);
        own->pushed_by += work;
        other->pushed_by += work;
        if (own->ratio > cells[nearest[crowded].first].ratio)
            crowded = i;
    }
    for (struct cell *cell = cells; cell < cells + world->server_count; cell++) {
        if (cell->work == 0) {
            cell->centre = clients[crowded].position;
            continue;
        }
        const struct point mean = {cell->moment.x / cell->work, cell->moment.y / cell->work};
        cell->centre = step_from(step_from(cell->centre, difference(mean, cell->centre), CENTRING),
                                 cell->push, scale * STEP / cell->pushed_by);
    }
}

/* Starts each centre in the middle of a part that has the server's share of the work. */
static void lay_out(struct voronoi *voronoi, const struct dve_world *world, struct cut_item *clients)
{
    g_autofree struct cut_item *servers = workload_locate(world, world->server_order, world->server_count);
    division_cut(&(struct division){.servers = servers, .matches = true},
                 (struct division_node){.count = world->server_count}, &voronoi->spatial.workload, world,
                 clients, world->client_count);
    for (uint32_t i = 0; i < world->client_count; i++)
        workload_assign(&voronoi->spatial.workload, world, clients[i].slot, clients[i].leaf);
    centres_clear(&voronoi->centres);
    for (const struct cut_item *server = servers; server < servers + world->server_count; server++)
        centres_put(&voronoi->centres, server->slot,
                    world->servers[server->slot].load ? survey_mean(world, server->slot) : server->position);
}

static uint32_t voronoi_locate(struct spatial *spatial, const struct dve_world *world, struct point point)
{
    return centres_nearest(&((struct voronoi *)spatial)->centres, world, point, DVE_NONE, ANY_LOAD);
}

/* Keeps the best round, and stops once the busiest server is halfway from the tolerance to its share. */
static void voronoi_redraw(struct spatial *spatial, const struct dve_world *world, bool afresh)
{
    struct voronoi *voronoi = (struct voronoi *)spatial;
    g_autofree uint32_t *slots = survey_clients(world);
    g_autofree struct cut_item *clients = cuts_items(world, slots, world->client_count);
    if (afresh)
        lay_out(voronoi, world, clients);
    g_autofree struct nearest_two *nearest = memory_new(world->client_count, sizeof *nearest);
    g_autofree struct cell *cells = memory_new(world->server_count, sizeof *cells);
    for (uint32_t i = 0; i < world->server_count; i++)
        cells[i].centre = voronoi->centres.by_server.items[world->server_order[i]].position;

    double best = INFINITY;
    for (int round = 0; round < MOST_ROUNDS && best > (1 + spatial->workload.tolerance) / 2; round++) {
        const double worst = measure(&spatial->workload, world, clients, nearest, cells);
        for (uint32_t i = 0; worst < best && i < world->server_count; i++)
            centres_put(&voronoi->centres, world->server_order[i], cells[i].centre);
        best = fmin(best, worst);
        move_centres(&spatial->workload, world, clients, nearest, cells, pow(COOLING, round));
    }
    for (uint32_t i = 0; i < world->client_count; i++)
        workload_assign(&spatial->workload, world, clients[i].slot,
                        voronoi_locate(spatial, world, clients[i].position));
}

static void *voronoi_create(const struct dve_world *world, const char *argument)
{
    (void)argument;
    struct voronoi *voronoi = NEW(struct voronoi);
    spatial_init(&voronoi->spatial, world, (struct spatial_map){voronoi_redraw, voronoi_locate});
    return voronoi;
}

static void voronoi_destroy(void *state)
{
    struct voronoi *voronoi = state;
    spatial_clear(&voronoi->spatial);
    centres_clear(&voronoi->centres);
    free(voronoi);
}

const struct dve_strategy STRATEGY_VORONOI = {
    .version = DVE_STRATEGY_VERSION,
    .name = "voronoi",
    .summary = "The server with the nearest centre; centres move toward the work",
    .params = (const struct dve_param[]){SPATIAL_PARAMS("1s"), {0}},
    .any_order = true,
    .create = voronoi_create,
    .destroy = voronoi_destroy,
    .notify = spatial_notify,
    .decide = spatial_decide,
    .reads_work = true,
};
