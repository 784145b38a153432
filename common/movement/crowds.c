#include "common/movement/crowds.h"

#include <string.h>

#include "common/base/idmap.h"
#include "common/movement/leg.h"

#define RADIUS_PER_SIDE 0.1
/* For avatars that otherwise have no speed. */
#define SPEED_PER_SIDE 0.025
/* On the way back an avatar aims at where its own way will be this much later, again and again. */
#define RETURN_LEG SECOND
#define GOLDEN_RATIO_FRACTION 0.6180339887498949

static void add_change(struct crowds *crowds, struct crowd_change change)
{
    size_t at = crowds->changes.count;
    ARRAY_COVER(crowds->changes, at);
    for (; at && crowds->changes.items[at - 1].time > change.time; at--)
        crowds->changes.items[at] = crowds->changes.items[at - 1];
    crowds->changes.items[at] = change;
}

void crowds_add(struct crowds *crowds, const struct dve_terrain *terrain, nanos time, struct crowd crowd)
{
    const uint32_t index = (uint32_t)crowds->all.count;
    crowd.centre = terrain_clamp(terrain, crowd.centre);
    crowd.radius = crowd.radius > 0 ? crowd.radius : RADIUS_PER_SIDE * terrain->side;
    ARRAY_PUSH(crowds->all) = crowd;
    add_change(crowds, (struct crowd_change){time, index, .begins = true});
    if (crowd.length)
        add_change(crowds, (struct crowd_change){time + crowd.length, index, .begins = false});
}

void crowds_clear(struct crowds *crowds)
{
    free(crowds->all.items);
    free(crowds->changes.items);
}

static double speed_in(const struct crowd *crowd, const struct dve_terrain *terrain)
{
    if (crowd->speed > 0)
        return crowd->speed;
    return terrain->speed > 0 ? terrain->speed : SPEED_PER_SIDE * terrain->side;
}

double crowds_top_speed(const struct crowds *crowds, const struct dve_terrain *terrain)
{
    double top = 0;
    for (size_t i = 0; i < crowds->all.count; i++)
        top = fmax(top, speed_in(&crowds->all.items[i], terrain));
    return top;
}

/* Whether the crowd that begins with `change` has the avatar at `time`. Multiples of the golden ratio fill a
 * circle evenly, so an arc holds its share of each class's parties to within a few. The arc begins at a place
 * that follows from the crowd's time and centre, and so is the same when a crowd given by hand is repeated.
 */
static bool draws_in(const struct crowds *crowds, const struct crowd_change *change, const struct way *own,
                     const struct path *path, nanos time)
{
    const struct crowd *crowd = &crowds->all.items[change->crowd];
    if (crowd->length && change->time + crowd->length <= time)
        return false;
    uint64_t centre[2];
    memcpy(centre, &crowd->centre, sizeof centre);
    const uint64_t which = rng_mix(rng_mix(centre[0]) + centre[1]) + (uint64_t)change->time;
    struct rng rng = rng_stream(own->terrain.seed, "crowd", rng_mix(which) + path->class_index);
    return fmod(rng_uniform(&rng) + path->party * GOLDEN_RATIO_FRACTION, 1) < crowd->share;
}

/* The latest crowd that still has the avatar, or NO_SLOT. */
static uint32_t find_crowd(const struct crowds *crowds, const struct way *own, const struct path *path,
                           nanos time)
{
    for (uint32_t i = path->changes; i--;) {
        const struct crowd_change *change = &crowds->changes.items[i];
        if (change->begins && draws_in(crowds, change, own, path, time))
            return change->crowd;
    }
    return NO_SLOT;
}

static void head_back(const struct way *own, struct path *path, double speed)
{
    struct leg *leg = &path->detour.leg;
    const nanos arrival = leg->arrival + RETURN_LEG;
    const struct point from = leg->goal, goal = way_locate(own, path, arrival).position;
    const double seconds = nanos_to_seconds(RETURN_LEG);
    if (!point_within(from, goal, speed * seconds)) {
        leg_head_for(leg, goal, speed, arrival);
        return;
    }
    *leg = (struct leg){goal, {(goal.x - from.x) / seconds, (goal.y - from.y) / seconds}, arrival};
    path->detour.stage = DETOUR_REJOINING;
}

