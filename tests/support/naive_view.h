/* Scores sightings by brute force: every pair at every millisecond, with no index and no bound on speed. */
#pragma once

#include "common/scenario/scenario.h"
#include "tests/support/testing.h"

/* Holds the summary's `view`, and each class's, to the sightings in the files that match `pattern`. */
void naive_view_check(const struct scenario *scenario, const char *pattern, json_t *summary);
