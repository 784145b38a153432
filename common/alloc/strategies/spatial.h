/* What kdtree, hilbert and voronoi share. Each keeps a map of one region for each server. Clients are handed
 * off as they cross its borders, and it is redrawn when a server has too much work. */
#pragma once

#include "common/alloc/strategies/hysteresis.h"
#include "common/alloc/strategies/workload.h"

// clang-format off
#define SPATIAL_PARAMS(interval) \
    {"interval", interval, "Time between looks at the servers' work"}, \
    {"tolerance", "1.1", "Borders move when a server has more than this multiple of its share of the work"}, \
    HYSTERESIS_PARAM("auto")
// clang-format on

struct spatial;

struct spatial_map {
    /* Moves borders, and assigns the clients of the regions that changed. `afresh` is for a new set of
     * servers. */
    void (*redraw)(struct spatial *spatial, const struct dve_world *world, bool afresh);
    /* The slot of the server whose region holds the point. */
    uint32_t (*locate)(struct spatial *spatial, const struct dve_world *world, struct point point);
};

/* The first member of a strategy's state. */
struct spatial {
    struct spatial_map map;
    struct workload workload;
    double hysteresis, margin; /* as the param gave it, and as it applies now */
    ARRAY(uint32_t) movers;    /* in this instant */
};

/* Reads SPATIAL_PARAMS. */
void spatial_init(struct spatial *spatial, const struct dve_world *world, struct spatial_map map);
void spatial_clear(struct spatial *spatial);

/* These two fit struct dve_strategy. */
void spatial_notify(void *state, const struct dve_world *world, enum dve_event event, uint32_t slot);
int64_t spatial_decide(void *state, const struct dve_world *world, const uint32_t *waiting, size_t count);
