/* Turns samples into lines one for one, and works out when clients join and leave. */
#pragma once

#include "bench/offline/import/output.h"

/* Takes a trace that is sorted BY_TIME. A client leaves with its last sample before a logout, a login or a
 * silence longer than `gap`. A gap of 0 is ten times the median step between a client's samples. With
 * `all_stay`, everybody leaves at the end of the trace. */
bool visits_write(struct recording *trace, nanos gap, bool all_stay, struct output *output,
                  struct error *error);
