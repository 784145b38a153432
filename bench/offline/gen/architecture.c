#include "bench/offline/gen/generate.h"

#include "common/base/limits.h"

bool generate_architecture(const struct scenario *scenario, event_sink *sink, void *context,
                           struct error *error)
{
    bool is_sound = true;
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
                   !is_gone[action->server]) {
            is_gone[action->server] = true;
            is_sound = sink(
                context,
                &(struct event){.time = action->time, .type = EVENT_SERVER_DESTROY, .server = action->server},
                error);
        }
    }
    return is_sound;
}
