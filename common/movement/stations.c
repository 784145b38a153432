/* Pulo and Houle's bots: go to the nearest station, wander there for a while, then follow one of its edges.
 */
#include "common/movement/leg.h"
#include "common/movement/station_set.h"

#define TRAVELLING NEVER /* in place of a departure time */

static void travel_to(const struct terrain *terrain, struct path *path, uint32_t station)
{
    path->station = station;
    path->departure = TRAVELLING;
    leg_head_for(&path->leg, terrain->stations->positions.items[station], terrain->speed, NEVER);
}

void stations_start(const struct terrain *terrain, struct path *path, struct point from, nanos time)
{
    const struct station_set *set = terrain->stations;
    leg_start(terrain, path, from, time);
    travel_to(terrain, path, nearest_point(set->positions.items, (uint32_t)set->positions.count, from));
}

static void next_leg(const struct terrain *terrain, struct path *path)
{
    const struct station *station = &terrain->stations->stations.items[path->station];
    if (path->departure == TRAVELLING) {
        const nanos wait =
            station->min_wait +
            (nanos)rng_below(&path->rng, (uint64_t)(station->max_wait - station->min_wait) + 1);
        path->departure = station->edges.count ? path->leg.arrival + wait : TRAVELLING - 1;
    }
    if (path->leg.arrival >= path->departure) {
        travel_to(terrain, path, station->edges.items[rng_below(&path->rng, station->edges.count)]);
        return;
    }
    const struct point centre = terrain->stations->positions.items[path->station];
    leg_head_for(&path->leg, terrain_draw_in_disc(terrain, &path->rng, centre, station->wander),
                 terrain->speed, path->departure);
}

struct motion stations_locate(const struct terrain *terrain, struct path *path, nanos time)
{
    while (time >= path->leg.arrival)
        next_leg(terrain, path);
    return leg_motion(terrain, &path->leg, time);
}
