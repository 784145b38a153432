#include "bench/run/check/check.h"

#include <glib.h>
#include <inttypes.h>

#include "common/alloc/allocator.h"
#include "common/log/reader.h"
#include "common/movement/patterns.h"
#include "common/scenario/network.h"
#include "common/scenario/paths.h"
#include "common/text/units.h"
#include "server/base/logic.h"
#include "server/snapshot/priorities.h"
#include "server/sync/technique.h"

/* As far as the probes of a calibration go. */
#define PACING_HOLD (10 * MILLISECOND)
#define FEW_MOVES_PER_S 3000

static bool open_strategy(GPtrArray *allocators, const struct scenario *scenario, const char *strategy,
                          struct bounds bounds, struct error *error)
{
    const struct allocator_settings settings = {.strategy = strategy,
                                                .params = scenario->params,
                                                .seed = scenario->seed,
                                                .radius = scenario->aoi,
                                                .bounds = &bounds};
    struct allocator *allocator = allocator_new(&settings, error);
    if (allocator)
        g_ptr_array_add(allocators, allocator);
    return allocator && allocator_check_sites(allocator, scenario->sites, error);
}

static bool open_strategies(GPtrArray *allocators, const struct scenario *scenario, struct bounds bounds,
                            struct error *error)
{
    bool opened = open_strategy(allocators, scenario, scenario->alloc, bounds, error);
    for (size_t i = 0; opened && i < scenario->action_count; i++)
        if (scenario->actions[i].action == ACTION_ALLOC)
            opened = open_strategy(allocators, scenario, scenario->actions[i].strategy, bounds, error);
    return opened;
}

static bool param_is_taken(const char *name, const struct scenario *scenario, const GPtrArray *allocators)
{
    struct error ignored;
    g_autoptr(GPtrArray) definitions = g_ptr_array_new();
    g_ptr_array_add(definitions, (void *)technique_find(scenario->sync, &ignored));
    g_ptr_array_add(definitions, (void *)priority_find(scenario->priority, &ignored));
    if (scenario->logic)
        g_ptr_array_add(definitions,
                        (void *)plugin_load(PLUGIN_LOGIC, DVE_LOGIC_VERSION, scenario->logic, &ignored));
    for (uint32_t i = 0; !scenario->trace && i <= scenario->class_count; i++)
        g_ptr_array_add(definitions, (void *)movement_find(class_traits(scenario, i).movement, &ignored));
    for (guint i = 0; i < definitions->len; i++)
        if (definitions->pdata[i] && plugin_takes_param(definitions->pdata[i], name))
            return true;
    for (guint i = 0; i < allocators->len; i++)
        if (allocator_takes_param(allocators->pdata[i], name))
            return true;
    return false;
}

bool scenario_takes_param(const struct scenario *scenario, const char *name)
{
    struct error ignored;
    g_autoptr(GPtrArray) allocators = g_ptr_array_new_with_free_func((GDestroyNotify)allocator_free);
    /* Without the values, since a bad one would keep its strategy from opening. */
    struct scenario bare = *scenario;
    bare.params = (char *[]){NULL};
    open_strategies(allocators, &bare, (struct bounds){.max = {scenario->world, scenario->world}}, &ignored);
    return param_is_taken(name, scenario, allocators);
}

static bool check_strategies(const struct scenario *scenario, struct bounds bounds, struct error *error)
{
    g_autoptr(GPtrArray) allocators = g_ptr_array_new_with_free_func((GDestroyNotify)allocator_free);
    if (!technique_check(scenario, error) || !open_strategies(allocators, scenario, bounds, error))
        return false;
    for (char **param = scenario->params; *param; param++) {
        g_autofree char *name = g_strndup(*param, strcspn(*param, "="));
        if (!param_is_taken(name, scenario, allocators))
            return error_input(error,
                               "neither the strategy %s nor the sync technique %s takes the param '%s', nor "
                               "does any plug-in",
                               scenario->alloc, scenario->sync, name);
    }
    return true;
}

