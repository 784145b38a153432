/* Costs are fitted to the operations that the simulator counts for each probe, and not to live counts. The
 * error then covers all that a prediction goes through, and whatever the simulator leaves out falls to the
 * operations that come with it. */
#include "bench/study/calibrate/model.h"

#include <math.h>

#include "bench/run/costs/machine_file.h"
#include "bench/run/sim/cluster.h"
#include "bench/run/sim/meter.h"
#include "bench/study/calibrate/fit.h"
#include "bench/study/calibrate/probes.h"
#include "bench/support/interrupts/interrupts.h"
#include "bench/support/output/fields.h"
#include "common/part/part.h"

#define MOST_MEDIAN_ERROR 0.2
/* A few disturbed probes do little to the fit, but not one in five. */
#define WILD_ERROR 0.4
#define MOST_WILD_SHARE 0.2

enum {
    /* Costs decide how much a pass finds to do, and so the counts. A few rounds settle both. */
    ROUNDS = 3,
};

struct replay {
    struct cluster_hooks hooks;
    struct journal journal;
    const struct scenario *scenario;
    struct operations *operations;
    struct extent *extent;
};

static struct journal *begin(struct cluster_hooks *hooks, struct process *process)
{
    (void)process;
    return &((struct replay *)hooks)->journal;
}

static void ignore_event(struct journal *journal, const struct event *event)
{
    (void)journal, (void)event;
}

static void turn(struct cluster_hooks *hooks, struct process *process)
{
    (void)hooks;
    /* As a daemon that samples its counters would. */
    const nanos now = node_now(process->node), run_time = core_run_time(process->core, now);
    if (run_time >= 0)
        node_wake(process->node, now + SAMPLE_INTERVAL - run_time % SAMPLE_INTERVAL);
}

static void end(struct cluster_hooks *hooks, struct process *process)
{
    const struct replay *replay = (struct replay *)hooks;
    const struct measures *measures = &process->core->measures;
    if (measures->role != ROLE_SERVER)
        return;
    for (int term = 0; term < TERM_COUNT; term++)
        replay->operations->terms[term] += node_meter(process->node)->measured.terms[term];
    extent_add_server(replay->extent, replay->scenario, measures->counters.measured, measures->gauges);
}

/* Simulates a probe, and widens the extent of its mode of replication. */
static bool observe(const json_t *probe, const struct cpu_costs *costs, struct observation *observation,
                    struct extent *extents, struct error *error)
{
    struct scenario *scenario = probe_scenario(field_string(probe, "options", ""), error);
    if (!scenario)
        return false;
    *observation = (struct observation){.cpu = field_number(probe, "cpu_percent") / 100 * scenario->servers *
                                               (double)scenario->duration};
    struct replay replay = {{begin, turn, end},
                            {ignore_event},
                            scenario,
                            &observation->operations,
                            &extents[scenario->replication]};
    struct cluster *cluster =
        cluster_new(&(struct cluster_settings){scenario, &replay.hooks, 1, .costs = costs});
    while (cluster_step(cluster) && cluster_run_time(cluster) <= scenario_window(scenario).end)
        continue;
    cluster_free(cluster);
    scenario_free(scenario);
    return true;
}

static double three_decimals(double share)
{
    return round(share * 1000) / 1000;
}

static json_t *document(const json_t *probes, const json_t *hardware, const struct cpu_costs *costs,
                        const struct extent *extents, const double *errors, struct error *error)
{
    const size_t count = json_array_size(probes);
    json_auto_t *listed = json_deep_copy(probes);
    double worst = 0, wild = 0;
    for_each_numbered (index, probe, listed) {
        json_object_set_new(probe, "error", json_real(three_decimals(errors[index])));
        worst = fmax(worst, fabs(errors[index]));
        wild += fabs(errors[index]) > WILD_ERROR;
    }
    const double median = median_magnitude(errors, count);
    if (median > MOST_MEDIAN_ERROR || wild > MOST_WILD_SHARE * (double)count) {
        error_failed(
            error,
            "this machine is too noisy to calibrate: held-out probes were off by %.0f%% at the median, "
            "and %.0f of %zu by over %.0f%%; stop other programs, and try again",
            100 * median, wild, count, 100 * WILD_ERROR);
        return NULL;
    }
    return json_pack("{si ss ss sO s{sf sf} s{so so} so sO}", "format", MACHINE_FORMAT, "kind", "machine",
                     "version", DVE_VERSION, "hardware", hardware, "error", "median", three_decimals(median),
                     "worst", three_decimals(worst), "probed", machine_mode_key(REPLICATION_FORWARD),
                     extent_json(&extents[REPLICATION_FORWARD]), machine_mode_key(REPLICATION_SNAPSHOT),
                     extent_json(&extents[REPLICATION_SNAPSHOT]), "costs_us", costs_json(costs), "probes",
                     listed);
}

json_t *model_build(const json_t *probes, const json_t *hardware, struct trial_progress progress,
                    struct error *error)
{
    const size_t count = json_array_size(probes);
    g_autofree struct observation *observations = g_new(struct observation, count);
    struct extent extents[REPLICATION_SNAPSHOT + 1] = {0};
    struct cpu_costs costs = TYPICAL_COSTS;
    for (size_t pass = 0; pass < ROUNDS; pass++) {
        for_each_numbered (index, probe, probes) {
            if (interrupts_count()) {
                error_set(error, STATUS_INTERRUPTED, "interrupted");
                return NULL;
            }
            if (!observe(probe, &costs, &observations[index], extents, error))
                return NULL;
            trial_progress_update(&progress, (double)(pass * count + index + 1) / (double)(ROUNDS * count));
        }
        costs = fit_costs(observations, count);
    }
    g_autofree double *errors = g_new(double, count);
    fit_held_out_errors(observations, count, errors);
    return document(probes, hardware, &costs, extents, errors, error);
}
