/* Pulo and Houle's running k-means: each update is compared with the present means, and then moves them.
 * capped is the repair that they propose: a full server cannot be joined. */
#include "common/alloc/catalogue.h"
#include "common/alloc/strategies/cells.h"

static void *cellular_create(const struct dve_world *world, const char *argument)
{
    (void)argument;
    return cells_new(world, false, true);
}

const struct dve_strategy STRATEGY_CELLULAR = {
    .version = DVE_STRATEGY_VERSION,
    .name = "cellular",
    .summary = "The server whose clients' mean position is nearest, however full it is",
    .params = (const struct dve_param[]){HYSTERESIS_PARAM("0"), {0}},
    .create = cellular_create,
    .destroy = cells_destroy,
    .notify = cells_notify,
    .decide = cells_decide,
};

static void *capped_create(const struct dve_world *world, const char *argument)
{
    (void)argument;
    return cells_new(world, true, true);
}

const struct dve_strategy STRATEGY_CAPPED = {
    .version = DVE_STRATEGY_VERSION,
    .name = "capped",
    .summary = "As cellular, but only servers with room may be joined",
    .params = (const struct dve_param[]){HYSTERESIS_PARAM("auto"), {0}},
    .create = capped_create,
    .destroy = cells_destroy,
    .notify = cells_notify,
    .decide = cells_decide,
};
