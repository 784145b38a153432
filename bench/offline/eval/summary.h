/* An evaluation's results, for programs and for people. */
#pragma once

#include <stdio.h>

#include "bench/offline/eval/eval.h"

/* What `dve eval --json` prints for one allocation: eval_result_json(), and the settings that it came from.
 */
json_t *eval_allocation_json(const struct eval_settings *settings, const struct eval_result *results,
                             size_t allocation);
/* The same for a single allocation. For several, their documents under "allocations". */
json_t *eval_summary_json(const struct eval_settings *settings, const struct eval_result *results);

/* A list with a document for each allocation, that has the keys which its result will have. */
json_t *eval_outline(const struct eval_settings *settings);

/* A table of such a summary, with a column for each allocation. */
void eval_summary_print(const json_t *summary, FILE *out);