static struct dve_motion follow(const struct crowds *crowds, const struct way *own, struct path *path,
                                nanos time)
{
    const struct dve_terrain *terrain = &own->terrain;
    struct detour *detour = &path->detour;
    while (path->is_diverted && time >= detour->leg.arrival) {
        const struct crowd *crowd = &crowds->all.items[detour->crowd];
        const bool has_arrived = point_within(detour->leg.goal, crowd->centre, crowd->radius);
        if (detour->stage == DETOUR_CROWDING)
            leg_head_for(
                &detour->leg, terrain_draw_in_disc(terrain, &detour->rng, crowd->centre, crowd->radius),
                has_arrived && terrain->speed > 0 ? terrain->speed : speed_in(crowd, terrain), NEVER);
        else if (detour->stage == DETOUR_RETURNING)
            head_back(own, path, fmax(speed_in(crowd, terrain), terrain->speed));
        else
            path->is_diverted = false;
    }
    return path->is_diverted ? leg_motion(terrain, &detour->leg, time) : way_locate(own, path, time);
}

/* Turns at `time` towards a crowd, or back if `crowd` is NO_SLOT. */
static void turn(const struct crowds *crowds, const struct way *own, struct path *path, uint32_t crowd,
                 nanos time)
{
    const struct point position = follow(crowds, own, path, time).position;
    /* A group's members have the same stream, and must not all go to the same spots. */
    if (!path->is_diverted)
        path->detour.rng.state =
            path->walk.rng.state ^ (own->terrain.group > 1 ? rng_mix(path->avatar + 1) : 0);
    path->is_diverted = true;
    path->detour.leg = (struct leg){.goal = position, .arrival = time};
    path->detour.stage = crowd == NO_SLOT ? DETOUR_RETURNING : DETOUR_CROWDING;
    if (crowd != NO_SLOT)
        path->detour.crowd = crowd;
}

/* An avatar is with the latest crowd that takes it and has not ended. */
static void pass_changes(const struct crowds *crowds, const struct way *own, struct path *path, nanos from,
                         nanos to)
{
    for (; path->changes < crowds->changes.count; path->changes++) {
        const struct crowd_change *change = &crowds->changes.items[path->changes];
        if (change->time > to)
            return;
        const nanos time = nanos_max(change->time, from);
        const bool is_crowding = path->is_diverted && path->detour.stage == DETOUR_CROWDING;
        if (change->begins && draws_in(crowds, change, own, path, time))
            turn(crowds, own, path, change->crowd, time);
        else if (!change->begins && is_crowding && path->detour.crowd == change->crowd)
            turn(crowds, own, path, find_crowd(crowds, own, path, time), time);
    }
}

void crowds_start(const struct crowds *crowds, const struct way *own, struct path *path, nanos join)
{
    pass_changes(crowds, own, path, join, join);
}

struct dve_motion crowds_locate(const struct crowds *crowds, const struct way *own, struct path *path,
                                nanos time)
{
    pass_changes(crowds, own, path, 0, time);
    return follow(crowds, own, path, time);
}

double crowds_top_speed_between(const struct crowds *crowds, const struct way *own, struct path path,
                                nanos from, nanos to)
{
    double top = 0;
    /* A leg begins only where another ends, or at a change. */
    for (nanos time = from; time <= to && crowds_may_divert(crowds, &path, to);) {
        crowds_locate(crowds, own, &path, time);
        time = path.changes < crowds->changes.count ? crowds->changes.items[path.changes].time : NEVER;
        if (path.is_diverted) {
            top = fmax(top, hypot(path.detour.leg.velocity.x, path.detour.leg.velocity.y));
            time = nanos_min(time, path.detour.leg.arrival);
        }
    }
    return top;
}
