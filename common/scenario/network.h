/* The emulated network of a scenario. Whatever depends on its delays asks here, and reads no option. */
#pragma once

#include "common/scenario/scenario.h"
#include "common/wire/net_path.h"

struct path_end {
    bool is_server;
    uint32_t id;
};

static inline struct path_end at_avatar(uint32_t avatar)
{
    return (struct path_end){false, avatar};
}

static inline struct path_end at_server(uint32_t server)
{
    return (struct path_end){true, server};
}

/* At least one end is a server. With sites, only a scenario from scenario_resolve() can tell. */
struct net_path network_path(const struct scenario *scenario, struct path_end from, struct path_end to);
/* What a client link has unless the main server says otherwise. */
struct net_path network_usual_path(const struct scenario *scenario);

/* Bounds on every path of a run, those of outside clients included. */
struct worst_case {
    nanos client;                     /* one way on a client link, with its jitter */
    nanos server;                     /* one way between servers */
    nanos client_queue, server_queue; /* what full queues can add to those */
    nanos jitter;
    double loss;
};

struct worst_case network_worst_case(const struct scenario *scenario);

/* Whether the avatars of some class cannot share a socket, since each has a rate or a delay of its own. */
bool network_has_own_links(const struct scenario *scenario);
/* Refuses links that cannot be emulated as they are described. */
bool network_check(const struct scenario *scenario, struct error *error);

#define LEAST_PATIENCE (3 * SECOND)

/* How long a move waits for its ACKs, or for the snapshot that confirms it. */
nanos scenario_patience(const struct scenario *scenario);
