/* What follows from a scenario's snapshot options, for servers and clients alike. */
#pragma once

#include "common/scenario/scenario.h"
#include "common/snapshot/pose.h"

struct pose_units snapshot_units(const struct scenario *scenario);
/* The bytes that one snapshot may take under a budget in bits a second, headers included. SIZE_MAX for 0. */
size_t snapshot_budget_bytes(const struct scenario *scenario, uint64_t budget);
/* Whether the snapshot options suit each other and the world. */
bool snapshot_options_check(const struct scenario *scenario, struct error *error);
