/* One --vary: an option and the values to try. */
#pragma once

#include <glib.h>

#include "common/base/error.h"

enum {
    VARIANT_LIMIT = 1000,
};

struct axis {
    const char *key;   /* a scenario option's proper name, "scenario", "neighbours" or "estimator" */
    char *label;       /* the same, or param.NAME */
    char *prefix;      /* what each value needs before it: "NAME=" for param.NAME, else "" */
    GPtrArray *values; /* of strings; at least one */
    /* If two or more values are quantities, and those all differ: each value in `unit`, or NAN for a word
     * such as "none". Otherwise NULL. */
    double *numbers;
    const char *unit;
};

/* Clear the axis whatever the result. */
bool axis_parse(const char *text, struct axis *axis, struct error *error);
void axis_clear(struct axis *axis);

/* The option that a value sets in place of the axis's own, as in priority=error,replication=forward; or NULL.
 */
const char *axis_other_option(const struct axis *axis, const char *value);
