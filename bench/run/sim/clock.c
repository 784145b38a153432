/* Each node's own time. */
#include "bench/run/sim/state.h"

nanos node_now(const struct node *node)
{
    return node->network->now + node->clock_offset;
}

void node_pause(struct node *node, nanos duration)
{
    node->busy_until = nanos_max(node->busy_until, node->network->now) + duration;
}
