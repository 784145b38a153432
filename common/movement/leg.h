/* Movement in straight legs. When one ends, the movement chooses the next, from the goal and time of arrival.
 */
#pragma once

#include "common/movement/patterns.h"

/* Stands at `from`, as if a leg had just ended there. */
void leg_start(const struct dve_terrain *terrain, struct dve_path *path, struct point from, nanos time);

/* Begins the next leg, which stops short of `goal` if `deadline` comes first. */
void leg_head_for(struct leg *leg, struct point goal, double speed, nanos deadline);

/* `time` must be within the present leg. */
static inline struct dve_motion leg_motion(const struct dve_terrain *terrain, const struct leg *leg,
                                           nanos time)
{
    const double left = (double)(leg->arrival - time) * 1e-9;
    const struct point goal = leg->goal, velocity = leg->velocity;
    return (struct dve_motion){
        terrain_clamp(terrain, (struct point){goal.x - velocity.x * left, goal.y - velocity.y * left}),
        velocity};
}
