/* Which daemon runs on which host, and on which cores. */
#pragma once

#include "bench/run/launch/hosts.h"
#include "common/scenario/scenario.h"

enum {
    BOTS_PROCESS_LIMIT = 1024,
};

/* One host's share. */
struct share {
    uint32_t servers; /* the most at once, over the `at` events; with `pin` none gives up its place */
    uint32_t serving; /* once all actions have been taken */
    uint32_t bots;
    GPtrArray *own_cores; /* with `pin`: a list of hardware threads for each server */
    char *other_cores;    /* with `pin`: the rest, for all other daemons; NULL if none */
};

struct server_seat {
    unsigned host;     /* index */
    const char *cores; /* NULL if not pinned */
    bool vacated;
    uint32_t server; /* once one has been started in it */
};

struct placement {
    const GPtrArray *hosts;
    struct share *shares; /* one for each host */
    unsigned main_host;
    uint32_t bots;   /* processes in all */
    GArray *servers; /* struct server_seat: those of the start, and then those to be added */
};

/* Gives roles to the hosts that have none, and deals out the servers. Needs no facts from the hosts. */
bool placement_deal(struct placement *placement, GPtrArray *hosts, const struct scenario *scenario,
                    struct error *error);
/* Then, from the hosts' cores and descriptor limits: the bots processes (`wanted`, unless 0), and `pin`. */
bool placement_fit(struct placement *placement, const struct scenario *scenario, uint32_t wanted,
                   struct error *error);
/* Appends an unpinned seat, for a server that the scenario did not foresee. */
void placement_add_server(struct placement *placement);
/* The next server to start, after `taken` others, gets the seat of this one, which has gone. */
void placement_reuse_seat(struct placement *placement, uint32_t server, unsigned taken);
void placement_clear(struct placement *placement);
