/* What metis and refine share: when to plan, where joiners go between plans, and the rule that no server is
 * overfull while another has room. */
#pragma once

#include "common/alloc/strategies/centres.h"
#include "common/base/nanos.h"

// clang-format off
#define PERIODIC_PARAMS \
    {"interval", "10s", "Time between plans"}, \
    {"overload", "1.25", "If capacity is short, the greatest load, as a multiple of an even one (live: 1)"}
// clang-format on

struct periodic {
    nanos interval, due;
    double overload; /* when capacity is short: a server's greatest load, as a multiple of an even one */
    bool changed;    /* since the last plan */
    bool servers_changed, may_be_overfull, loads_changed;
    uint64_t capacity; /* of all servers */
    struct kdtree *nearby;
    struct centres centres; /* as of the last plan */
    ARRAY(uint32_t) votes;  /* by server; all zero between uses */
};

/* Reads PERIODIC_PARAMS. */
void periodic_init(struct periodic *periodic, const struct dve_world *world);
void periodic_clear(struct periodic *periodic);
void periodic_notify(struct periodic *periodic, const struct dve_world *world, enum dve_event event,
                     uint32_t slot);

/* Whether this instant calls for a plan: the interval is over, a server came or went, or all are waiting. */
bool periodic_is_due(const struct periodic *periodic, const struct dve_world *world, size_t waiting);

/* For an instant without a plan: places those that wait, and moves overfull clients to any room. */
void periodic_fit(struct periodic *periodic, const struct dve_world *world, const uint32_t *waiting,
                  size_t count);

/* Before a plan that improves on the present: the same, and every load ends up within its range. */
void periodic_prepare(struct periodic *periodic, const struct dve_world *world, const uint32_t *waiting,
                      size_t count);

/* After any plan: brings every load into its range, and starts the next interval. */
void periodic_finish(struct periodic *periodic, const struct dve_world *world);

/* What a strategy's decide() returns. */
nanos periodic_next(const struct periodic *periodic);

/* Up to the capacity; or, if all servers together have too little, from there upwards. */
struct load_range periodic_range(const struct periodic *periodic, const struct dve_world *world,
                                 uint32_t server);
