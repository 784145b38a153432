#include "bench/gen/generate.h"

#include "common/base/limits.h"

static bool emit_costs(event_sink *sink, void *context, struct error *error)
{
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
        for (enum cost_unit unit = 0; unit < COST_UNITS; unit++) {
            struct event event = {.type = EVENT_COST_SET, .cost = {.kind = kind, .unit = unit}};
            bool is_zero = true;
            for (size_t term = 0; term < COST_TERMS; term++) {
                event.cost.coefficients[term] = DEFAULT_COSTS.coefficients[kind][unit][term];
                is_zero = is_zero && event.cost.coefficients[term] == 0;
            }
            if (!is_zero && !sink(context, &event, error))
                return false;
        }
    return true;
}

bool generate_architecture(const struct scenario *scenario, event_sink *sink, void *context,
                           struct error *error)
{
    bool is_sound = emit_costs(sink, context, error);
    struct event create = {.type = EVENT_SERVER_CREATE, .capacity = scenario->capacity};
    for (; is_sound && create.server < scenario->servers; create.server++)
        is_sound = sink(context, &create, error);

    bool is_gone[SERVER_LIMIT] = {false};
    for (size_t i = 0;
         is_sound && i < scenario->action_count && scenario->actions[i].time <= scenario->duration; i++) {
        const struct timed_action *action = &scenario->actions[i];
        if (action->action == ACTION_ADD_SERVER) {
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
