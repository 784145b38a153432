#include "bench/study/compare/compare.h"

#include "bench/study/compare/formats.h"
#include "bench/study/compare/identity.h"
#include "bench/study/compare/summary.h"
#include "bench/study/compare/sweep.h"
#include "bench/support/interrupts/interrupts.h"
#include "bench/support/output/folder.h"
#include "common/scenario/classes.h"
#include "common/text/save.h"

const char *const COMPARE_MODE_NAMES[] = {
    [COMPARE_LIVE] = "live", [COMPARE_SIM] = "sim", [COMPARE_EVAL] = "eval"};

/* A requirement must suit every variant, and a metric at least one. */
static bool check_paths(const struct compare_request *request, const variants *all, const metrics *chosen,
                        struct error *error)
{
    g_autofree bool *is_known = g_new0(bool, chosen->count);
    for (size_t variant = 0; variant < all->count; variant++) {
        json_auto_t *outline = variant_outline(request, &all->items[variant]);
        if (!requirements_check(&request->required, outline, error))
            return false;
        for (size_t i = 0; i < chosen->count; i++) {
            is_known[i] = is_known[i] || path_check(chosen->items[i].path, outline, error);
            if (!is_known[i] && variant + 1 == all->count)
                return error_context(error, "--metric %s", chosen->items[i].name);
        }
    }
    return true;
}

static bool write_files(const json_t *summary, const char *folder, struct error *error)
{
    g_autofree char *csv = compare_csv(summary), *runs = compare_runs_csv(summary);
    g_autofree char *markdown = compare_markdown(summary);
    return text_save(folder, "compare.csv", csv, error) && text_save(folder, "runs.csv", runs, error) &&
           text_save(folder, "compare.md", markdown, error) &&
           folder_write_json(folder, "summary.json", summary, error);
}

static json_t *fill_folder(const struct compare_request *request, const variants *all, const metrics *chosen,
                           const plots *drawn, const char *folder, struct error *error)
{
    interrupts_catch();
    json_t *summary = NULL;
    if (sweep_run(request, all, folder, error) || error->status == STATUS_INTERRUPTED)
        summary = compare_summary(request, all, chosen, drawn);
    if (summary && !write_files(summary, folder, error))
        g_clear_pointer(&summary, json_decref);
    interrupts_release();
    return summary;
}

/* Under snapshots an NPC has none, since it is sent nothing. */
static bool has_round_trips(const struct scenario *scenario, const char *name)
{
    for (uint32_t i = 0; scenario->class_count && i <= scenario->class_count; i++)
        if (!strcmp(class_name(scenario, i), name))
            return class_share(scenario, i) * scenario->avatars >= 1 &&
                   (class_traits(scenario, i).sees || scenario->replication != REPLICATION_SNAPSHOT);
    return false;
}

static unsigned features_of(const variants *all)
{
    unsigned features = 0;
    for (size_t variant = 0; variant < all->count; variant++) {
        const struct scenario *scenario = all->items[variant].scenario;
        features |= 1u << scenario->replication | (scenario->autoscale.most ? FEATURE_AUTOSCALE : 0);
        if (scenario->replication == REPLICATION_SNAPSHOT && scenario->bots_per_socket == 1)
            features |= FEATURE_SNAPSHOTS_PER_CLIENT;
    }
    return features;
}

/* Unless metrics were chosen, each class that every variant has, and measures alike, gets one. */
static bool add_class_metrics(const struct compare_request *request, const variants *all, metrics *chosen,
                              struct error *error)
{
    if (request->metrics || request->mode == COMPARE_EVAL || request->launch.driver)
        return true;
    const struct scenario *first = all->items[0].scenario;
    for (uint32_t i = 0; i <= first->class_count; i++) {
        bool is_common = true;
        for (size_t variant = 0; variant < all->count; variant++)
            is_common &= all->items[variant].scenario->replication == first->replication &&
                         has_round_trips(all->items[variant].scenario, class_name(first, i));
        if (is_common && !metrics_add_class(chosen, class_name(first, i),
                                            first->replication == REPLICATION_SNAPSHOT, error))
            return false;
    }
    return true;
}

static bool predicts_cpu(const struct compare_request *request, const variants *all)
{
    for (size_t i = 0; request->mode == COMPARE_SIM && i < all->count; i++)
        if (all->items[i].scenario->machine)
            return true;
    return false;
}

json_t *compare_run(const struct compare_request *request, char **folder, struct error *error)
{
    variants all = {0};
    metrics chosen = {0};
    plots drawn = {0};
    json_t *summary = NULL;
    if (variants_plan(request, &all, error) &&
        metrics_choose(request, features_of(&all), predicts_cpu(request, &all), &chosen, error) &&
        add_class_metrics(request, &all, &chosen, error) &&
        metrics_plot(request, features_of(&all), &chosen, &drawn, error) &&
        check_paths(request, &all, &chosen, error))
        *folder = identity_claim_folder(request, &all, error);
    if (*folder)
        summary = fill_folder(request, &all, &chosen, &drawn, *folder, error);
    free(drawn.items);
    metrics_clear(&chosen);
    variants_clear(&all);
    return summary;
}
