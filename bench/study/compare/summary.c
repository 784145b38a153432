#include "bench/study/compare/summary.h"

#include <math.h>

#include "bench/run/verdict/verdict.h"
#include "bench/study/compare/curves.h"
#include "bench/study/compare/runs.h"
#include "bench/study/compare/sweep.h"
#include "bench/study/compare/verdict.h"
#include "bench/support/output/fields.h"
#include "common/text/json.h"

#define MEAN_CONFIDENCE 0.95

enum {
    SUMMARY_FORMAT = 1,
};

struct analysis {
    const struct compare_request *request;
    const variants *all;
    const metrics *chosen;
    const plots *drawn;
    struct samples *samples; /* by metric */
    struct samples done;     /* the share of the offered work that each run did */
    double confidence;       /* of each difference */
    json_t *wins;            /* the differences that decide each win */
};

/* Variants are compared only with those that have their baseline. */
static bool are_rivals(const struct analysis *analysis, size_t variant, size_t other)
{
    return variant != other && analysis->all->items[variant].baseline == analysis->all->items[other].baseline;
}

/* Why a lower figure would not show that `variant` is better than `other`; NULL if it would. */
static const char *objection(const struct analysis *analysis, size_t metric, size_t variant, size_t other)
{
    const GPtrArray *runs = analysis->all->items[variant].runs;
    const char *path = analysis->chosen->items[metric].path;
    return runs_objection(runs, path) ?: runs_knew_less(runs, analysis->all->items[other].runs, path)
        ?: runs_did_less(&analysis->done, variant, other, 0);
}

static json_t *interval_json(struct estimate estimate, double margin)
{
    return json_pack("{sI so so so so}", "runs", (json_int_t)estimate.count, "mean",
                     json_number_or_null(estimate.mean), "deviation", json_number_or_null(estimate.deviation),
                     "low", json_number_or_null(estimate.mean - margin), "high",
                     json_number_or_null(estimate.mean + margin));
}

static json_t *difference_json(const struct analysis *analysis, size_t metric, size_t variant, size_t other)
{
    const struct contrast contrast =
        contrast_of(&analysis->samples[metric], variant, other, analysis->confidence);
    json_t *difference = interval_json(contrast.difference, contrast.margin);
    json_object_set_new(difference, "percent",
                        json_number_or_null(100 * contrast.difference.mean / fabs(contrast.reference)));
    json_object_set_new(difference, "verdict", json_string(FINDING_NAMES[contrast.finding]));
    const bool seems_better = analysis->chosen->items[metric].is_cost && contrast.finding == FINDING_LOWER;
    const char *doubt = seems_better ? objection(analysis, metric, variant, other) : NULL;
    json_object_set_new(difference, "objection", doubt ? json_string(doubt) : json_null());
    return difference;
}

static json_t *measure_json(const struct analysis *analysis, size_t metric, size_t variant)
{
    const struct samples *samples = &analysis->samples[metric];
    const double *row = &samples->values[variant * samples->repeats];
    const struct estimate estimate = estimate_of(row, samples->repeats);
    json_t *measure = json_pack("{ss}", "path", analysis->chosen->items[metric].name), *values = json_array();
    json_object_update_new(measure, interval_json(estimate, estimate_margin(estimate, MEAN_CONFIDENCE)));
    for (size_t i = 0; i < samples->repeats; i++) {
        const json_t *run = analysis->all->items[variant].runs->pdata[i];
        json_array_append_new(values, json_number_or_null(run_value(run, &analysis->chosen->items[metric])));
    }
    json_object_set_new(measure, "values", values);
    const struct variant *own = &analysis->all->items[variant];
    const char *doubt = runs_objection(own->runs, analysis->chosen->items[metric].path);
    json_object_set_new(measure, "objection", doubt ? json_string(doubt) : json_null());
    json_object_set_new(measure, "difference",
                        variant != own->baseline ? difference_json(analysis, metric, variant, own->baseline)
                                                 : json_null());
    return measure;
}

static json_t *run_json(const struct analysis *analysis, size_t index, unsigned repeat)
{
    const struct variant *variant = &analysis->all->items[index];
    const json_t *run = variant->runs->pdata[repeat];
    g_autofree char *folder = sweep_run_path(analysis->all, index, repeat);
    const double own_seed = field_number(run, "settings.seed");
    const uint64_t seed = own_seed < 0x1p53 ? (uint64_t)own_seed : variant->scenario->seed + repeat;
    return json_pack("{si so ss sb sO* sO* sO*}", "repeat", (int)repeat + 1, "seed",
                     seed <= INT64_MAX ? json_integer((json_int_t)seed) : json_real((double)seed), "folder",
                     folder, "valid", verdict_read(run).valid, "problems", field_at(run, "problems"), "notes",
                     field_at(run, "notes"), "machine", field_at(run, "machine"));
}

/* Why a cost does not count for it, though it is lower there than its rival: the baseline or, for the
 * baseline, any other. */
