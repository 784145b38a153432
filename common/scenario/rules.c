/* How options bear on each other: conflicts, defaults that follow other options, and joint limits. */
#include "common/scenario/settings.h"

#include "common/base/limits.h"
#include "common/scenario/classes.h"
#include "common/scenario/snapshot_rules.h"

#include "common/scenario/network.h"

/* An option that a later layer makes pointless is dropped; otherwise the user has contradicted themselves. */
static bool check_applies(const scenario_draft *draft, const struct setting *setting, bool *applies,
                          struct error *error)
{
    const struct scenario_option *option = setting->option;
    const bool is_default = setting->layer == LAYER_COMMAND_DEFAULT;
    const struct setting *rival = option->replaced_by ? draft_setting(draft, option->replaced_by) : NULL;
    *applies = true;
    if (option->needs && !draft_setting(draft, option->needs)) {
        *applies = false;
        return is_default || draft_overrules(draft, option->needs, setting) ||
               error_input(error, "%s has no effect without %s", setting->origin, option->needs);
    }
    if (!rival || (option->measured && draft->is_saved && setting->layer == LAYER_FILE))
        return true;
    *applies = false;
    return is_default || rival->layer > setting->layer ||
           error_input(error, "%s conflicts with %s, which decides that; leave one out, or pass --%s none",
                       setting->origin, rival->origin, option->replaced_by);
}

/* Every setting of an option that repeats is in force, back to its last reset. */
static const struct setting *first_in_force(const scenario_draft *draft, const struct setting *last)
{
    const struct setting *oldest = &g_array_index(draft->settings, struct setting, 0), *first = last;
    for (; last->option->type->repeats && first > oldest; first--)
        if (first[-1].option == last->option && option_is_reset(last->option, first[-1].text))
            break;
    return first;
}

static bool apply_option(struct scenario *scenario, const scenario_draft *draft,
                         const struct scenario_option *option, struct error *error)
{
    const struct setting *last = draft_setting(draft, option->name);
    if (!last)
        return true;
    bool applies;
    if (!check_applies(draft, last, &applies, error))
        return false;
    if (!applies)
        return true;
    for (const struct setting *setting = first_in_force(draft, last); setting <= last; setting++)
        if (setting->option == option && !option->type->parse(option, setting->text, scenario, error))
            return error_context(error, "%s", setting->origin);
    return true;
}

static void follow_autoscale(struct scenario *scenario, const scenario_draft *draft)
{
    if (!draft_given(draft, "servers"))
        scenario->servers = scenario->autoscale.least;
    if (!draft_given(draft, "alloc")) {
        g_free(scenario->alloc);
        scenario->alloc = g_strdup("balance");
    }
}

struct scenario *scenario_assemble(const scenario_draft *draft, struct error *error)
{
    struct scenario *scenario = scenario_new();
    for (size_t i = 0; i < SCENARIO_OPTION_COUNT; i++)
        if (!apply_option(scenario, draft, &SCENARIO_OPTIONS[i], error)) {
            scenario_free(scenario);
            return NULL;
        }
    if (!classes_complete(scenario, draft, error)) {
        scenario_free(scenario);
        return NULL;
    }
    scenario->site_reach = draft->site_reach;
    if (scenario->autoscale.most)
        follow_autoscale(scenario, draft);
    if (!draft_given(draft, "warmup"))
        scenario->warmup = nanos_min(scenario->warmup + scenario->ramp, LONGEST_RUN);
    if (!scenario->trace && draft_given(draft, "stations") && !draft_given(draft, "movement") &&
        !scenario_has_movement(scenario, "stations")) {
        g_free(scenario->movement);
        scenario->movement = g_strdup("stations");
    }
    return scenario;
}

static bool check_churn(const struct scenario *scenario, struct error *error)
{
    if (!scenario->lifetime)
        return true;
    if (scenario->lifetime < MILLISECOND)
        return error_input(error, "must be 0, or at least 1ms");
    const double stays = scenario->avatars *
                         (1 + (double)(scenario->warmup + scenario->duration) / (double)scenario->lifetime);
    if (stays > VISIT_LIMIT)
        return error_input(error, "about %.0f avatars would join in this run; the limit is %d", stays,
                           VISIT_LIMIT);
    return true;
}

