/* How far a world reaches along each line on which costs could bend, to hold it against the probes. */
#pragma once

#include <jansson.h>

#include "common/scenario/scenario.h"
#include "common/stats/measures.h"

enum dimension {
    DIMENSION_SERVERS,
    /* The rest are of one server. */
    DIMENSION_AVATARS,
    DIMENSION_UDP_SOCKETS,
    DIMENSION_TCP_SOCKETS,
    DIMENSION_NEIGHBOURS,
    DIMENSION_KINDS,
};

struct extent {
    double most[DIMENSION_KINDS];
};

/* The clients' sockets that reach a server with so many avatars. */
double server_sockets(const struct scenario *scenario, double avatars);

/* Widens the extent to hold one server, given its counters for the window and its gauges. */
void extent_add_server(struct extent *extent, const struct scenario *scenario, const uint64_t *counts,
                       const int64_t *gauges);

json_t *extent_json(const struct extent *extent);

/* A phrase for each way in which a world goes beyond what was `probed`, which is from extent_json(). */
json_t *extent_beyond(const struct extent *extent, const json_t *probed);
