/* Simulated annealing of who sits on which server: links kept inside servers, against the price of moving. */
#pragma once

#include "common/alloc/graph/graph.h"
#include "common/alloc/strategies/steward.h"
#include "common/base/rng.h"

struct fares {
    double joined, left, ticket; /* a move costs these per client on the new server, on the old, and once */
    double crowding;             /* each pair on one server makes later moves dearer by this */
};

/* Clients are numbered as in `graph`, and servers from 0. */
struct seating_problem {
    const struct graph *graph;
    uint32_t server_count;
    const struct load_range *ranges;
    const uint32_t *homes; /* each client's server before the plan; DVE_NONE if none of these */
    struct fares fares;
};

struct annealed {
    double cut_before; /* the weight of the links between servers */
    double gain;       /* net of fares */
    double cost;       /* of the result: links and fares */
};

bool seating_fits(const struct seating_problem *problem, const uint32_t *seats);

/* Improves `seats`, which must fit the ranges and still will, in about `steps` steps. */
struct annealed anneal(const struct seating_problem *problem, uint32_t *seats, uint64_t steps,
                       struct rng *rng);
