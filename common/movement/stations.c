/* Pulo and Houle's bots: go to the nearest station, wander there for a while, then follow one of its edges.
 */
#include "common/movement/leg.h"
#include "common/movement/station_set.h"

#define TRAVELLING NEVER /* in place of a departure time */

static void *load_set(const struct dve_setup *setup, const struct dve_terrain *terrain)
{
    struct error error;
    struct station_set *set = station_set_load(terrain->stations, terrain->side, &error);
    if (!set)
        setup->fail(setup, "%s", error.message);
    return set;
}

static void free_set(void *set)
{
    station_set_free(set);
}

static const struct station_set *set_of(const struct dve_terrain *terrain)
{
    return terrain->shared;
}

static void travel_to(const struct dve_terrain *terrain, struct walk *walk, uint32_t station)
{
    walk->station = station;
    walk->departure = TRAVELLING;
    leg_head_for(&walk->leg, set_of(terrain)->positions.items[station], terrain->speed, NEVER);
}

static void stations_start(const struct dve_terrain *terrain, struct dve_path *path, struct point from,
                           nanos time)
{
    struct walk *walk = walk_of(path);
    const struct station_set *set = set_of(terrain);
    leg_start(terrain, path, from, time);
    travel_to(terrain, walk, nearest_point(set->positions.items, (uint32_t)set->positions.count, from));
}

static void next_leg(const struct dve_terrain *terrain, struct walk *walk)
{
    const struct station *station = &set_of(terrain)->stations.items[walk->station];
    if (walk->departure == TRAVELLING) {
        const nanos wait =
            station->min_wait +
            (nanos)rng_below(&walk->rng, (uint64_t)(station->max_wait - station->min_wait) + 1);
        walk->departure = station->edges.count ? walk->leg.arrival + wait : TRAVELLING - 1;
    }
    if (walk->leg.arrival >= walk->departure) {
        travel_to(terrain, walk, station->edges.items[rng_below(&walk->rng, station->edges.count)]);
        return;
    }
    const struct point centre = set_of(terrain)->positions.items[walk->station];
    leg_head_for(&walk->leg, terrain_draw_in_disc(terrain, &walk->rng, centre, station->wander),
                 terrain->speed, walk->departure);
}

static struct dve_motion stations_locate(const struct dve_terrain *terrain, struct dve_path *path, nanos time)
{
    struct walk *walk = walk_of(path);
    while (time >= walk->leg.arrival)
        next_leg(terrain, walk);
    return leg_motion(terrain, &walk->leg, time);
}

const struct dve_movement MOVEMENT_STATIONS = {DVE_MOVEMENT_VERSION,     "stations",
                                               .speed = 0.025,           .create = load_set,
                                               .destroy = free_set,      .start = stations_start,
                                               .locate = stations_locate};
