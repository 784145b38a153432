/* Where the clients will be over the next interval, learnt from the past alone.
 *
 * A client is expected to do what earlier ones did from about the same place at about the same velocity:
 * its precedents. That covers waiting at a station, following a road and leaving by a door, with no model of
 * any of them. Each scene follows another precedent, so together they show how sure the forecast is. */
#pragma once

#include "common/alloc/graph/graph.h"
#include "common/base/nanos.h"

enum {
    QUARTERS = 4,           /* of the interval, each seen at its middle */
    MOMENTS = QUARTERS + 1, /* and then its end */
    MOST_DRAWS = 16,
    PRESENT_SCENES = 2, /* the links, and the vicinity */
};

struct forecast *forecast_new(nanos interval);
void forecast_free(struct forecast *forecast);

void forecast_notify(struct forecast *forecast, const struct dve_world *world, enum dve_event event,
                     uint32_t slot);
/* Call at the end of each instant. */
void forecast_observe(struct forecast *forecast, const struct dve_world *world);

/* What each scene will weigh. */
struct scene_weights {
    double present, moments[MOMENTS];
};

struct outlook {
    struct scene scenes[PRESENT_SCENES + MOST_DRAWS + MOMENTS]; /* the present first */
    size_t count;
    struct point *positions; /* behind the scenes; release with free() */
};

/* About `draws` scenes of the future for these client slots, shared among the moments by weight. */
struct outlook forecast_outlook(struct forecast *forecast, const struct dve_world *world,
                                const uint32_t *clients, uint32_t count, const struct scene_weights *weights,
                                uint32_t draws);
