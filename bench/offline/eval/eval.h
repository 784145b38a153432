/* The evaluator: reads a world's events and costs one or more allocations of its clients to servers.
 * docs/evaluation.md defines every figure. It keeps no global state, so threads may each run their own. */
#pragma once

#include <jansson.h>

#include "bench/offline/eval/estimator.h"
#include "bench/offline/eval/neighbourhood.h"
#include "bench/offline/eval/source.h"
#include "common/scenario/capacities.h"

/* The paper's measures of one moment. */
struct eval_figures {
    uint64_t interserver_links, intraserver_links, overfull_clients;
};

struct eval_cost {
    double total, time, data, update, assign, overfull, avoidable;
    double path; /* the part of `update` that is for the time of deliveries */
};

struct eval_result {
    uint64_t clients, servers, updates, unserved, assignments, migrations;
    uint64_t deliveries, interserver_deliveries;
    double imbalance; /* the busiest server's deliveries over the mean, for their sizes; NAN if there were
                         none */
    double path_mean_ms, path_p95_ms; /* from mover to neighbour; NAN without sites */
    struct eval_cost cost;
    struct eval_figures final;
    /* No allocation that serves every client has a lower total. NAN if some client went unserved while a
     * server existed, or a coefficient is negative. */
    double lower_bound;
};

/* One allocation at a whole multiple of the sample period. */
struct eval_sample {
    nanos time;
    double current_cost, total_cost; /* per second since the last sample, and in all */
    uint64_t clients;
    struct eval_figures figures;
};

/* Each call may be NULL. `allocation` indexes the strategies, and is 0 without them. */
struct eval_observer {
    void *context;
    /* Each period from the first client's creation to the end. Counting links takes time. */
    void (*sample)(void *context, size_t allocation, const struct eval_sample *sample);
    /* Each assignment that changes a client's server, inside the window or not. */
    void (*assigned)(void *context, size_t allocation, const struct event *event);
    /* At the end, for a strategy that has a shard map: the text of a regions file. */
    void (*regions)(void *context, size_t allocation, const char *text);
    /* Now and then, with the share done. Returning false stops with STATUS_INTERRUPTED. */
    bool (*progress)(void *context, double done);
};

struct eval_settings {
    struct neighbourhood neighbourhood;
    const struct estimator *estimator; /* NULL to charge an update 1 + MISSING times */
    nanos from, to;                    /* what is charged and counted */

    /* If not 0, servers s0 onwards and the default costs stand in for the architecture events. */
    uint32_t servers;
    struct capacities capacity;

    /* If there are any, they stand in for the assignment events. All share the neighbour searches. */
    const char *const *strategies;
    size_t strategy_count;
    char *const
        *params; /* NAME=VALUE, ending with NULL; may be NULL. One that no strategy takes is an error */
    uint64_t seed;
    const struct bounds *bounds; /* of the world, for the strategies; NULL if unknown */

    struct eval_observer observer;
    nanos sample_period; /* above 0 */
};

/* The whole log under its own architecture and allocation, with seed 1 and a sample a second. */
struct eval_settings eval_settings_default(struct neighbourhood neighbourhood);

/* The kinds of logfile that these settings need, as source_from_paths() takes them. */
unsigned eval_needed_logfiles(const struct eval_settings *settings);

/* Each fills one result for each strategy, or just one if there are none. */
bool eval_source(const struct eval_settings *settings, struct event_source *source,
                 struct eval_result *results, struct error *error);
/* The events are in time order. */
bool eval_events(const struct eval_settings *settings, const struct event *events, size_t count,
                 struct eval_result *results, struct error *error);
/* Logfiles and folders of them, in any order. */
bool eval_paths(const struct eval_settings *settings, const char *const *paths, size_t count,
                struct eval_result *results, struct error *error);

/* The document that `dve eval --json` prints for one allocation. */
json_t *eval_result_json(const struct eval_result *result);
/* A number, or for unequal servers the list as text. */
json_t *capacities_json(const struct capacities *capacities);
