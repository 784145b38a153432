/* From the options that were given to a whole scenario. It is here because some defaults come from the
 * movement or the trace. */
#pragma once

#include "common/scenario/draft.h"

/* Fills in every default and checks every rule. It reads the trace or stations file, and checks that the
 * other input files can be read. The names in `sync`, `alloc` and `param` are left to their own modules. */
struct scenario *scenario_resolve(const scenario_draft *draft, struct error *error);
