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
static double margin(const struct terrain *terrain)
{
    return terrain->group > 1 ? fmin(terrain->speed * GROUP_RADIUS_SECONDS, terrain->side / 4) : 0;
}

void roam_start(const struct terrain *terrain, struct path *path, struct point from, nanos time)
{
    const double edge = margin(terrain), scale = 1 - 2 * edge / terrain->side;
    path->roam.lead = (struct point){edge + from.x * scale, edge + from.y * scale};
    path->roam.began = path->roam.ends = path->roam.turns = time;
}

void roam_take_place_in_group(const struct terrain *terrain, struct path *path, struct rng *own)
{
    const double distance = margin(terrain) * sqrt(rng_uniform(own)), bearing = 2 * M_PI * rng_uniform(own);
    path->roam.offset = (struct point){distance * cos(bearing), distance * sin(bearing)};
    path->roam.began = path->roam.ends = path->roam.turns =
        path->roam.began - (nanos)rng_below(own, LONGEST_REACTION);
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
static struct motion follow_leg(const struct path *path, nanos time)
{
    const double seconds = (double)(time - path->roam.began) * 1e-9;
    const double remaining = exp(seconds * (-1 / EASING_SECONDS));
    const struct point lead = path->roam.lead, run = path->roam.run, slip = path->roam.slip;
    return (struct motion){{lead.x + run.x * seconds, lead.y + run.y * seconds},
                           {run.x + slip.x * remaining, run.y + slip.y * remaining}};
}

/* A leg ends at a turn or at an edge. */
static void next_leg(const struct terrain *terrain, struct path *path)
{
    const nanos now = path->roam.ends;
    const struct motion reached = follow_leg(path, now);
    const double low = margin(terrain), high = terrain->side - low;
    struct point run = path->roam.run;
    if (now == path->roam.turns) {
        path->roam.turns += 1 + (nanos)(-log(1 - rng_uniform(&path->rng)) * MEAN_LEG);
        const bool rests = rng_uniform(&path->rng) < RESTING_SHARE;
        const double speed = rests ? 0 : fmin(terrain->speed, (high - low) / QUICKEST_CROSSING_SECONDS);
        const double heading = 2 * M_PI * rng_uniform(&path->rng);
        run = (struct point){speed * cos(heading), speed * sin(heading)};
    }
    const double until_edge =
        fmin(bounce(reached.position.x, &run.x, low, high), bounce(reached.position.y, &run.y, low, high));
    path->roam.lead = reached.position;
    path->roam.run = run;
    path->roam.slip = (struct point){reached.velocity.x - run.x, reached.velocity.y - run.y};
    path->roam.began = now;
    path->roam.ends = now + (nanos)fmin(until_edge, (double)(path->roam.turns - now));
}

struct motion roam_locate(const struct terrain *terrain, struct path *path, nanos time)
{
    while (time >= path->roam.ends)
        next_leg(terrain, path);
    const struct motion lead = follow_leg(path, time);
    const struct point position = {lead.position.x - lead.velocity.x * EASING_SECONDS + path->roam.offset.x,
                                   lead.position.y - lead.velocity.y * EASING_SECONDS + path->roam.offset.y};
    return (struct motion){terrain_clamp(terrain, position), lead.velocity};
}
