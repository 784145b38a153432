/* Who hears whom: the paper's communication strategies. A new one is a file and a row in neighbourhood.c. */
#pragma once

#include "common/base/error.h"
#include "common/world/grid.h"

struct neighbourhood {
    const struct neighbourhood_kind *kind;
    double radius;    /* INFINITY if there is no limit */
    uint32_t nearest; /* 0 if there is no limit */
};

/* The served clients, by slot, kept so that their neighbours are quick to find. */
struct neighbour_index {
    void (*put)(struct neighbour_index *index, uint32_t slot, uint64_t id, struct point position);
    void (*remove)(struct neighbour_index *index, uint32_t slot);
    struct found (*find)(struct neighbour_index *index, uint32_t slot, struct point position);
    void (*close)(struct neighbour_index *index);
};

struct neighbourhood_kind {
    const char *name;
    bool takes_nearest, takes_radius; /* its arguments, in this order */
    /* Whether each client is a neighbour of its neighbours. If not, they must be all the clients that are no
     * farther, by distance and then id, than the first one found. */
    bool mutual;
    struct neighbour_index *(*open)(const struct neighbourhood *neighbourhood);
};

extern const struct neighbourhood_kind NEIGHBOURHOOD_CIRCLE, NEIGHBOURHOOD_NEAREST, NEIGHBOURHOOD_HYBRID;

/* "circle:R", "nearest:U" or "hybrid:U:R". */
bool neighbourhood_parse(const char *text, struct neighbourhood *neighbourhood, struct error *error);
/* Release with g_free(). */
char *neighbourhood_to_text(const struct neighbourhood *neighbourhood);

struct neighbourhood neighbourhood_circle(double radius);
struct neighbourhood neighbourhood_nearest(uint32_t count);
