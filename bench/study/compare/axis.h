/* One --vary: an option and the values to try. */
#pragma once

#include <glib.h>

#include "common/base/error.h"

struct axis {
    const char *key;   /* a scenario option's proper name, "scenario", "neighbours" or "estimator" */
    char *label;       /* the same, or param.NAME */
    char *prefix;      /* what each value needs before it: "NAME=" for param.NAME, else "" */
    GPtrArray *values; /* of strings; at least one */
};

/* Clear the axis whatever the result. */
bool axis_parse(const char *text, struct axis *axis, struct error *error);
void axis_clear(struct axis *axis);
