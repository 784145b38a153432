/* The figures that a user's path names in a result. A path through a list, such as servers.cpu_percent, names
 * one for each item, unless it picks an item by id or position: servers.s2.cpu_percent. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "common/base/error.h"

struct reading {
    double value;      /* NAN for null or nothing; true is 1 */
    bool is_count;     /* it is an integer in the JSON */
    const char *where; /* the name of the innermost item, or NULL; it belongs to the document */
};

/* Turns servers[0].x into servers.0.x, and drops the wildcards of servers.*.x and servers[].x. Release with
 * g_free(). */
char *path_tidy(const char *path);

/* Whether a tidy path names a figure in `outline`, a document with every key that the result will have. */
bool path_check(const char *path, const json_t *outline, struct error *error);

/* At least one struct reading. Release with g_array_unref(). */
GArray *readings_at(const json_t *document, const char *path);
