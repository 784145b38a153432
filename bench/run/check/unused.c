#include "bench/run/check/unused.h"

#include "bench/run/check/check.h"
#include "common/scenario/classes.h"
#include "common/scenario/network.h"
#include "server/sync/technique.h"

static void add_if_set(GPtrArray *unused, const struct scenario *scenario, const char *name, const char *why)
{
    if (!scenario_has_default(scenario, name))
        g_ptr_array_add(unused, g_strdup_printf("--%s has no effect %s", name, why));
}

static bool has_crowd(const struct scenario *scenario)
{
    for (size_t i = 0; i < scenario->action_count; i++)
        if (scenario->actions[i].action == ACTION_CROWD)
            return true;
    return false;
}

static void add_for_logic(GPtrArray *unused, const struct scenario *scenario, bool simulated)
{
    struct error ignored;
    const struct dve_logic *logic = plugin_load(PLUGIN_LOGIC, DVE_LOGIC_VERSION, scenario->logic, &ignored);
    if (!logic)
        return;
    if (simulated && !logic->charges)
        add_if_set(unused, scenario, "logic",
                   "on time in a simulation, unless it charges for its work; `dve run` measures it");
    if (logic->sets_state && scenario->replication == REPLICATION_FORWARD) {
        add_if_set(unused, scenario, "logic",
                   "on traffic without --replication snapshot: its game state reaches no client");
    } else if (logic->sets_state) {
        add_if_set(unused, scenario, "state-bytes", "with logic that sets the game state");
        add_if_set(unused, scenario, "state-period", "with logic that sets the game state");
    }
}

GPtrArray *scenario_unused_options(const struct scenario *scenario, bool simulated)
{
    static const char *const SYNC_OPTIONS[] = {"sync-period", "tick", "maxtick", "pacing"};
    GPtrArray *unused = g_ptr_array_new_with_free_func(g_free);
    struct error ignored;
    const struct dve_technique *technique = technique_find(scenario->sync, &ignored);
    g_autofree char *on_technique = g_strconcat("on the sync technique ", scenario->sync, NULL);
    for (size_t i = 0; technique && i < COUNT_OF(SYNC_OPTIONS); i++)
        if (!technique->options || !g_strv_contains(technique->options, SYNC_OPTIONS[i]))
            add_if_set(unused, scenario, SYNC_OPTIONS[i], on_technique);

    static const char *const SNAPSHOT_OPTIONS[] = {
        "snapshot-period", "budget", "priority", "view-margin", "view-limit", "state-bytes", "state-period"};
    for (size_t i = 0; scenario->replication == REPLICATION_FORWARD && i < COUNT_OF(SNAPSHOT_OPTIONS); i++)
        add_if_set(unused, scenario, SNAPSHOT_OPTIONS[i], "without --replication snapshot");
    /* A saved scenario holds the default too, which follows the radius. */
    if (scenario->replication == REPLICATION_FORWARD && scenario->precision != scenario->aoi / 10000)
        g_ptr_array_add(unused, g_strdup("--precision has no effect without --replication snapshot"));
    if (scenario->replication == REPLICATION_SNAPSHOT && scenario->hold > 0)
        add_if_set(unused, scenario, "hold", "on snapshots, which are never held");

    if (scenario->logic)
        add_for_logic(unused, scenario, simulated);

    if (!scenario_has_movement(scenario, "stations"))
        add_if_set(unused, scenario, "stations", "unless the movement is stations");
    if (!strcmp(scenario->movement, "still") && !scenario->class_count && scenario->speed > 0 &&
        !has_crowd(scenario))
        g_ptr_array_add(unused,
                        g_strdup("--speed has no effect on the movement still, without a crowd event"));
    if (scenario_servers_ever(scenario) == 1)
        add_if_set(unused, scenario, "server-delay", "with one server");
    if (network_worst_case(scenario).loss <= 0)
        add_if_set(unused, scenario, "loss-burst", "without --loss");
    if (scenario->transport == TRANSPORT_TCP)
        add_if_set(unused, scenario, "receive-buffer", "on TCP links");
    if (simulated)
        add_if_set(unused, scenario, "pin", "in a simulation");
    else
        add_if_set(unused, scenario, "machine", "in a live run, whose figures are measured");
    return unused;
}
