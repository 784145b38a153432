/* The user's own shard map. */
#include "common/alloc/catalogue.h"
#include "common/alloc/region_file.h"
#include "common/alloc/strategies/zones.h"

static void *regions_create(const struct dve_world *world, const char *path)
{
    struct zones *zones = zones_new(world);
    struct error error;
    zones->map.items = region_file_read(path, &zones->map.count, &error);
    zones->map.capacity = zones->map.count;
    if (!zones->map.items)
        world->fail(world, "%s", error.message);
    return zones;
}

const struct dve_strategy STRATEGY_REGIONS = {
    .version = DVE_STRATEGY_VERSION,
    .name = "regions",
    .summary = "Rectangles from a file, with handoff at their borders",
    .params = (const struct dve_param[]){HYSTERESIS_PARAM("auto"), {0}},
    .create = regions_create,
    .destroy = zones_destroy,
    .notify = zones_notify,
    .decide = zones_decide,
    .regions = zones_regions,
};