static const char *first_objection(const struct analysis *analysis, size_t variant)
{
    const size_t baseline = analysis->all->items[variant].baseline;
    const size_t end = variant == baseline ? analysis->all->count : baseline + 1;
    for (size_t metric = 0; metric < analysis->chosen->count; metric++)
        for (size_t other = baseline; analysis->chosen->items[metric].is_cost && other < end; other++) {
            const bool is_lower =
                are_rivals(analysis, variant, other) &&
                contrast_of(&analysis->samples[metric], variant, other, analysis->confidence).finding ==
                    FINDING_LOWER;
            const char *text = is_lower ? objection(analysis, metric, variant, other) : NULL;
            if (text)
                return text;
        }
    return NULL;
}

static json_t *variant_json(const struct analysis *analysis, size_t index)
{
    const struct variant *variant = &analysis->all->items[index];
    json_t *runs = json_array(), *measures = json_array();
    json_auto_t *valid = json_array();
    for (unsigned repeat = 0; repeat < variant->runs->len; repeat++) {
        json_t *run = variant->runs->pdata[repeat];
        if (run)
            json_array_append_new(runs, run_json(analysis, index, repeat));
        if (verdict_read(run).valid)
            json_array_append(valid, run);
    }
    for (size_t metric = 0; metric < analysis->chosen->count; metric++)
        json_array_append_new(measures, measure_json(analysis, metric, index));
    const struct estimate done =
        estimate_of(&analysis->done.values[index * analysis->done.repeats], analysis->done.repeats);
    json_t *document =
        json_pack("{ss sO ss sI so ss? so so}", "name", variant->name, "options", variant->options,
                  "baseline", analysis->all->items[variant->baseline].name, "valid_runs",
                  (json_int_t)json_array_size(valid), "done_share", json_number_or_null(done.mean),
                  "objection", first_objection(analysis, index), "metrics", measures, "runs", runs);
    if (variant->place.axis)
        json_object_update_new(document, json_pack("{ss so}", "series", variant->place.series, "x",
                                                   json_number_or_null(variant->place.x)));
    requirements_record(&analysis->request->required, valid, document);
    return document;
}

/* Of the variants that have this baseline. */
static const char *find_lowest(const struct analysis *analysis, size_t metric, size_t baseline)
{
    const variants *all = analysis->all;
    for (size_t i = baseline; analysis->chosen->items[metric].is_cost && i < all->count; i++) {
        bool is_best = all->items[i].baseline == baseline &&
                       contrast_is_lowest(&analysis->samples[metric], i, analysis->confidence);
        for (size_t other = baseline; is_best && other < all->count; other++)
            is_best = all->items[other].baseline != baseline || !objection(analysis, metric, i, other);
        if (is_best)
            return all->items[i].name;
    }
    return NULL;
}

static json_t *metric_json(const struct analysis *analysis, size_t index)
{
    const struct metric *metric = &analysis->chosen->items[index];
    return json_pack("{ss ss sb ss?}", "path", metric->name, "title", metric->title, "is_cost",
                     metric->is_cost, "best",
                     variants_meet_at_points(analysis->all) ? NULL : find_lowest(analysis, index, 0));
}

/* Detectably lower in some cost, and not by losing work. In none is it higher, even if more runs would be
 * needed to prove that, or without a figure that the other has. */
static bool beats(const struct analysis *analysis, size_t variant, size_t other)
{
    bool better = false;
    for (size_t i = 0; i < analysis->chosen->count; i++) {
        const struct samples *samples = &analysis->samples[i];
        if (!analysis->chosen->items[i].is_cost)
            continue;
        const struct contrast contrast = contrast_of(samples, variant, other, analysis->confidence);
        const size_t own = estimate_of(&samples->values[variant * samples->repeats], samples->repeats).count;
        const size_t rival = estimate_of(&samples->values[other * samples->repeats], samples->repeats).count;
        const bool seems_higher = contrast.finding == FINDING_UNPROVEN && contrast.difference.mean > 0;
        if (contrast.finding == FINDING_HIGHER || seems_higher || (!own && rival))
            return false;
        better |= contrast.finding == FINDING_LOWER && !objection(analysis, i, variant, other);
    }
    return better;
}

static void record_win(const struct analysis *analysis, size_t winner)
{
    const struct variant *all = analysis->all->items;
    for (size_t other = 0; other < analysis->all->count; other++)
        for (size_t i = 0; are_rivals(analysis, winner, other) && i < analysis->chosen->count; i++) {
            const struct metric *metric = &analysis->chosen->items[i];
            json_auto_t *difference = difference_json(analysis, i, winner, other);
            if (metric->is_cost && field_is(difference, "verdict", FINDING_NAMES[FINDING_LOWER]) &&
                !field_string(difference, "objection", NULL))
                json_array_append_new(analysis->wins,
                                      json_pack("{ss ss ss ss sO}", "winner", all[winner].name, "rival",
                                                all[other].name, "path", metric->name, "title", metric->title,
                                                "difference", difference));
        }
}

