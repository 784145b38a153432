/* The NAME=VALUE settings that belong to one strategy or sync technique. */
#pragma once

#include "common/base/error.h"
#include "common/base/nanos.h"

/* Tables of these end with a NULL name. */
struct param {
    const char *name, *fallback, *meaning;
};

/* Each reads the last setting of `param` in `params` (which ends with NULL), or else its fallback. */
const char *param_text(char *const *params, const struct param *param);
bool param_number(char *const *params, const struct param *param, double min, double max, double *value,
                  struct error *error);
bool param_time(char *const *params, const struct param *param, nanos *value, struct error *error);
/* A time from 1 ms to a year, for something that repeats. */
bool param_period(char *const *params, const struct param *param, nanos *value, struct error *error);
