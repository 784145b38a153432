/* A variant's runs under --eval: what `dve gen` and then `dve eval` would do, or `dve eval` on given
 * logfiles. */
#pragma once

#include "bench/study/compare/variants.h"
#include "bench/study/trials/trial.h"

/* Refuses an option that could not change an evaluation. */
bool evaluation_heeds(const struct compare_request *request, const char *key, struct error *error);

struct scenario *evaluation_scenario(const struct compare_request *request, scenario_draft *draft,
                                     struct error *error);

/* Completes the variant's evaluator options from its scenario, and checks them. */
bool evaluation_prepare(const struct compare_request *request, struct variant *variant, struct error *error);

/* Writes summary.json to `folder`, which it makes, and returns it. */
json_t *evaluation_run(const struct variant *variant, unsigned repeat, const char *folder,
                       struct trial_progress progress, struct error *error);