static bool check_autoscale(const struct scenario *scenario, struct error *error)
{
    const struct server_range range = scenario->autoscale;
    if (!range.most)
        return true;
    if (scenario->servers < range.least || scenario->servers > range.most)
        return error_input(error, "the run starts with %u servers, which is outside %u..%u; change --servers",
                           scenario->servers, range.least, range.most);
    if (scenario->partition)
        return error_input(error, "a partition file would leave a new server empty; pass --autoscale none");
    if (!g_ascii_strcasecmp(scenario->alloc, "random") ||
        !g_ascii_strncasecmp(scenario->alloc, "regions:", 8))
        return error_input(error, "the strategy %s moves nobody to a new server; use --alloc balance",
                           scenario->alloc);
    return true;
}

enum fate {
    SERVING,
    DRAINED,
    KILLED,
};

struct server_fates {
    enum fate fates[SERVER_LIMIT];
    uint32_t started, serving;
};

static bool follow_action(struct server_fates *servers, const struct timed_action *action,
                          struct error *error)
{
    if (action->action == ACTION_ADD_SERVER) {
        servers->serving++;
        return servers->started++ < SERVER_LIMIT ||
               error_input(error, "a run can start at most %d servers", SERVER_LIMIT);
    }
    if (action->action != ACTION_KILL && action->action != ACTION_DRAIN)
        return true;
    if (action->server >= servers->started)
        return error_input(error, "there is no server s%u at that time; the last is s%u", action->server,
                           servers->started - 1);
    enum fate *fate = &servers->fates[action->server];
    const enum fate next = action->action == ACTION_KILL ? KILLED : DRAINED;
    /* A server may still be killed while it drains. */
    if (*fate >= next)
        return error_input(error, "s%u has already been %s by then", action->server,
                           *fate == KILLED ? "killed" : "drained");
    if (next == DRAINED && servers->serving == 1)
        return error_input(error, "no other server is left to take the avatars of s%u", action->server);
    servers->serving -= *fate == SERVING;
    *fate = next;
    return true;
}

bool scenario_check_server_actions(const struct scenario *scenario, struct error *error)
{
    struct server_fates servers = {.started = scenario->servers, .serving = scenario->servers};
    /* Under `autoscale` only the run can tell which servers there are. */
    for (size_t i = 0; !scenario->autoscale.most && i < scenario->action_count; i++)
        if (!follow_action(&servers, &scenario->actions[i], error))
            return timed_action_blame(&scenario->actions[i], error);
    return true;
}

bool scenario_complete(struct scenario *scenario, const scenario_draft *draft, struct error *error)
{
    const uint32_t fullest = MAX(scenario->servers, scenario->autoscale.most);
    if (!draft_setting(draft, "capacity"))
        scenario->capacity =
            (struct capacities){{MAX(1, (scenario->avatars * 5 + fullest * 4 - 1) / (fullest * 4))}};
    if (!draft_setting(draft, "precision"))
        scenario->precision = scenario->aoi / 10000;

    if (scenario->trace_start == TRACE_START_PEAK)
        return error_input(error, "trace-start is 'peak', which a resolved scenario cannot have");
    if (!check_churn(scenario, error))
        return draft_blame(draft, "lifetime", error);
    if (!check_autoscale(scenario, error))
        return draft_blame(draft, "autoscale", error);
    return snapshot_options_check(scenario, error) && network_check(scenario, error) &&
           scenario_check_server_actions(scenario, error);
}

struct scenario *scenario_from_text(const char *text, struct error *error)
{
    g_autoptr(scenario_draft) draft = draft_new();
    if (!draft_read_text(draft, text, "scenario", NULL, error))
        return NULL;
    struct scenario *scenario = scenario_assemble(draft, error);
    if (scenario && scenario_complete(scenario, draft, error))
        return scenario;
    scenario_free(scenario);
    return NULL;
}
