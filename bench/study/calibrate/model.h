/* From measured probes to a machine file. */
#pragma once

#include <jansson.h>

#include "bench/study/trials/trial.h"

/* Each of the `probes` has "options", as probe_scenario() takes them, and the mean "cpu_percent" of its
 * servers. Fails if they fit too badly to predict from. */
json_t *model_build(const json_t *probes, const json_t *hardware, struct trial_progress progress,
                    struct error *error);
