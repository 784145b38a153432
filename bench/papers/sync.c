#include "bench/papers/sync_cases.h"
#include "bench/study/trials/trial.h"
#include "bench/support/interrupts/interrupts.h"
#include "bench/support/output/fields.h"
#include "common/movement/patterns.h"
#include "common/stats/counters.h"
#include "common/text/units.h"
#include "server/sync/technique.h"

static const char *const CALIBRATED[] = {
    "The workload was calibrated on Table 1, so t2's agreement with it is a fit and not a confirmation: the "
    "AOI radius (0.11 of the world's side), and the shapes of the skewed and clustered starts.",
    "The circles of ccp (radius 0.03, at 0.005 a second), and the allocation, a static bisection of the "
    "start.",
};

static bool check_technique(const struct paper_sync_settings *settings, const char *sync, bool live,
                            struct error *error)
{
    struct scenario *scenario =
        sync_case_scenario(settings, &SYNC_CASES[SYNC_CASE_COUNT - 1], sync, live, error);
    if (!scenario)
        return false;
    const struct window whole = window_whole_periods(scenario_window(scenario), scenario->sync_period);
    bool sound = false;
    if (whole.end == whole.start)
        error_input(error, "the measured window holds no whole sync period of %s; give a longer --duration",
                    units_time_text(scenario->sync_period).text);
    else if (scenario->hold == HOLD_AUTO)
        error_input(error,
                    "--hold must be a time here: a hold that follows the load hides differences in CPU use");
    else
        sound = trial_check(scenario, live ? settings->launch : NULL, error);
    scenario_free(scenario);
    return sound;
}

static bool check_techniques(const struct paper_sync_settings *settings, bool live, struct error *error)
{
    g_autoptr(GPtrArray) techniques = sync_techniques(settings, live);
    for (guint i = 0; i < techniques->len; i++)
        if (!check_technique(settings, techniques->pdata[i], live, error))
            return false;
    return true;
}

static bool check_params(const struct paper_sync_settings *settings, struct error *error)
{
    g_autoptr(GPtrArray) techniques = sync_techniques(settings, false);
    for (char *const *param = settings->params; param && *param; param++) {
        bool taken = false;
        for (guint i = 0; i < techniques->len; i++)
            taken |= plugin_takes_param(technique_find(techniques->pdata[i], error), *param);
        if (!taken)
            return error_input(error, "none of the sync techniques takes the param '%s'", *param);
    }
    return true;
}

bool paper_sync_check(const struct paper_sync_settings *settings, struct error *error)
{
    const char *distribution = draft_given(settings->options, "distribution");
    return (!distribution || distribution_find(distribution, error)) &&
           check_techniques(settings, false, error) && check_params(settings, error) &&
           (!settings->launch || check_techniques(settings, true, error));
}

json_t *paper_sync_run(const struct paper_sync_settings *settings, const char *folder)
{
    json_t *summary = json_pack("{si ss ss sb sb s[] s[] s[] s[] sn sn}", "format", 1, "kind", "paper-sync",
                                "version", DVE_VERSION, "valid", true, "interrupted", false, "problems",
                                "notes", "params", "calibrated", "table1", "live");
    for (char *const *param = settings->params; param && *param; param++)
        sync_remark(summary, "params", "%s", *param);
    for (size_t i = 0; i < COUNT_OF(CALIBRATED); i++)
        sync_remark(summary, "calibrated", "%s", CALIBRATED[i]);
    const json_t *problems = field_at(summary, "problems");
    sync_add_table1(settings, folder, summary);
    if (settings->launch && !interrupts_count() && !json_array_size(problems))
        sync_add_live(settings, folder, summary);
    json_object_set_new(summary, "interrupted", json_boolean(interrupts_count()));
    json_object_set_new(summary, "valid", json_boolean(!json_array_size(problems)));
    sync_add_findings(summary);
    return summary;
}
