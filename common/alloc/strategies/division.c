#include "common/alloc/strategies/division.h"

static double size_of(const struct division *division, const struct dve_world *world,
                      struct division_node node)
{
    double size = 0;
    for (uint32_t i = node.first; i < node.first + node.count; i++)
        size += workload_size(world, division->servers[i].slot);
    return size;
}

/* Between the sorted clients before `below` and the rest. */
static double cut_position(const struct cut_item *clients, size_t count, size_t below, bool along_y)
{
    if (!below || below == count)
        return below ? INFINITY : -INFINITY;
    return (coordinate(clients[below - 1].position, along_y) + coordinate(clients[below].position, along_y)) /
           2;
}

void division_cut(const struct division *division, struct division_node node, const struct workload *workload,
                  const struct dve_world *world, struct cut_item *clients, size_t count)
{
    if (node.count == 1) {
        for (size_t i = 0; i < count; i++)
            clients[i].leaf = division->servers[node.first].slot;
        return;
    }
    const bool along_y = division->alternates ? node.depth % 2 : cuts_is_tall(clients, count);
    cuts_sort(clients, count, along_y);
    if (division->matches)
        cuts_sort(division->servers + node.first, node.count, along_y);
    const struct division_node lower = division_child(node, false), upper = division_child(node, true);
    const size_t below = workload_split(workload, clients, count,
                                        size_of(division, world, lower) / size_of(division, world, node));
    if (division->cuts)
        division->cuts[upper.first] = cut_position(clients, count, below, along_y);
    division_cut(division, lower, workload, world, clients, below);
    division_cut(division, upper, workload, world, clients + below, count - below);
}
