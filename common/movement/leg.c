#include "common/movement/leg.h"

/* Bounds the legs in a second, however fast the avatar or near its goals. */
#define SHORTEST_LEG (10 * MILLISECOND)
/* Longer than any run. */
#define LONGEST_LEG (SECOND << 27)

void leg_start(const struct dve_terrain *terrain, struct dve_path *path, struct point from, nanos time)
{
    struct walk *walk = walk_of(path);
    (void)terrain;
    walk->leg.goal = from;
    walk->leg.arrival = time;
}

void leg_head_for(struct leg *leg, struct point goal, double speed, nanos deadline)
{
    const struct point from = leg->goal;
    const nanos allowed = nanos_min(deadline - leg->arrival, LONGEST_LEG);
    const double distance = sqrt(point_distance_squared(from, goal));
    if (speed == 0 || (distance == 0 && deadline != NEVER)) {
        leg->velocity = (struct point){0, 0};
        leg->arrival += allowed;
        return;
    }
    const double needed = fmax(ceil(distance / speed * 1e9), SHORTEST_LEG);
    const struct point velocity = {(goal.x - from.x) / needed * 1e9, (goal.y - from.y) / needed * 1e9};
    const double seconds = nanos_to_seconds(allowed);
    const bool arrives = needed <= (double)allowed;
    leg->velocity = velocity;
    leg->goal = arrives ? goal : (struct point){from.x + velocity.x * seconds, from.y + velocity.y * seconds};
    leg->arrival += arrives ? (nanos)needed : allowed;
}

static struct dve_motion still_locate(const struct dve_terrain *terrain, struct dve_path *path, nanos time)
{
    struct walk *walk = walk_of(path);
    (void)terrain, (void)time;
    return (struct dve_motion){.position = walk->leg.goal};
}

const struct dve_movement MOVEMENT_STILL = {DVE_MOVEMENT_VERSION, "still", .start = leg_start,
                                            .locate = still_locate};
