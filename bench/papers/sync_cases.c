#include "bench/papers/sync_cases.h"

#include "bench/run/results/figures.h"
#include "common/movement/resolve.h"
#include "common/part/report.h"
#include "common/scenario/paths.h"
#include "common/text/format.h"
#include "server/sync/technique.h"

const struct sync_case SYNC_CASES[SYNC_CASE_COUNT] = {
    {350, 5, "uniform", {1400, 1144}},
    {350, 5, "skewed", {1400, 794}},
    {350, 5, "clustered", {1400, 914}},
    {600, 5, "uniform", {2400, 2042}, {51, 45}, {267, 255}, 2},
    {600, 5, "skewed", {2400, 1282}, {83, 70}, {319, 298}, 2},
    {600, 5, "clustered", {2400, 1428}, {91, 71}, {339, 303}, 2},
    {600, 9, "uniform", {4800, 4125}},
    {600, 9, "skewed", {4800, 2740}},
    {600, 9, "clustered", {4800, 3381}},
    {900, 9, "uniform", {7200, 6142}, {49, 41}, {259, 236}, 3},
    {900, 9, "skewed", {7200, 4070}, {81, 68}, {312, 281}, 3},
    {900, 9, "clustered", {7200, 4488}, {89, 72}, {336, 283}, 3},
};

bool sync_case_is_wanted(const struct paper_sync_settings *settings, const struct sync_case *which)
{
    const char *only = draft_given(settings->options, "distribution");
    return !only || !g_ascii_strcasecmp(only, which->distribution);
}

GPtrArray *sync_techniques(const struct paper_sync_settings *settings, bool live)
{
    GPtrArray *names = g_ptr_array_new();
    g_ptr_array_add(names, "t1");
    g_ptr_array_add(names, "t2");
    if (!live)
        g_ptr_array_add(names, "interest");
    for (char *const *name = settings->contestants; name && *name; name++) {
        struct error ignored;
        const struct dve_technique *technique = technique_find(*name, &ignored);
        const char *spelling = technique && !path_names_plugin(*name) ? technique->name : *name;
        if (!g_ptr_array_find_with_equal_func(names, spelling, g_str_equal, NULL))
            g_ptr_array_add(names, (char *)spelling);
    }
    return names;
}

static bool set_options(scenario_draft *draft, const char *const (*options)[2], size_t count,
                        struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!draft_set(draft, options[i][0], options[i][1], error))
            return false;
    return true;
}

scenario_draft *sync_case_draft(const struct paper_sync_settings *settings, const struct sync_case *which,
                                const char *sync, bool live, struct error *error)
{
    g_autofree char *avatars = g_strdup_printf("%u", which->avatars);
    g_autofree char *servers = g_strdup_printf("%u", which->servers);
    const char *const own[][2] = {{"avatars", avatars},
                                  {"servers", servers},
                                  {"distribution", which->distribution},
                                  {"sync", sync},
                                  {"work", "0"}};
    /* Sharing one socket changes no count, and makes a simulation several times faster. */
    const char *const simulated[][2] = {
        {"bots-per-socket", avatars}, {"hold", "0"}, {"score", "1"}, {"transport", "udp"}};
    const struct dve_technique *technique = technique_find(sync, error);
    g_autoptr(scenario_draft) draft = draft_copy(settings->options);
    if (!technique || !set_options(draft, own, COUNT_OF(own), error) ||
        (!live && !set_options(draft, simulated, COUNT_OF(simulated), error)))
        return NULL;
    for (char *const *param = settings->params; param && *param; param++)
        if (plugin_takes_param(technique, *param) && !draft_set(draft, "param", *param, error))
            return NULL;
    draft_set_default(draft, "hold", "0");
    /* t2's count swings with ccp's lap of 37.7 s, so Table 1 needs a whole one. */
    draft_set_default(draft, "duration", settings->full ? "200s" : live ? "5s" : "40s");
    return g_steal_pointer(&draft);
}

struct scenario *sync_case_scenario(const struct paper_sync_settings *settings, const struct sync_case *which,
                                    const char *sync, bool live, struct error *error)
{
    g_autoptr(scenario_draft) draft = sync_case_draft(settings, which, sync, live, error);
    return draft ? scenario_resolve(draft, error) : NULL;
}

json_t *sync_case_json(const struct sync_case *which, const char *sync)
{
    return json_pack("{si si ss ss}", "avatars", (int)which->avatars, "servers", (int)which->servers,
                     "distribution", which->distribution, "sync", sync);
}

json_t *scatter_json(const double *values, size_t count)
{
    const struct estimate estimate = estimate_of(values, count);
    return json_pack("{so so si}", "mean", figure_json(estimate.mean), "deviation",
                     figure_json(estimate.deviation), "count", (int)estimate.count);
}

void sync_remark(json_t *summary, const char *list, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    json_array_append_new(json_object_get(summary, list), json_text(text));
}
