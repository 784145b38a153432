/* INI syntax: inih's, with quoted values and lines of any length. Sections only group lines for the reader.
 */
#pragma once

#include <glib.h>

#include "common/base/error.h"

/* `origin` is "SOURCE:LINE". */
typedef bool ini_visitor(void *context, const char *key, const char *value, const char *origin,
                         struct error *error);

bool ini_visit(const char *text, const char *source, ini_visitor *visit, void *context, struct error *error);

/* Appends a line that reads back as exactly `value`. */
void ini_append(GString *text, const char *key, const char *value);
