/* Who is truly within each observer's radius, and where, by the continuous positions of the seed or trace. */
#pragma once

#include "common/movement/population.h"

struct ranges;

/* An avatar comes into an observer's range or goes out of it, which a join or a leave of either does too. */
struct crossing {
    nanos time;
    uint32_t observer, other;
    bool inward;
};

/* Borrows both. Whoever is in range as the window begins comes into range then. */
struct ranges *ranges_new(const struct scenario *scenario, const struct population *population,
                          struct window window);
void ranges_free(struct ranges *ranges);

/* The next crossing up to and at `until`, valid until the next call; else NULL. `until` lies in the window,
 * and never decreases. */
const struct crossing *ranges_next(struct ranges *ranges, nanos until);
/* Where an avatar is at the `until` for which ranges_next() last gave NULL. False if it is not in the world.
 */
bool ranges_locate(struct ranges *ranges, uint32_t avatar, nanos time, struct point *position);
