#include "common/alloc/strategies/spatial.h"

void spatial_init(struct spatial *spatial, const struct dve_world *world, struct spatial_map map)
{
    *spatial = (struct spatial){.map = map, .hysteresis = hysteresis_read(world)};
    workload_init(&spatial->workload, world);
}

void spatial_clear(struct spatial *spatial)
{
    workload_clear(&spatial->workload);
    free(spatial->movers.items);
}

void spatial_notify(void *state, const struct dve_world *world, enum dve_event event, uint32_t slot)
{
    struct spatial *spatial = state;
    workload_notify(&spatial->workload, world, event, slot);
    if (event == DVE_CLIENT_MOVED && world->clients[slot].server != DVE_NONE)
        ARRAY_PUSH(spatial->movers) = slot;
}

/* A client stays while its server's region holds it, or one of eight points at the margin around it. */
static void place(struct spatial *spatial, const struct dve_world *world, uint32_t client)
{
    static const struct point AROUND[] = {{1, 0},
                                          {0, 1},
                                          {-1, 0},
                                          {0, -1},
                                          {M_SQRT1_2, M_SQRT1_2},
                                          {-M_SQRT1_2, M_SQRT1_2},
                                          {-M_SQRT1_2, -M_SQRT1_2},
                                          {M_SQRT1_2, -M_SQRT1_2}};
    const struct point at = survey_position(world, client);
    const uint32_t own = world->clients[client].server, server = spatial->map.locate(spatial, world, at);
    for (size_t i = 0; server != own && own != DVE_NONE && i < COUNT_OF(AROUND); i++) {
        const struct point near = {at.x + spatial->margin * AROUND[i].x,
                                   at.y + spatial->margin * AROUND[i].y};
        if (spatial->map.locate(spatial, world, near) == own)
            return;
    }
    workload_assign(&spatial->workload, world, client, server);
}

int64_t spatial_decide(void *state, const struct dve_world *world, const uint32_t *waiting, size_t count)
{
    struct spatial *spatial = state;
    struct workload *workload = &spatial->workload;
    const bool afresh = workload->servers_changed;
    for (size_t i = 0; !afresh && i < count; i++)
        place(spatial, world, waiting[i]);
    for (size_t i = 0; !afresh && i < spatial->movers.count; i++)
        if (world->clients[spatial->movers.items[i]].present)
            place(spatial, world, spatial->movers.items[i]);
    spatial->movers.count = 0;

    if (workload_is_due(workload, world)) {
        workload_measure(workload, world);
        spatial->margin = hysteresis_among(spatial->hysteresis, world, world->server_count);
        if (afresh ||
            workload_ratio(workload, world, workload_busiest(workload, world)) > workload->tolerance)
            spatial->map.redraw(spatial, world, afresh);
    }
    return workload_next(workload);
}
