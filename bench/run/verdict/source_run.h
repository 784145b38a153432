/* What an evaluation must say about the run that its logfiles came from. */
#pragma once

#include <jansson.h>

/* For folders and logfiles, ending with NULL: the value of an evaluation's "source_run", if one of them is of
 * a run that was invalid or whose logs are not whole, or too coarse. Otherwise NULL. */
json_t *source_run_faults(const char *const *paths);
