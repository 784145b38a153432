/* A map of the world as text: lines of `region SERVER MIN_X MIN_Y MAX_X MAX_Y`. */
#pragma once

#include <dve/strategy.h>

#include "common/base/error.h"

/* Release with g_free(). */
char *region_file_text(const struct dve_region *regions, size_t count);

/* At least one region, or NULL. Release with free(). */
struct dve_region *region_file_read(const char *path, size_t *count, struct error *error);
