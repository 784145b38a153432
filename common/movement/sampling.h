/* How much of a run is recorded, unless the scenario says: enough for true figures, in bounded space. */
#pragma once

#include "common/movement/population.h"

/* Sets `score` in an otherwise resolved scenario. */
bool sampling_choose_score(struct scenario *scenario, double mean_avatars, struct error *error);

/* Whether the avatar's picture is scored. An even share of each class is: `score`, unless that would
 * be very few or needlessly many. */
bool avatar_observes(const struct scenario *scenario, uint32_t avatar);

/* How much of what the observers see is recorded. It is the same in every bots process. */
struct view_sample {
    nanos interval;      /* an observer's picture is recorded once in each */
    double update_share; /* of the updates that pictures take */
    nanos usual_age;     /* of the moves in a picture, at most, if none is lost */
};

struct view_sample sampling_view(const struct scenario *scenario, const struct population *population);
