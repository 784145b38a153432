/* What grid and regions share: a map of rectangles, and handoff at their borders with hysteresis. */
#pragma once

#include "common/alloc/strategies/hysteresis.h"
#include "common/alloc/survey.h"
#include "common/base/memory.h"

struct zone_client {
    uint32_t zone; /* where it was last found; only a hint */
    bool queued;
};

struct zones {
    ARRAY(struct dve_region) map; /* set `stale` after changing it */
    ARRAY(uint32_t) servers;      /* the slot of each region's server, or DVE_NONE if that is absent */
    bool stale;
    double hysteresis; /* as the param gave it */
    double margin;     /* the hysteresis in force */
    ARRAY(struct zone_client) clients;
    ARRAY(uint32_t) queue;
};

/* Reads HYSTERESIS_PARAM. */
struct zones *zones_new(const struct dve_world *world);

/* These four fit struct dve_strategy, with a `struct zones` as the state. */
void zones_destroy(void *state);
void zones_notify(void *state, const struct dve_world *world, enum dve_event event, uint32_t slot);
int64_t zones_decide(void *state, const struct dve_world *world, const uint32_t *waiting, size_t count);
size_t zones_regions(void *state, const struct dve_world *world, const struct dve_region **regions);
