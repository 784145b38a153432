#include "common/alloc/graph/nearby.h"

#include "common/alloc/survey.h"

void nearby_notify(struct kdtree *tree, const struct dve_world *world, enum dve_event event, uint32_t slot)
{
    if (event == DVE_CLIENT_JOINED || event == DVE_CLIENT_MOVED)
        kdtree_put(tree, slot, world->clients[slot].id, survey_position(world, slot));
    else if (event == DVE_CLIENT_LEFT)
        kdtree_remove(tree, slot);
}

struct found nearby_find(struct kdtree *tree, const struct dve_world *world, uint32_t client)
{
    const uint32_t most = world->nearest && world->nearest < NEARBY_LIMIT ? world->nearest : NEARBY_LIMIT;
    return kdtree_nearest(tree, survey_position(world, client), most, nearby_reach(world), client);
}

double nearby_reach(const struct dve_world *world)
{
    return world->nearest && world->radius == 0 ? HUGE_VAL : world->radius;
}
