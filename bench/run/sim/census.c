#include "bench/run/sim/census.h"

#include "bench/run/sim/cluster.h"

struct taker {
    struct cluster_hooks hooks;
    struct journal journal;
    struct awareness *awareness;
    struct census *census;
    struct error failure;
};

static void ignore_event(struct journal *journal, const struct event *event)
{
    (void)journal;
    (void)event;
}

static void score_delivery(struct journal *journal, struct delivery delivery)
{
    awareness_add(CONTAINER_OF(journal, struct taker, journal)->awareness, delivery);
}

static struct journal *begin(struct cluster_hooks *hooks, struct process *process)
{
    (void)process;
    return &((struct taker *)hooks)->journal;
}

static void end(struct cluster_hooks *hooks, struct process *process)
{
    struct taker *taker = (struct taker *)hooks;
    const struct core *core = process->core;
    for (int counter = 0; counter < COUNTER_KINDS; counter++)
        taker->census->counts[counter] += core->measures.counters.measured[counter];
    if (taker->failure.status)
        return;
    if (core->measures.problems.count)
        error_failed(&taker->failure, "%s", core->measures.problems.items[0].text);
    else if (core->state == CORE_FAILED)
        error_failed(&taker->failure, "%s ended early: %s", process->name, core->error.message);
}

bool census_take(const struct scenario *scenario, const char *spill_folder, struct census *census,
                 struct error *error)
{
    *census = (struct census){0};
    struct population *population = population_new(scenario, error);
    if (!population)
        return false;
    const nanos race_time = awareness_race_time(scenario, scenario->hold);
    struct taker taker = {
        {begin, NULL, end},
        {ignore_event, score_delivery},
        awareness_new(scenario, population, scenario_window(scenario), race_time, spill_folder),
        census,
    };
    struct cluster *cluster = cluster_new(&(struct cluster_settings){scenario, &taker.hooks, 1});
    while (cluster_step(cluster))
        continue;
    cluster_free(cluster);
    const bool scored = awareness_finish(taker.awareness, &census->awareness, error);
    population_free(population);
    if (taker.failure.status)
        *error = taker.failure;
    return scored && !taker.failure.status;
}
