/* Sums the live runs up as Tables 2 and 3, Figures 3 and 4, and each technique's effect against t1. */
#include "bench/papers/sync_live.h"
#include "bench/run/results/figures.h"
#include "bench/run/results/results.h"
#include "bench/run/verdict/verdict.h"
#include "bench/support/output/fields.h"

#define ALL_SERVERS SIZE_MAX

/* One server's value in each valid run, or every server's. */
static json_t *over_servers(const struct cell *cell, size_t server, const char *path)
{
    ARRAY(double) values = {0};
    for_each_item (run, cell->runs)
        for_each_numbered (at, entry, field_at(run, "servers"))
            if (server == ALL_SERVERS || server == at)
                ARRAY_PUSH(values) = field_number(entry, path);
    json_t *scatter = scatter_json(values.items, values.count);
    free(values.items);
    return scatter;
}

/* NAN without a valid run. */
static double mean_over_runs(const struct cell *cell, const char *path)
{
    g_autofree double *values = g_new(double, json_array_size(cell->runs));
    for (size_t i = 0; i < json_array_size(cell->runs); i++)
        values[i] = field_number(json_array_get(cell->runs, i), path);
    return estimate_of(values, json_array_size(cell->runs)).mean;
}

static json_t *cell_json(const struct cell *cell)
{
    const double complete = mean_over_runs(cell, "moves.complete") / mean_over_runs(cell, "moves.planned");
    json_t *object = sync_case_json(cell->which, cell->sync);
    json_object_update_new(object,
                           json_pack("{ss so so so so so}", "load", LOAD_NAMES[cell->load], "cpu_percent",
                                     over_servers(cell, ALL_SERVERS, "cpu_percent"), "cpu_peak_percent",
                                     over_servers(cell, ALL_SERVERS, "cpu_peak_percent"), "asr_ms",
                                     over_servers(cell, ALL_SERVERS, "asr_ms.mean"), "updates",
                                     figure_json(mean_over_runs(cell, "sync.updates_per_period")),
                                     "complete_share", figure_json(complete)));
    return object;
}

static json_t *case_json(const struct cell *cell)
{
    json_t *servers = json_array(), *object = cell_json(cell);
    for (size_t i = 0; i < cell->which->servers; i++)
        json_array_append_new(servers, json_pack("{so so so}", "id", json_sprintf("s%zu", i), "cpu_percent",
                                                 over_servers(cell, i, "cpu_percent"), "asr_ms",
                                                 over_servers(cell, i, "asr_ms.mean")));
    json_t *published = cell->technique > T2
                            ? json_null()
                            : json_pack("{sf sf}", "cpu_percent", cell->which->cpu_percent[cell->technique],
                                        "asr_ms", cell->which->asr_ms[cell->technique]);
    json_object_update_new(object, json_pack("{si so so}", "table", cell->which->table, "published",
                                             published, "by_server", servers));
    return object;
}

static json_t *paper_figure_json(const struct cell *cell)
{
    json_t *object = cell_json(cell);
    json_object_update_new(object, json_pack("{si ss ss sO?}", "figure", cell->figure, "pacing",
                                             figure_pacing(cell->figure), "server", "s0", "series",
                                             cell->cpu_series));
    return object;
}

/* The geometric mean, and its 95% interval, of ratios between runs of one case and seed. A technique is not
 * lower for having lost work, so there is no ratio if the verdict of any of its runs rules the figure out. */
static json_t *ratio_json(const struct cells *cells, const struct cell *like, const char *path)
{
    g_autofree char *full_path = g_strconcat("servers.", path, NULL);
    const char *objection = NULL;
    ARRAY(double) logs = {0};
    for (const struct cell *cell = cells->all.items; cell < cells->all.items + cells->all.count; cell++) {
        if (cell->figure || cell->load != like->load || cell->technique != like->technique)
            continue;
        const struct cell *t1 = cell - cell->technique;
        for (size_t i = 0; i < json_array_size(cell->runs); i++) {
            const double ratio = results_overall(json_array_get(cell->runs, i), path, OVERALL_MEAN) /
                                 results_overall(json_array_get(t1->runs, i), path, OVERALL_MEAN);
            if (!objection && !isnan(ratio))
                objection = verdict_objection(json_array_get(cell->runs, i), full_path);
            ARRAY_PUSH(logs) = isnormal(ratio) ? log(ratio) : NAN;
        }
    }
    const struct estimate estimate = estimate_of(logs.items, objection ? 0 : logs.count);
    const double margin = estimate_margin(estimate, 0.95);
    free(logs.items);
    return json_pack("{so so so si ss?}", "ratio", figure_json(exp(estimate.mean)), "low",
                     figure_json(exp(estimate.mean - margin)), "high",
                     figure_json(exp(estimate.mean + margin)), "pairs", (int)estimate.count, "objection",
                     objection);
}

void cells_summarise(const struct cells *cells, json_t *live)
{
    json_t *cases = json_array(), *figures = json_array(), *effects = json_array();
    for (const struct cell *cell = cells->all.items; cell < cells->all.items + cells->all.count; cell++) {
        if (!json_array_size(cell->runs))
            continue;
        json_array_append_new(cell->figure ? figures : cases,
                              cell->figure ? paper_figure_json(cell) : case_json(cell));
        if (cell->technique != T1 && cell->which == cells->all.items[0].which)
            json_array_append_new(effects,
                                  json_pack("{ss ss so so}", "load", LOAD_NAMES[cell->load], "sync",
                                            cell->sync, "cpu", ratio_json(cells, cell, "cpu_percent"), "asr",
                                            ratio_json(cells, cell, "asr_ms.mean")));
    }
    json_object_update_new(live, json_pack("{sf so so so}", "work_ms", nanos_to_ms(cells->work), "cases",
                                           cases, "figures", figures, "effects", effects));
}
