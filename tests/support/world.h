/* A simulated world in memory, with all that it logged and delivered. It fails the test the moment two
 * servers act as one avatar's owner. */
#pragma once

#include "bench/run/sim/cluster.h"
#include "common/movement/population.h"
#include "tests/support/scenarios.h"
#include "tests/support/testing.h"

struct world {
    struct cluster_hooks hooks;
    struct journal journal;
    struct scenario *scenario;
    struct population *population;
    struct cluster *cluster;
    uint32_t highest_avatar;

    GArray *events, *deliveries;
    struct measures main, bots;     /* as they ended */
    uint64_t counts[COUNTER_KINDS]; /* in the window, over the daemons that ended in order */
    uint64_t totals[COUNTER_KINDS];
    GHashTable *final_owners; /* avatar to how many servers owned it when they stopped */
    size_t final_stays;       /* in any state */
};

/* Leaves them as they are unless DVE_SEEDS=FIRST:COUNT is set. */
void seeds_choose(uint64_t *first, uint64_t *count);

struct world *world_new(const char *options, uint32_t bots_processes, nanos stream_lag);
void world_free(struct world *world);
typedef struct world test_world;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(test_world, world_free)

/* NEVER runs it to its end. */
void world_run_until(struct world *world, nanos run_time);
/* As the option `at` would, now: "drain:s1". False if it is refused. */
bool world_act(struct world *world, const char *action);

/* After the end. */
void assert_one_owner_each(const struct world *world);
void assert_no_delivery_doubled(const struct world *world);
void assert_log_is_consistent(const struct world *world);
/* Those three, and every delivery and ACK of a still world. */
void assert_all_arrived(const struct world *world);

/* The deliveries that the window's moves call for, if nobody moves, joins or leaves: by comparing all pairs.
 */
uint64_t still_deliveries(const struct scenario *scenario);

/* The path of an allocation logfile that keeps sending random avatars to random servers. */
const char *shuffling_partition(int avatars, int servers, int seconds, int each_second);
