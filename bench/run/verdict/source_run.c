#include "bench/run/verdict/source_run.h"

#include <glib.h>
#include <math.h>

#include "bench/run/verdict/verdict.h"
#include "bench/support/output/fields.h"

#define PREDICTION_TOLERANCE 0.03
#define FEWEST_DELIVERIES 1000 /* below which a few pairs at a border exceed that by chance */

/* NULL unless the path is a run folder, or one of the logfiles that a run left in its folder. */
static json_t *summary_beside(const char *path)
{
    const bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    if (!is_folder &&
        !g_regex_match_simple("(^|/)(state|architecture|allocation)\\.log(\\.gz)?$", path, G_REGEX_RAW, 0))
        return NULL;
    g_autofree char *folder = is_folder ? g_strdup(path) : g_path_get_dirname(path);
    g_autofree char *file = g_build_filename(folder, "summary.json", NULL);
    json_auto_t *summary = json_load_file(file, 0, NULL);
    return field_at(summary, "moves") ? json_incref(summary) : NULL;
}

/* The run has held its own logs against its servers' counts. Lost or missed work also parts the two. */
static json_t *coarseness(const json_t *summary)
{
    const double excess = field_number(summary, "prediction.interserver_deliveries.ratio") - 1;
    const double resolution = field_number(summary, "prediction.log_resolution_s");
    if (!(resolution > 0 && fabs(excess) > PREDICTION_TOLERANCE) ||
        field_number(summary, "prediction.interserver_deliveries.measured") < FEWEST_DELIVERIES ||
        verdict_read(summary).done_share < 1 - LOST_SHARE_LIMIT ||
        field_number(summary, "awareness.missed_share") > LOST_SHARE_LIMIT)
        return NULL;
    g_autofree char *warning = g_strdup_printf(
        "These logs have positions up to %g s apart, which is too coarse for this run: they give %.0f%% too "
        "%s deliveries between servers. Repeat the run with a shorter --log-resolution; 0 gives exact costs.",
        resolution, 100 * fabs(excess), excess > 0 ? "many" : "few");
    return json_pack("{sb sb sb ss}", "valid", true, "logs_whole", true, "too_coarse", true, "warning",
                     warning);
}

json_t *source_run_faults(const char *const *paths)
{
    json_t *faults = NULL;
    for (; paths && *paths && !json_is_false(field_at(faults, "logs_whole")); paths++) {
        json_auto_t *summary = summary_beside(*paths);
        const struct run_verdict verdict = verdict_read(summary);
        const bool whole = verdict_logs_are_whole(summary);
        if (!summary || (verdict.valid && whole)) {
            faults = faults ? faults : coarseness(summary);
            continue;
        }
        g_autofree char *warning = g_strdup_printf(
            "These logs are from %s: %s. %s",
            verdict.valid ? "a run of an earlier release" : "an INVALID run",
            verdict.valid ? "it did not log the moves that it lost" : verdict.problem,
            whole ? "They are whole all the same." : "They are not whole, so the costs may be too low.");
        json_decref(faults);
        faults = json_pack("{sb sb ss}", "valid", verdict.valid, "logs_whole", whole, "warning", warning);
    }
    return faults;
}
