/* The stations and edges of the `stations` movement. docs/movement.md gives the file format. */
#pragma once

#include "common/base/error.h"
#include "common/base/memory.h"
#include "common/base/nanos.h"
#include "common/base/point.h"

enum {
    STATION_LIMIT = 10000,
    STATION_EDGE_LIMIT = 200000,
};

struct station {
    nanos min_wait, max_wait;
    double wander;
    ARRAY(uint32_t) edges; /* the stations that can come next */
};

struct station_set {
    ARRAY(struct station) stations; /* at least one */
    ARRAY(struct point) positions;  /* of each */
};

/* `source` is a built-in set, which is scaled to the world's side, or else a file, which must fit in it. */
struct station_set *station_set_load(const char *source, double side, struct error *error);
void station_set_free(struct station_set *set);