/* Of the variants that have this baseline; NULL if none wins. Adds to `wins`. */
static const struct variant *find_winner(const struct analysis *analysis, const json_t *documents,
                                         size_t baseline)
{
    const size_t count = analysis->all->count;
    for (size_t variant = baseline; count > 1 && variant < count; variant++) {
        bool wins = analysis->all->items[variant].baseline == baseline &&
                    !json_is_false(field_at(json_array_get(documents, variant), "passed"));
        for (size_t other = baseline; wins && other < count; other++)
            wins = !are_rivals(analysis, variant, other) || beats(analysis, variant, other);
        if (!wins)
            continue;
        record_win(analysis, variant);
        return &analysis->all->items[variant];
    }
    return NULL;
}

static json_t *axis_json(const struct analysis *analysis, const json_t *documents)
{
    json_t *axis = curves_json(analysis->all);
    if (!variants_meet_at_points(analysis->all))
        return axis;
    const char *always = NULL;
    for_each_numbered (index, point, field_at(axis, "points")) {
        const size_t baseline = (size_t)json_integer_value(json_array_get(field_at(point, "variants"), 0));
        const struct variant *winner = find_winner(analysis, documents, baseline);
        const char *series = winner ? winner->place.series : NULL;
        if (series)
            json_object_set_new(point, "winner", json_string(series));
        always = !index || !g_strcmp0(always, series) ? series : NULL;
    }
    if (always)
        json_object_set_new(axis, "winner", json_string(always));
    return axis;
}

static json_t *plots_json(const struct analysis *analysis)
{
    json_t *list = json_array();
    for (size_t i = 0; i < analysis->drawn->count; i++)
        json_array_append_new(list, json_pack("{ss ss}", "y",
                                              analysis->chosen->items[analysis->drawn->items[i].y].name, "x",
                                              analysis->chosen->items[analysis->drawn->items[i].x].name));
    return list;
}

static json_t *problems_json(const variants *all, size_t *finished)
{
    json_t *problems = json_array();
    for (const struct variant *variant = all->items; variant < all->items + all->count; variant++)
        for (guint repeat = 0; repeat < variant->runs->len; repeat++) {
            *finished += variant->runs->pdata[repeat] != NULL;
            for_each_item (problem, field_at(variant->runs->pdata[repeat], "problems"))
                json_array_append_new(problems, json_sprintf("%s, run %u: %s", variant->name, repeat + 1,
                                                             json_string_value(problem)));
        }
    return problems;
}

static json_t *assemble(const struct analysis *analysis)
{
    const struct compare_request *request = analysis->request;
    json_t *documents = json_array(), *measured = json_array();
    bool passed = true;
    for (size_t i = 0; i < analysis->all->count; i++) {
        json_array_append_new(documents, variant_json(analysis, i));
        passed &= !json_is_false(field_at(json_array_get(documents, i), "passed"));
    }
    for (size_t i = 0; i < analysis->chosen->count; i++)
        json_array_append_new(measured, metric_json(analysis, i));
    size_t finished = 0;
    json_t *problems = problems_json(analysis->all, &finished);
    const struct variant *winner =
        variants_meet_at_points(analysis->all) ? NULL : find_winner(analysis, documents, 0);
    return json_pack("{si ss ss ss si sI sb sb so so* sf sf ss ss? s[] sO so so so so}", "format",
                     SUMMARY_FORMAT, "kind", "compare", "version", DVE_VERSION, "mode",
                     COMPARE_MODE_NAMES[request->mode], "repeat", (int)request->repeat, "finished_runs",
                     (json_int_t)finished, "interrupted", finished < analysis->all->count * request->repeat,
                     "valid", !json_array_size(problems), "problems", problems, "passed",
                     request->required.count ? json_boolean(passed) : NULL, "confidence", request->confidence,
                     "mean_confidence", MEAN_CONFIDENCE, "baseline", analysis->all->items[0].name, "winner",
                     winner ? winner->name : NULL, "verdict", "wins", analysis->wins, "axis",
                     axis_json(analysis, documents), "plots", plots_json(analysis), "metrics", measured,
                     "variants", documents);
}

json_t *compare_summary(const struct compare_request *request, const variants *all, const metrics *chosen,
                        const plots *drawn)
{
    g_autofree struct samples *samples = g_new(struct samples, chosen->count);
    json_auto_t *wins = json_array();
    struct analysis analysis = {request, all, chosen, drawn, samples, .wins = wins};
    g_autofree GPtrArray **runs = g_new(GPtrArray *, all->count);
    g_autofree size_t *baselines = g_new(size_t, all->count);
    for (size_t i = 0; i < all->count; i++) {
        runs[i] = all->items[i].runs;
        baselines[i] = all->items[i].baseline;
    }
    analysis.done = runs_done(runs, all->count);
    analysis.done.baselines = baselines;
    for (size_t i = 0; i < chosen->count; i++)
        samples[i] = runs_samples(runs, &analysis.done, &chosen->items[i], request->mode == COMPARE_LIVE);
    analysis.confidence = contrast_confidence(samples, chosen->count, request->confidence);
    json_t *summary = assemble(&analysis);
    compare_add_verdict(summary);
    for (size_t i = 0; i < chosen->count; i++)
        g_free(samples[i].values);
    g_free(analysis.done.values);
    return summary;
}