/* Maps each client that the partition file assigns to the time, in nanoseconds, when it first does. */
static bool read_partition(struct log_reader *reader, uint32_t servers, GHashTable *assigned,
                           struct error *error)
{
    struct event event;
    enum read_status status;
    while ((status = log_reader_next(reader, &event, error)) == READ_OK) {
        if (event.type != EVENT_ASSIGN)
            continue;
        if (event.server >= servers) {
            error_set(error, STATUS_BAD_INPUT, "there is no server s%" PRIu64 " in this run; the last is s%u",
                      event.server, servers - 1);
            return origin_blame(log_reader_origin(reader), error);
        }
        if (!g_hash_table_contains(assigned, GSIZE_TO_POINTER(event.client)))
            g_hash_table_insert(assigned, GSIZE_TO_POINTER(event.client),
                                g_memdup2(&event.time, sizeof event.time));
    }
    return status == READ_END;
}

static bool check_partition(const struct scenario *scenario, const struct population *population,
                            struct error *error)
{
    struct log_reader *reader = log_reader_open(scenario->partition, LOG_WHOLE, error);
    if (!reader)
        return false;
    g_autoptr(GHashTable) assigned = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const bool read = read_partition(reader, scenario_servers_ever(scenario), assigned, error);
    log_reader_close(reader);
    size_t count;
    const struct visit *visits = population_visits(population, &count);
    for (size_t i = 0; read && i < count; i++) {
        const nanos *first = g_hash_table_lookup(assigned, GSIZE_TO_POINTER(visits[i].avatar));
        if (!first)
            return error_input(error, "%s never assigns c%u, which is in this run", scenario->partition,
                               visits[i].avatar);
        if (*first > visits[i].join + SECOND)
            return error_input(
                error,
                "%s first assigns c%u at %g s, but it joins at %g s; the file's times must be run "
                "times, which are a trace's own only with --trace-start 0",
                scenario->partition, visits[i].avatar, nanos_to_seconds(*first),
                nanos_to_seconds(visits[i].join));
    }
    return read;
}

static bool check_server_plugins(const struct scenario *scenario, struct error *error)
{
    struct priority priority;
    if (!priority_open(&priority, scenario, error))
        return false;
    priority_close(&priority);
    if (!scenario->logic)
        return true;
    struct logic *logic = logic_new(scenario, NULL, error);
    const bool is_sound = logic;
    logic_free(logic);
    return is_sound;
}

/* Under forwarding, how many moves share a datagram follows the speed of the bots, which no calibration
 * measures. That matters little if moves are few, or if a hold sets the pace. */
static bool check_batching(const struct scenario *scenario, struct error *error)
{
    const double moves_per_s = scenario->avatars / nanos_to_seconds(scenario_extremes(scenario).mean_period);
    return scenario->replication != REPLICATION_FORWARD || scenario->bots_per_socket == 1 ||
           scenario->hold >= PACING_HOLD || moves_per_s <= FEW_MOVES_PER_S ||
           error_input(error,
                       "--machine cannot predict CPU for over %d moves a second on shared sockets, since it "
                       "then follows the speed of the bots; give a --hold of %s or more, leave out "
                       "--bots-per-socket, or measure it with `dve run`",
                       FEW_MOVES_PER_S, units_time_text(PACING_HOLD).text);
}

bool scenario_check_prediction(const struct scenario *scenario, struct error *error)
{
    const bool ranks = scenario->replication == REPLICATION_SNAPSHOT && path_names_plugin(scenario->priority);
    if (ranks || path_names_plugin(scenario->sync))
        return error_input(error, "--machine cannot predict the CPU time of %s; measure it with `dve run`",
                           ranks ? scenario->priority : scenario->sync);
    if (!check_batching(scenario, error))
        return false;
    if (!scenario->logic)
        return true;
    const struct dve_logic *logic = plugin_load(PLUGIN_LOGIC, DVE_LOGIC_VERSION, scenario->logic, error);
    return logic &&
           (logic->charges || error_input(error,
                                          "--machine would leave out the CPU time of %s; have it call "
                                          "charge() and set `charges`, or measure it with `dve run`",
                                          scenario->logic));
}

bool scenario_check(const struct scenario *scenario, struct error *error)
{
    if (network_worst_case(scenario).loss >= 1 && scenario->transport == TRANSPORT_UDP)
        return error_input(error,
                           "a `loss` of 1 is 100%%, so no avatar could reach its server; for one packet in "
                           "a hundred, write 1%%");
    if (!check_server_plugins(scenario, error))
        return false;
    struct population *population = population_new(scenario, error);
    if (!population)
        return false;
    const bool sound = check_strategies(scenario, population_bounds(population), error) &&
                       (!scenario->partition || check_partition(scenario, population, error));
    population_free(population);
    return sound;
}
