/* A point that stands for each server, and the search for the nearest. All zero is empty. */
#pragma once

#include "common/alloc/survey.h"
#include "common/base/memory.h"

/* As the `allowance` below: any server may be joined. */
#define ANY_LOAD UINT32_MAX

struct centre {
    struct point position;
    bool placed;
};

struct centres {
    ARRAY(struct centre) by_server;
    uint32_t placed;
    struct grid *grid; /* only for many servers */
    double spacing;
    size_t moves_since_indexed;
};

void centres_clear(struct centres *centres);
void centres_put(struct centres *centres, uint32_t server, struct point position);
void centres_remove(struct centres *centres, uint32_t server);

static inline bool centres_has(const struct centres *centres, uint32_t server)
{
    return server < centres->by_server.count && centres->by_server.items[server].placed;
}

/* The nearest among `own` (which may be DVE_NONE) and the servers whose load is below their capacity or
 * below `allowance`. Ties go to `own`, then to the lower id. DVE_NONE if none of them has a centre. */
uint32_t centres_nearest(struct centres *centres, const struct dve_world *world, struct point point,
                         uint32_t own, uint32_t allowance);

/* The same for a client, which keeps its server until it is past the border between the two centres by the
 * margin that `hysteresis` gives. */
uint32_t centres_choose(struct centres *centres, const struct dve_world *world, uint32_t client,
                        uint32_t allowance, double hysteresis);
