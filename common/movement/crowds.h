/* Crowd actions. One takes some avatars off their own way, which goes on without them. When it ends they walk
 * back to where that way has got to. */
#pragma once

#include "common/base/memory.h"
#include "common/movement/patterns.h"

/* A crowd's beginning or end. */
struct crowd_change {
    nanos time;
    uint32_t crowd;
    bool begins;
};

struct crowds {
    ARRAY(struct crowd) all;
    ARRAY(struct crowd_change) changes; /* by time, and then in the order of their adding */
};

/* No path may have passed `time` yet. */
void crowds_add(struct crowds *crowds, const struct dve_terrain *terrain, nanos time, struct crowd crowd);
void crowds_clear(struct crowds *crowds);
/* Of an avatar on that terrain, in any crowd or on its way back; 0 if there is no crowd. */
double crowds_top_speed(const struct crowds *crowds, const struct dve_terrain *terrain);

/* Each takes the own way's position from `own`. The first is for a path that has just started. */
void crowds_start(const struct crowds *crowds, const struct way *own, struct path *path, nanos join);
struct dve_motion crowds_locate(const struct crowds *crowds, const struct way *own, struct path *path,
                                nanos time);

/* Of the legs to, in and from crowds that the path takes from `from` up to and at `to`; 0 if it takes none.
 */
double crowds_top_speed_between(const struct crowds *crowds, const struct way *own, struct path path,
                                nanos from, nanos to);

/* If not, the path is on its own way at that time. */
static inline bool crowds_may_divert(const struct crowds *crowds, const struct path *path, nanos time)
{
    return path->is_diverted ||
           (path->changes < crowds->changes.count && crowds->changes.items[path->changes].time <= time);
}
