#include "common/alloc/region_file.h"

#include <glib.h>
#include <inttypes.h>

char *region_file_text(const struct dve_region *regions, size_t count)
{
    GString *text = g_string_new("# dve-regions 1\n# region SERVER MIN_X MIN_Y MAX_X MAX_Y\n");
    for (const struct dve_region *region = regions; region < regions + count; region++)
        g_string_append_printf(text, "region s%" PRIu64 " %.17g %.17g %.17g %.17g\n", region->server_id,
                               region->min_x, region->min_y, region->max_x, region->max_y);
    return g_string_free(text, FALSE);
}
