#include "common/movement/leg.h"

/* Bounds the legs in a second, however fast the avatar or near its goals. */
#define SHORTEST_LEG (10 * MILLISECOND)
/* Longer than any run. */
#define LONGEST_LEG (SECOND << 27)

void leg_start(const struct terrain *terrain, struct path *path, struct point from, nanos time)
{
    (void)terrain;
    path->leg.goal = from;
    path->leg.arrival = time;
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

struct motion still_locate(const struct terrain *terrain, struct path *path, nanos time)
{
    (void)terrain, (void)time;
    return (struct motion){.position = path->leg.goal};
}
