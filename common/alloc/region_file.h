/* A map of the world as text: lines of `region SERVER MIN_X MIN_Y MAX_X MAX_Y`. */
#pragma once

#include <dve/strategy.h>

/* Release with g_free(). */
char *region_file_text(const struct dve_region *regions, size_t count);
