/* Who hears whom: the paper's communication strategies. A new one is a file and a row in neighbourhood.c. */
#pragma once

#include "common/base/error.h"
#include "common/text/numbers.h"
#include "common/world/grid.h"

struct neighbourhood {
    const struct neighbourhood_kind *kind;
    double radius;    /* INFINITY if there is no limit */
    uint32_t nearest; /* 0 if there is no limit */
};

/* A kind keeps an index of the served clients, by slot. */
struct neighbourhood_kind {
    const char *name;
    bool takes_nearest, takes_radius; /* its arguments, in this order */
    void *(*open)(const struct neighbourhood *neighbourhood);
    void (*close)(void *index);
    void (*put)(void *index, uint32_t slot, uint64_t id, struct point position);
    void (*remove)(void *index, uint32_t slot);
    /* Unless the relation is mutual, the neighbours must be all that are no farther than the first one. */
    struct found (*find)(void *index, const struct neighbourhood *neighbourhood, uint32_t slot,
                         struct point position);
    bool mutual;
};

extern const struct neighbourhood_kind NEIGHBOURHOOD_CIRCLE, NEIGHBOURHOOD_NEAREST, NEIGHBOURHOOD_HYBRID;

/* "circle:R", "nearest:U" or "hybrid:U:R". */
bool neighbourhood_parse(const char *text, struct neighbourhood *neighbourhood, struct error *error);
/* Release with g_free(). */
char *neighbourhood_to_text(const struct neighbourhood *neighbourhood);

struct neighbourhood neighbourhood_circle(double radius);
struct neighbourhood neighbourhood_nearest(uint32_t count);
