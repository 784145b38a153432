/* "Did you mean ...?" for every name that a user can mistype. */
#pragma once

#include <stddef.h>

#include "common/base/error.h"

/* `names` ends with NULL. NULL if none is near enough to be a slip. */
const char *suggest_nearest(const char *given, const char *const *names);

/* Sets "unknown WHAT 'GIVEN'; did you mean 'NEAREST'?" as bad input, and lists the names if they are few. */
void suggest_set_error(struct error *error, const char *what, const char *given, const char *const *names);

/* False, like error_input(). */
#define error_unknown(error, what, given, names) \
    (suggest_set_error(error, what, given, names), error_result())

/* Finds `given`, in any letter case, in a table whose rows of `row_size` bytes each begin with a name. NULL,
 * with the error above, if it is not there. */
const void *suggest_find_row(const void *rows, size_t count, size_t row_size, const char *what,
                             const char *given, struct error *error);

#define FIND_ROW(table, what, given, error) \
    suggest_find_row(table, sizeof(table) / sizeof((table)[0]), sizeof((table)[0]), what, given, error)
