/* What truly happened in a simulated world, by brute force over every planned position. */
#pragma once

#include "bench/run/scoring/awareness.h"
#include "tests/support/world.h"

/* One visit's planned positions: where it joined, and then each move. */
struct waypoint {
    nanos time;
    struct point position;
};

struct track {
    struct visit visit;
    ARRAY(struct waypoint) waypoints;
};

typedef ARRAY(struct track) tracks;

/* Runs a world to its end. */
struct world *world_finished(const char *options);

tracks tracks_of(const struct world *world);
void tracks_clear(tracks *all);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tracks, tracks_clear)

/* By its latest planned position; false outside its visit. */
bool track_is_near(const struct track *track, nanos time, struct point centre, double radius);

/* Gives `expected`, `missed` and `racing`, for a world that held nothing. */
struct awareness_score score_by_brute_force(const struct world *world);

/* For an allocation that never changes. */
uint32_t owner_of(const struct world *world, uint32_t avatar);
