#include "bench/run/sim/cluster.h"

#include <stdio.h>

#include "bench/run/sim/meter.h"
#include "client/bots/bots.h"
#include "mainserver/core/main_server.h"
#include "mainserver/planner/planner.h"
#include "server/core/server.h"

/* Nothing outside can reach a simulation, so it needs no real secret. */
static const struct secret SECRET;

static struct process *process_new(struct cluster *cluster, const char *name, uint32_t number,
                                   struct journal **journal)
{
    struct process *process = NEW(struct process);
    snprintf(process->name, sizeof process->name, number == NO_SERVER ? "%s" : "%s%u", name, number);
    process->node = node_new(cluster->network, process->name, process);
    ARRAY_PUSH(cluster->processes) = process;
    cluster->running++;
    *journal = cluster->settings.hooks->begin(cluster->settings.hooks, process);
    return process;
}

static void process_start(struct process *process, struct core *core)
{
    process->core = core;
    node_start(process->node, core);
}

static void process_end(struct cluster *cluster, struct process *process)
{
    struct core *core = process->core;
    if (process != &cluster->planner) {
        if (core->state != CORE_KILLED)
            core->calls.finish(core, node_now(process->node));
        cluster->settings.hooks->end(cluster->settings.hooks, process);
        cluster->running--;
    }
    core->calls.destroy(core);
    process->core = NULL;
    node_end(process->node);
}

static void add_meter(const struct cluster *cluster, const struct process *process)
{
    const struct cluster_settings *settings = &cluster->settings;
    if (settings->costs)
        node_set_meter(process->node, meter_new(settings->costs, settings->scenario, process->core));
}

static void add_server(struct cluster *cluster, uint32_t id)
{
    struct server_settings settings = {"main", .id = id, .secret = SECRET};
    struct process *process = process_new(cluster, "s", id, &settings.journal);
    settings.address = process->name;
    process_start(process, server_new(&settings, node_driver(process->node)));
    add_meter(cluster, process);
}

static void add_bots(struct cluster *cluster, uint32_t number)
{
    struct bots_settings settings = {"main", SECRET};
    struct process *process = process_new(cluster, "bots", number, &settings.journal);
    process_start(process, bots_new(&settings, node_driver(process->node)));
    add_meter(cluster, process);
}

static void notify(void *context, struct notice notice)
{
    struct cluster *cluster = context;
    const struct process *main = cluster->processes.items[0];
    if (notice.type == NOTICE_STARTED)
        cluster->zero = network_now(cluster->network) - core_run_time(main->core, node_now(main->node));
    else if (notice.type == NOTICE_ADD_SERVER)
        add_server(cluster, notice.server);
}

static void add_main(struct cluster *cluster)
{
    const struct scenario *scenario = cluster->settings.scenario;
    struct process *planner = &cluster->planner;
    planner->node = node_new(cluster->network, "planner", planner);
    process_start(planner, planner_new(scenario, node_driver(planner->node)));

    struct main_settings settings = {scenario, cluster->settings.bots_processes, SECRET, NULL, notify,
                                     cluster};
    struct process *main = process_new(cluster, "main", NO_SERVER, &settings.journal);
    struct driver *driver = node_driver(main->node);
    process_start(main, main_server_new(&settings, driver));
    main_server_set_planner(main->core, driver->connect(driver, "planner", TRANSPORT_TCP, main->core));
}

struct cluster *cluster_new(const struct cluster_settings *settings)
{
    struct cluster *cluster = NEW(struct cluster);
    cluster->settings = *settings;
    cluster->network = network_new(settings->scenario->seed, settings->stream_lag);
    cluster->zero = NEVER;
    add_main(cluster);
    for (uint32_t id = 0; id < settings->scenario->servers; id++)
        add_server(cluster, id);
    for (uint32_t number = 0; number < settings->bots_processes; number++)
        add_bots(cluster, number);
    return cluster;
}

void cluster_free(struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->processes.count; i++)
        if (cluster->processes.items[i]->core)
            process_end(cluster, cluster->processes.items[i]);
    if (cluster->planner.core)
        process_end(cluster, &cluster->planner);
    for (size_t i = 0; i < cluster->processes.count; i++)
        free(cluster->processes.items[i]);
    free(cluster->processes.items);
    network_free(cluster->network);
    free(cluster);
}

bool cluster_step(struct cluster *cluster)
{
    if (!cluster->running)
        return false;
    const struct node *node = network_step(cluster->network);
    struct process *process = node ? node_context(node) : NULL;
    if (process && process->core->state != CORE_RUNNING)
        process_end(cluster, process);
    else if (process && process != &cluster->planner && cluster->settings.hooks->turn)
        cluster->settings.hooks->turn(cluster->settings.hooks, process);
    return true;
}

nanos cluster_run_time(const struct cluster *cluster)
{
    return network_now(cluster->network) - cluster->zero;
}

struct process *cluster_find(const struct cluster *cluster, const char *name)
{
    for (size_t i = 0; i < cluster->processes.count; i++)
        if (cluster->processes.items[i]->core && !strcmp(cluster->processes.items[i]->name, name))
            return cluster->processes.items[i];
    return NULL;
}

void cluster_kill(struct cluster *cluster, struct process *process)
{
    process->core->state = CORE_KILLED;
    process_end(cluster, process);
}

void cluster_stop(struct cluster *cluster)
{
    struct process *main = cluster_find(cluster, "main");
    if (!main)
        return;
    main_server_stop(main->core, node_now(main->node));
    node_wake(main->node, 0);
}

bool cluster_act(struct cluster *cluster, struct timed_action *action, struct error *error)
{
    struct process *main = cluster_find(cluster, "main");
    if (!main)
        return error_input(error, "the world is not running");
    node_wake(main->node, 0);
    return main_server_act(main->core, action, node_now(main->node), error);
}
