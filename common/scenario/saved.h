/* The scenario.ini of a folder of results. Beside the options it has a line `input = SHA256 PATH` for each
 * file that they name, by which a rerun finds a file that has moved and notices one that has changed. */
#pragma once

#include "common/scenario/draft.h"

bool scenario_save(const struct scenario *scenario, const char *folder, struct error *error);

/* For a saved scenario at `path` that has no `input` line: takes the hashes from its folder, if it has any.
 */
void draft_read_summary_hashes(scenario_draft *draft, const char *path);

/* Points the scenario at the files that its draft's saved scenario ran with, and fails if one has changed. A
 * file that a flag names is taken as it is. */
bool scenario_find_saved_inputs(struct scenario *scenario, const scenario_draft *draft, struct error *error);
