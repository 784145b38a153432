/* Streams some columns of a CSV file of numbers that dve wrote. */
#pragma once

#include "common/base/error.h"

enum {
    COLUMN_LIMIT = 64,
};

/* Calls `take` for each row, with a value for each of `names`, which ends with NULL. An empty cell is NAN,
 * and a server's id is its number. A name that begins with '?' is of a column that older files lack, and is
 * then NAN; a file named so is one that older folders lack, and then has no rows. */
bool columns_read(const char *folder, const char *file, const char *const *names,
                  void (*take)(void *context, const double *values), void *context, struct error *error);
