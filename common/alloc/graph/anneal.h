/* Simulated annealing of an allocation: links kept inside servers, against the price of moving. */
#pragma once

#include "common/alloc/graph/graph.h"
#include "common/alloc/survey.h"
#include "common/base/rng.h"

struct move_prices {
    double joined, left, fixed; /* a move costs these per client on the new server, on the old, and once */
    double crowding;            /* each pair on one server makes later moves dearer by this */
};

/* A server's work costs nothing from `least` to `most`, and outside that `stiffness` times the square of the
 * difference. */
struct work_range {
    double least, most, stiffness;
};

/* Clients are numbered as in `graph`, and servers from 0. */
struct anneal_problem {
    const struct graph *graph;
    uint32_t server_count;
    const struct load_range *ranges;
    const uint32_t *homes; /* each client's server before the plan; DVE_NONE if none of these */
    struct move_prices prices;
    const double *work; /* each client's; NULL if only head counts matter */
    const struct work_range *work_ranges;
    /* A move goes once to each server that has a neighbour. So a client's links to any one server cost
     * `copy_price` times their weight, up to `copy_weight`, which is that of one sure neighbour. */
    float copy_price, copy_weight;
    const float *seat_costs; /* of each client being on each server, by client; NULL if there are none */
};

struct annealed {
    double cut_before; /* the weight of the links between servers */
    double gain;       /* what the result saves, less the prices of its moves */
    double cost;       /* of the result: links, prices, copies, seats and work out of range */
};

bool anneal_fits(const struct anneal_problem *problem, const uint32_t *server_of);

/* Improves `server_of`, which must fit the ranges and still will, in about `steps` steps. */
struct annealed anneal(const struct anneal_problem *problem, uint32_t *server_of, uint64_t steps,
                       struct rng *rng);
