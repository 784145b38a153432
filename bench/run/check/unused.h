/* Options that a scenario sets, but that cannot change its run. They are named and not refused, since one
 * scenario often serves several runs, as in `dve compare --vary sync=t1,t2 --tick 800ms`. */
#pragma once

#include <glib.h>

#include "common/scenario/scenario.h"

/* A sentence for each, which begins with its flag and a space. Release with g_ptr_array_unref(). */
GPtrArray *scenario_unused_options(const struct scenario *scenario, bool simulated);
