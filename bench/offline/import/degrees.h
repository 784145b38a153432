/* Latitude and longitude, which become metres on the plane that touches the Earth at an origin. */
#pragma once

#include "bench/offline/import/recording.h"

/* Each takes a sorted trace. */

/* For x and y that nothing names as degrees: fails with a question if they look like some. */
bool degrees_rule_out(const struct recording *trace, struct error *error);

/* x is the longitude and y the latitude. `origin` is "LAT,LON", or NULL for the middle of the area. */
bool degrees_to_metres(struct recording *trace, const char *origin, struct error *error);
