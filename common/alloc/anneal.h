/* Simulated annealing of who sits on which server: links kept inside servers, against the price of moving. */
#pragma once

#include "common/alloc/graph.h"
#include "common/alloc/planner.h"
#include "common/base/rng.h"

/* Clients are numbered as in `graph`, and servers from 0. */
struct seating_problem {
    const struct graph *graph;
    uint32_t server_count;
    const struct load_range *ranges;
    const uint32_t *homes;       /* each client's server before the plan; DVE_NONE if none of these */
    double joined, left, ticket; /* a move costs these per client on the new server, on the old, and once */
    double crowding;             /* the price of each pair on one server: dearer moves later on */
};

/* Improves `seats`, which must respect the ranges and still will, in about `steps` steps. Returns their
 * cost, which compares only with others for the same problem. */
double anneal(const struct seating_problem *problem, uint32_t *seats, uint64_t steps, struct rng *rng);
