/* Whether a result has got worse since an earlier one. docs/experiments.md describes the rules and the
 * summary. */
#pragma once

#include <jansson.h>

#include "common/base/error.h"

struct diff_request {
    const char *old, *new; /* folders */
    double tolerance;      /* a share of each old figure */
    char **metrics;        /* ends with NULL; NULL for the usual ones */
};

json_t *diff_run(const struct diff_request *request, struct error *error);

/* For people. Release with g_free(). */
char *diff_table(const json_t *summary);
