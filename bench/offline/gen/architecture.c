#include "bench/offline/gen/generate.h"

#include "common/base/limits.h"
#include "common/movement/population.h"
#include "common/scenario/site_events.h"

static bool generate_sites(const struct scenario *scenario, event_sink *sink, void *context,
                           struct error *error)
{
    struct population *population = generate_population(scenario, error);
    if (!population)
        return false;
    g_autoptr(GArray) events = site_events_of_servers(scenario);
    bool is_sound = true;
    for (guint i = 0; is_sound && i < events->len; i++)
        is_sound = sink(context, &g_array_index(events, struct event, i), error);
    size_t count;
    const struct visit *visits = population_visits(population, &count);
    for (size_t i = 0; is_sound && i < count; i++) {
        const struct event site = site_event_of_client(scenario, 0, visits[i].avatar, visits[i].avatar);
        is_sound = sink(context, &site, error);
    }
    population_free(population);
    return is_sound;
}

bool generate_architecture(const struct scenario *scenario, event_sink *sink, void *context,
                           struct error *error)
{
    bool is_sound = !scenario->sites || generate_sites(scenario, sink, context, error);
    struct event costs[COST_KINDS * COST_UNITS];
    const size_t cost_count = costs_to_events(&DEFAULT_COSTS, 0, costs);
    for (size_t i = 0; is_sound && i < cost_count; i++)
        is_sound = sink(context, &costs[i], error);

    struct event create = {.type = EVENT_SERVER_CREATE};
    for (; is_sound && create.server < scenario->servers; create.server++) {
        create.capacity = capacity_of(&scenario->capacity, create.server);
        is_sound = sink(context, &create, error);
    }

    bool is_gone[SERVER_LIMIT] = {false};
    for (size_t i = 0;
         is_sound && i < scenario->action_count && scenario->actions[i].time <= scenario->duration; i++) {
        const struct timed_action *action = &scenario->actions[i];
        if (action->action == ACTION_ADD_SERVER) {
            create.capacity = capacity_of(&scenario->capacity, create.server);
            create.time = action->time;
            is_sound = sink(context, &create, error);
            create.server++;
        } else if ((action->action == ACTION_KILL || action->action == ACTION_DRAIN) &&
                   action->server < create.server && !is_gone[action->server]) {
            is_gone[action->server] = true;
            is_sound = sink(
                context,
                &(struct event){.time = action->time, .type = EVENT_SERVER_DESTROY, .server = action->server},
                error);
        }
    }
    return is_sound;
}
