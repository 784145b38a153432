/* Bezerra and Geyer's kd-tree. Cuts alternate between x and y, and give each side work in proportion to its
 * servers' sizes. An overloaded server recuts only the smallest subtree around it that has room for its work.
 */
#include <glib.h>

#include "common/alloc/catalogue.h"
#include "common/alloc/strategies/division.h"
#include "common/alloc/strategies/spatial.h"

struct kd {
    struct spatial spatial;
    struct division division;
};

static struct division_node root_of(const struct dve_world *world)
{
    return (struct division_node){.count = world->server_count};
}

static uint32_t kd_locate(struct spatial *spatial, const struct dve_world *world, struct point point)
{
    const struct division *division = &((struct kd *)spatial)->division;
    struct division_node node = root_of(world);
    while (node.count > 1)
        node = division_child(node, coordinate(point, node.depth % 2) >=
                                        division->cuts[division_child(node, true).first]);
    return division->servers[node.first].slot;
}

static void recut(struct kd *kd, const struct dve_world *world, struct division_node node)
{
    g_autofree uint32_t *clients = survey_clients(world);
    size_t count = world->client_count;
    if (node.depth) {
        count = 0;
        for (uint32_t i = node.first; i < node.first + node.count; i++)
            count += survey_clients_of(world, kd->division.servers[i].slot, clients + count);
    }
    g_autofree struct cut_item *items = cuts_items(world, clients, count);
    division_cut(&kd->division, node, &kd->spatial.workload, world, items, count);
    for (size_t i = 0; i < count; i++)
        workload_assign(&kd->spatial.workload, world, items[i].slot, items[i].leaf);
}

static bool has_room(const struct kd *kd, const struct dve_world *world, struct division_node node)
{
    const struct workload *workload = &kd->spatial.workload;
    double work = 0, share = 0;
    for (uint32_t i = node.first; i < node.first + node.count; i++) {
        work += workload->servers.items[kd->division.servers[i].slot];
        share += workload_share(workload, world, kd->division.servers[i].slot);
    }
    return work <= workload->tolerance * share;
}

/* Recuts this subtree if it must. Returns false if it has too much work, and so needs an ancestor's help. */
static bool relieve(struct kd *kd, const struct dve_world *world, struct division_node node)
{
    if (node.depth && !has_room(kd, world, node))
        return false;
    if (node.count > 1 &&
        !(relieve(kd, world, division_child(node, false)) && relieve(kd, world, division_child(node, true))))
        recut(kd, world, node);
    return true;
}

static void kd_redraw(struct spatial *spatial, const struct dve_world *world, bool afresh)
{
    struct kd *kd = (struct kd *)spatial;
    kd->division.matches = afresh;
    if (!afresh) {
        relieve(kd, world, root_of(world));
        return;
    }
    free(kd->division.servers);
    free(kd->division.cuts);
    kd->division.servers = workload_locate(world, world->server_order, world->server_count);
    kd->division.cuts = memory_new(world->server_count, sizeof(double));
    recut(kd, world, root_of(world));
}

static void *kd_create(const struct dve_world *world, const char *argument)
{
    (void)argument;
    struct kd *kd = NEW(struct kd);
    spatial_init(&kd->spatial, world, (struct spatial_map){kd_redraw, kd_locate});
    kd->division.alternates = true;
    return kd;
}

static void kd_destroy(void *state)
{
    struct kd *kd = state;
    spatial_clear(&kd->spatial);
    free(kd->division.servers);
    free(kd->division.cuts);
    free(kd);
}

const struct dve_strategy STRATEGY_KDTREE = {
    .version = DVE_STRATEGY_VERSION,
    .name = "kdtree",
    .summary = "Rectangles of equal work, recut around a server that has too much",
    .params = (const struct dve_param[]){SPATIAL_PARAMS("2s"), {0}},
    .any_order = true,
    .create = kd_create,
    .destroy = kd_destroy,
    .notify = spatial_notify,
    .decide = spatial_decide,
    .reads_work = true,
};
