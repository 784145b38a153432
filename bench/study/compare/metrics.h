/* The figures that variants are compared on: one number from each run's summary. */
#pragma once

#include "bench/study/compare/compare.h"
#include "common/scenario/scenario.h"

struct metric {
    char *name; /* as --metric takes it: "max:servers.cpu_percent" */
    char *path;
    const char *title;
    const struct reduction *reduction; /* of a path through a list */
    double grain;                      /* the share of itself below which a change means nothing, or 0 */
    bool is_cost;                      /* lower is better; other metrics only describe */
};

typedef ARRAY(struct metric) metrics;

/* Two of them, to draw against each other. */
struct plot {
    size_t y, x;
};

typedef ARRAY(struct plot) plots;

#define FEATURE_AUTOSCALE (1u << (REPLICATION_SNAPSHOT + 1))
#define FEATURE_SNAPSHOTS_PER_CLIENT (FEATURE_AUTOSCALE << 1) /* with a socket for each avatar */

/* Those asked for, or the mode's usual ones. `features` has a bit for each replication_mode among the
 * variants, and each FEATURE that one of them has. Clear `all` whatever the result. */
bool metrics_choose(const struct compare_request *request, unsigned features, bool predicts_cpu, metrics *all,
                    struct error *error);
/* The usual metric of a class of avatars. */
bool metrics_add_class(metrics *all, const char *name, bool has_snapshots, struct error *error);
/* Unless it is there already. */
bool metrics_add(metrics *all, const char *name, struct error *error);
/* The plots that were asked for, or the usual one. Adds any metric that they need. */
bool metrics_plot(const struct compare_request *request, unsigned features, metrics *all, plots *drawn,
                  struct error *error);
void metrics_clear(metrics *all);

enum better {
    BETTER_NEITHER,
    BETTER_LOWER,
    BETTER_HIGHER,
};

/* A count that is only an ingredient of a cost, such as migrations, is better lower if it stands `alone`: the
 * user has asked for it by name. */
enum better metric_better(const struct metric *metric, bool alone);

/* NAN if any of its parts is null. */
double metric_value(const struct metric *metric, const json_t *summary);
/* What one more event would add to that; 0 if it counts none. */
double metric_step(const struct metric *metric, const json_t *summary);
