/* Movement as in games: run, turn, rest. A lead point goes in straight legs and bounces off the world's
 * edges, which keeps it evenly spread. The avatar trails it as if on a rubber band, so its velocity eases
 * towards the lead's and it never leaves the world. */
#include "common/movement/patterns.h"

#define MEAN_LEG (2.0 * SECOND)
#define RESTING_SHARE 0.3
#define EASING_SECONDS 0.15
/* Bounds the bounces in a second, however fast the avatar. */
#define QUICKEST_CROSSING_SECONDS 0.01

/* A group's members keep within this many seconds' run of its middle, and turn up to this late. */
#define GROUP_RADIUS_SECONDS 1.0
#define LONGEST_REACTION (SECOND / 2)

/* How far the lead point keeps from the edges, so that a whole group fits. */
static double margin(const struct dve_terrain *terrain)
{
    return terrain->group > 1 ? fmin(terrain->speed * GROUP_RADIUS_SECONDS, terrain->side / 4) : 0;
}

static void roam_start(const struct dve_terrain *terrain, struct dve_path *path, struct point from,
                       nanos time)
{
    struct walk *walk = walk_of(path);
    const double edge = margin(terrain), scale = 1 - 2 * edge / terrain->side;
    walk->roam.lead = (struct point){edge + from.x * scale, edge + from.y * scale};
    walk->roam.began = walk->roam.ends = walk->roam.turns = time;
}

void roam_take_place_in_group(const struct dve_terrain *terrain, struct walk *walk, struct rng *own)
{
    const double distance = margin(terrain) * sqrt(rng_uniform(own)), bearing = 2 * M_PI * rng_uniform(own);
    walk->roam.offset = (struct point){distance * cos(bearing), distance * sin(bearing)};
    walk->roam.began = walk->roam.ends = walk->roam.turns =
        walk->roam.began - (nanos)rng_below(own, LONGEST_REACTION);
}

/* Turns `velocity` round if it is about to cross `low` or `high`. Returns the nanoseconds until it is. */
static double bounce(double at, double *velocity, double low, double high)
{
    if (*velocity == 0)
        return INFINITY;
    if (((*velocity > 0 ? high : low) - at) / *velocity * 1e9 < 2)
        *velocity = -*velocity;
    return ((*velocity > 0 ? high : low) - at) / *velocity * 1e9;
}

/* Where the lead point is at `time`, and the avatar's own velocity. */
static struct dve_motion follow_leg(const struct walk *walk, nanos time)
{
    const double seconds = (double)(time - walk->roam.began) * 1e-9;
    const double remaining = exp(seconds * (-1 / EASING_SECONDS));
    const struct point lead = walk->roam.lead, run = walk->roam.run, slip = walk->roam.slip;
    return (struct dve_motion){{lead.x + run.x * seconds, lead.y + run.y * seconds},
                               {run.x + slip.x * remaining, run.y + slip.y * remaining}};
}

/* A leg ends at a turn or at an edge. */
static void next_leg(const struct dve_terrain *terrain, struct walk *walk)
{
    const nanos now = walk->roam.ends;
    const struct dve_motion reached = follow_leg(walk, now);
    const double low = margin(terrain), high = terrain->side - low;
    struct point run = walk->roam.run;
    if (now == walk->roam.turns) {
        walk->roam.turns += 1 + (nanos)(-log(1 - rng_uniform(&walk->rng)) * MEAN_LEG);
        const bool rests = rng_uniform(&walk->rng) < RESTING_SHARE;
        const double speed = rests ? 0 : fmin(terrain->speed, (high - low) / QUICKEST_CROSSING_SECONDS);
        const double heading = 2 * M_PI * rng_uniform(&walk->rng);
        run = (struct point){speed * cos(heading), speed * sin(heading)};
    }
    const double until_edge =
        fmin(bounce(reached.position.x, &run.x, low, high), bounce(reached.position.y, &run.y, low, high));
    walk->roam.lead = reached.position;
    walk->roam.run = run;
    walk->roam.slip = (struct point){reached.velocity.x - run.x, reached.velocity.y - run.y};
    walk->roam.began = now;
    walk->roam.ends = now + (nanos)fmin(until_edge, (double)(walk->roam.turns - now));
}

static struct dve_motion roam_locate(const struct dve_terrain *terrain, struct dve_path *path, nanos time)
{
    struct walk *walk = walk_of(path);
    while (time >= walk->roam.ends)
        next_leg(terrain, walk);
    const struct dve_motion lead = follow_leg(walk, time);
    const struct point position = {lead.position.x - lead.velocity.x * EASING_SECONDS + walk->roam.offset.x,
                                   lead.position.y - lead.velocity.y * EASING_SECONDS + walk->roam.offset.y};
    return (struct dve_motion){terrain_clamp(terrain, position), lead.velocity};
}

const struct dve_movement MOVEMENT_ROAM = {DVE_MOVEMENT_VERSION, "roam", .speed = 0.005, .start = roam_start,
                                           .locate = roam_locate};
