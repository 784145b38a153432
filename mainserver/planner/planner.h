/* Runs the allocation strategy, or follows the partition file, for the main server. It is a core of its own,
 * and live a process of its own, so that a slow or crashing strategy holds up nothing else. */
#pragma once

#include "common/link/core.h"
#include "common/scenario/scenario.h"

/* It answers on whatever channel the main server speaks, and finishes when that closes. */
struct core *planner_new(const struct scenario *scenario, struct driver *driver);
