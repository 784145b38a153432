/* Samples the piecewise straight paths of the simulators' formats at a fixed period. */
#pragma once

#include "bench/offline/import/output.h"

/* Where a client that goes straight from one waypoint to the next is at `time`, which lies between them. */
struct point waypoints_position(const struct sample *from, const struct sample *to, nanos time);

/* The trace is sorted BY_CLIENT. Each client gets a line at its start, at each multiple of `period`, and at
 * the end of the trace. */
bool waypoints_write(const struct recording *trace, nanos period, struct output *output, struct error *error);
