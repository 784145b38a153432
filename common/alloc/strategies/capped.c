/* The repair of cellular that Pulo and Houle propose: a full server cannot be joined. */
#include "common/alloc/catalogue.h"
#include "common/alloc/strategies/cells.h"

static void *capped_create(const struct dve_world *world, const char *argument)
{
    (void)world, (void)argument;
    return cells_new(true, true);
}

const struct dve_strategy STRATEGY_CAPPED = {
    .version = DVE_STRATEGY_VERSION,
    .name = "capped",
    .summary = "As cellular, but only servers with room may be joined",
    .create = capped_create,
    .destroy = cells_destroy,
    .notify = cells_notify,
    .decide = cells_decide,
};
