#include "bench/run/check/engine.h"

#include "common/base/memory.h"
#include "common/scenario/classes.h"
#include "common/scenario/options.h"

#define WHY "under --driver, since no packet or server of the other engine is dve's"

/* These say where avatars go, and how that is recorded and scored. */
static const char *const USED[] = {
    "avatars",      "duration",    "warmup",      "seed",  "world",       "aoi",         "scale",
    "distribution", "movement",    "stations",    "speed", "group",       "lifetime",    "ramp",
    "trace",        "trace-start", "move-period", "class", "view-margin", "extrapolate", "log-resolution",
    "log-packets",  "score",       "at",          "pin",   "param",       NULL};
static const char *const REFUSED_ON_LINKS[] = {"delay", "jitter", "loss", "loss-burst", "bandwidth"};
static const char *const REFUSED[] = {"server-bandwidth", "sites", "server-delay", "autoscale", "dis-listen"};

bool scenario_check_for_engine(const struct scenario *scenario, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(REFUSED_ON_LINKS); i++) {
        const char *name = REFUSED_ON_LINKS[i];
        if (!scenario_has_default(scenario, name))
            return error_input(error, "--%s cannot take effect " WHY "; `tc netem` can shape real links",
                               name);
        for (uint32_t index = 0; index < scenario->class_count; index++)
            if (scenario->classes[index].given & class_key_bit(name))
                return error_input(error, "the %s of the class %s cannot take effect " WHY, name,
                                   class_name(scenario, index));
    }
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++)
        if (!scenario_has_default(scenario, REFUSED[i]))
            return error_input(error, "--%s cannot take effect " WHY, REFUSED[i]);
    for (size_t i = 0; i < scenario->action_count; i++)
        if (scenario->actions[i].action != ACTION_CROWD) {
            error_set(error, STATUS_BAD_INPUT, "only crowds can take effect " WHY);
            return timed_action_blame(&scenario->actions[i], error);
        }
    return true;
}

GPtrArray *scenario_unused_by_engine(const struct scenario *scenario)
{
    GPtrArray *unused = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < SCENARIO_OPTION_COUNT; i++) {
        const struct scenario_option *option = &SCENARIO_OPTIONS[i];
        /* Once resolved, a value that follows from others looks like one that was given. */
        if (!g_strv_contains(USED, option->name) && !option->automatic &&
            !scenario_has_default(scenario, option->name))
            g_ptr_array_add(unused, g_strdup_printf("--%s has no effect on another engine", option->name));
    }
    for (uint32_t index = 0; index < scenario->class_count; index++)
        for (size_t key = 0; key < CLASS_KEY_COUNT; key++)
            if (scenario->classes[index].given & class_key_bit(CLASS_KEYS[key].name) &&
                !g_strv_contains(USED, CLASS_KEYS[key].name))
                g_ptr_array_add(unused, g_strdup_printf("--class %s: its %s has no effect on another engine",
                                                        class_name(scenario, index), CLASS_KEYS[key].name));
    return unused;
}
