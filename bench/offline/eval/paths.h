/* The logged network, and how long each delivery takes through it: from the mover to its server, on to the
 * neighbour's server, and from there to the neighbour. */
#pragma once

#include "bench/offline/eval/arena.h"
#include "common/alloc/allocator.h"
#include "common/stats/histogram.h"

struct location {
    bool is_known;
    uint32_t site;
    nanos delay;
};

/* Of clients or of servers. The log may give one before its owner exists. */
struct locations {
    struct slots ids;
    ARRAY(struct location) logged;  /* by the slots of `ids` */
    ARRAY(struct location) present; /* by the arena's slots */
};

/* All zero is a log that has no sites. */
struct network_map {
    nanos **latencies; /* from site to site; one more than the latency, so that 0 or a NULL row is a gap */
    struct locations clients, servers;
    double price;
    bool has_gap;
    struct error gap; /* the first thing that a delivery needed, and the log lacked */
};

/* What one allocation's deliveries have taken. */
struct path_times {
    struct histogram *times; /* NULL until there is one */
    __uint128_t unpriced;    /* nanoseconds, since the price was last set */
    double cost;             /* of those before */
};

void paths_clear(struct network_map *map);
void paths_take(struct network_map *map, const struct arena *arena, const struct event *event);
/* For a client or server that has just taken that slot of the arena. */
void paths_locate(struct locations *locations, uint64_t id, uint32_t slot);

/* For strategies, which then see the map as it is at each instant. */
struct site_source paths_site_source(const struct network_map *map);

void paths_charge(struct network_map *map, const struct arena *arena, size_t placement, uint32_t mover,
                  struct found neighbours, uint64_t weight, struct path_times *times);
double paths_cost(const struct network_map *map, const struct path_times *times);
