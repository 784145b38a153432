/* Where the clients will be until the next plan, and how often they will report, learnt from the past alone.
 *
 * A client is expected to do what earlier ones did from about the same place at about the same velocity:
 * its precedents. That covers waiting at a station, following a road and leaving by a door with no model of
 * any of them. Each scene follows another precedent, so together they show how sure the forecast is. */
#pragma once

#include "common/alloc/graph.h"
#include "common/base/nanos.h"

enum {
    FORECAST_SCENES = 24, /* at most */
};

struct forecast *forecast_new(nanos interval);
void forecast_free(struct forecast *forecast);

void forecast_notify(struct forecast *forecast, const struct dve_world *world, enum dve_event event,
                     uint32_t slot);

/* Call at the end of each instant, with whether it has a plan, before any forecast_scenes(). */
void forecast_observe(struct forecast *forecast, const struct dve_world *world, bool planning);

struct outlook {
    struct scene scenes[FORECAST_SCENES]; /* the present first; weights are updates per client */
    size_t count;
    struct point *positions; /* behind the scenes; release with free() */
};

/* About `draws` scenes of the future for these client slots. Those of the next plan's moment weigh
 * `afterwards` intervals together. */
struct outlook forecast_outlook(struct forecast *forecast, const struct dve_world *world,
                                const uint32_t *clients, uint32_t count, uint32_t draws, double afterwards);
