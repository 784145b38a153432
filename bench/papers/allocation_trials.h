/* The results of the allocation experiment, between its parts. */
#pragma once

#include "bench/offline/eval/eval.h"

enum station_set_name {
    CITY,
    WELLS10,
    WELLS50,
    STATION_SETS,
};

enum {
    PAPER_SECONDS = 150,
    PAPER_SAMPLE_SECONDS = 10,
    PAPER_SAMPLES = PAPER_SECONDS / PAPER_SAMPLE_SECONDS + 1,
    PAPER_CAPACITY = 32,
    PAPER_LOADS = 4,
    RANDOM = 0, /* among the strategies */
    CELLULAR = 1,
};

extern const char *const STATION_SET_NAMES[STATION_SETS];
extern const uint32_t LOADS[PAPER_LOADS];

struct curves {
    double total_cost[PAPER_SAMPLES], overfull_percent[PAPER_SAMPLES];
};

/* One workload, under every strategy. */
struct trial {
    enum station_set_name stations;
    uint32_t clients, load, servers;
    struct neighbourhood neighbourhood;
    struct eval_result *results; /* by strategy, like the next */
    struct curves *curves;       /* only for the smallest circle, which the paper plots; else NULL */
};

struct trials {
    struct trial *items;
    size_t count;
    const char **strategies;
    size_t strategy_count;
    char **params;
};

/* A strategy's name as a JSON string; a plug-in's path need not be UTF-8. */
json_t *trials_name(const struct trials *trials, size_t strategy);

/* NULL if that number of clients was left out. */
const struct curves *trials_curves(const struct trials *trials, enum station_set_name stations,
                                   uint32_t clients, uint32_t load, size_t strategy);

/* Each returns an array for the summary. */
json_t *trials_findings(const struct trials *trials);
json_t *trials_figures(const struct trials *trials);
json_t *trials_ranking(const struct trials *trials);
