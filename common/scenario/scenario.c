#include "common/scenario/scenario.h"

#include "common/scenario/classes.h"
#include "common/scenario/ini.h"
#include "common/scenario/settings.h"
#include "common/scenario/sites.h"
#include "common/text/units.h"

#define TEXT_FIELDS(s) \
    { \
        &(s)->distribution, &(s)->movement, &(s)->stations, &(s)->trace, &(s)->priority, &(s)->logic, \
            &(s)->sync, &(s)->alloc, &(s)->partition, &(s)->sites, &(s)->server_sites, &(s)->site, \
            &(s)->dis_listen, &(s)->dis_send, &(s)->dis_origin, &(s)->dis_interface, &(s)->machine, NULL \
    }

struct scenario *scenario_new(void)
{
    struct scenario *scenario = g_new0(struct scenario, 1);
    scenario->params = g_new0(char *, 1);
    for (size_t i = 0; i < SCENARIO_OPTION_COUNT; i++) {
        const struct scenario_option *option = &SCENARIO_OPTIONS[i];
        struct error error;
        if (option->fallback && !option->type->parse(option, option->fallback, scenario, &error))
            g_error("the default of %s: %s", option->name, error.message);
    }
    return scenario;
}

struct scenario *scenario_copy(const struct scenario *scenario)
{
    struct scenario *copy = g_new(struct scenario, 1);
    *copy = *scenario;
    char **texts[] = TEXT_FIELDS(copy);
    for (size_t i = 0; texts[i]; i++)
        *texts[i] = g_strdup(*texts[i]);
    copy->params = g_strdupv(scenario->params);
    copy->site_plan = site_plan_share(scenario->site_plan);
    copy->actions = g_memdup2(scenario->actions, scenario->action_count * sizeof *scenario->actions);
    copy->classes = g_memdup2(scenario->classes, scenario->class_count * sizeof *scenario->classes);
    for (uint32_t i = 0; i < copy->class_count; i++)
        copy->classes[i].values = scenario_copy(copy->classes[i].values);
    return copy;
}

void scenario_free(struct scenario *scenario)
{
    if (!scenario)
        return;
    char **texts[] = TEXT_FIELDS(scenario);
    for (size_t i = 0; texts[i]; i++)
        g_free(*texts[i]);
    g_strfreev(scenario->params);
    site_plan_release(scenario->site_plan);
    g_free(scenario->actions);
    for (uint32_t i = 0; i < scenario->class_count; i++)
        scenario_free(scenario->classes[i].values);
    g_free(scenario->classes);
    g_free(scenario);
}

void scenario_add_action(struct scenario *scenario, const struct timed_action *action)
{
    scenario->actions = g_renew(struct timed_action, scenario->actions, scenario->action_count + 1);
    size_t at = scenario->action_count++;
    for (; at && scenario->actions[at - 1].time > action->time; at--)
        scenario->actions[at] = scenario->actions[at - 1];
    scenario->actions[at] = *action;
}

static GPtrArray *values_of(const struct scenario *scenario, const struct scenario_option *option)
{
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
    option->type->format(option, scenario, values);
    if (!values->len)
        g_ptr_array_add(values, g_strdup("none"));
    return values;
}

static bool has_value(const struct scenario *scenario, const char *name)
{
    struct error ignored;
    const struct scenario_option *option = option_find(name, &ignored);
    g_autoptr(GPtrArray) values = values_of(scenario, option);
    return !option_is_reset(option, values->pdata[0]);
}

bool scenario_has_default(const struct scenario *scenario, const char *name)
{
    struct error ignored;
    const struct scenario_option *option = option_find(name, &ignored);
    struct scenario *plain = scenario_new();
    g_autoptr(GPtrArray) own = values_of(scenario, option), usual = values_of(plain, option);
    scenario_free(plain);
    return !strcmp(own->pdata[0], usual->pdata[0]);
}

static void append_option(GString *text, const struct scenario *scenario,
                          const struct scenario_option *option)
{
    if (option->needs && !has_value(scenario, option->needs)) {
        ini_append(text, option->name, option->automatic ? "auto" : "none");
        return;
    }
    if (option->replaced_by && has_value(scenario, option->replaced_by)) {
        g_string_append_printf(text, "# %s comes from the %s\n", option->name, option->replaced_by);
        if (!option->measured)
            return;
    }
    g_autoptr(GPtrArray) values = values_of(scenario, option);
    for (guint i = 0; i < values->len; i++)
        ini_append(text, option->name, values->pdata[i]);
}

char *scenario_to_text(const struct scenario *scenario)
{
    GString *text = g_string_new(
        "# A dve scenario with every option resolved. `dve run` or `dve sim` on this file repeats it.\n");
    g_string_append_printf(text, "[scenario]\nformat = %d\n", SCENARIO_FORMAT);
    for (size_t i = 0; i < SCENARIO_OPTION_COUNT; i++)
        append_option(text, scenario, &SCENARIO_OPTIONS[i]);
    if (scenario->sites)
        g_string_append_printf(text, SITE_REACH_KEY " = %s %s\n",
                               units_time_text(scenario->site_reach.clients).text,
                               units_time_text(scenario->site_reach.servers).text);
    return g_string_free(text, FALSE);
}
