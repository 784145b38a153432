/* Pulo and Houle's static baseline. */
#include "common/alloc/catalogue.h"
#include "common/base/rng.h"

static int64_t random_decide(void *state, const struct dve_world *world, const uint32_t *waiting,
                             size_t count)
{
    (void)state;
    for (size_t i = 0; i < count; i++) {
        struct rng rng = rng_stream(world->seed, "random allocation", world->clients[waiting[i]].id);
        world->assign(world, waiting[i], world->server_order[rng_below(&rng, world->server_count)]);
    }
    return DVE_NEVER;
}

const struct dve_strategy STRATEGY_RANDOM = {
    .version = DVE_STRATEGY_VERSION,
    .name = "random",
    .summary = "A random server for each client, for as long as both last",
    .ignores_moves = true,
    .decide = random_decide,
};
