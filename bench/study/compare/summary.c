#include "bench/study/compare/summary.h"

#include <math.h>

#include "bench/study/compare/contrast.h"
#include "bench/study/compare/sweep.h"
#include "bench/study/compare/verdict.h"
#include "bench/support/output/fields.h"
#include "common/text/json.h"

#define MEAN_CONFIDENCE 0.95
#define KNOWN_SHARE_GAP 0.01

enum {
    SUMMARY_FORMAT = 1,
};

struct analysis {
    const struct compare_request *request;
    const variants *all;
    const metrics *chosen;
    struct samples *samples; /* by metric */
    struct samples done;     /* the share of the offered work that each run did */
    double confidence;       /* of each difference */
};

static double value_in(const struct metric *metric, const json_t *run)
{
    return run_is_valid(run) ? metric_value(metric, run) : NAN;
}

/* A figure that some valid run lacks has no mean: a p99 is null in just the runs where it was worst. */
static struct samples gather(const struct analysis *analysis, const struct metric *metric)
{
    const size_t count = analysis->all->count, repeats = analysis->request->repeat;
    struct samples samples = {count, repeats, g_new(double, count *repeats), .grain = metric->grain,
                              .is_live = analysis->request->mode == COMPARE_LIVE};
    if (strstr(metric->path, "asr_ms.") || strstr(metric->path, "response_ms."))
        samples.answered = analysis->done.values;
    for (size_t variant = 0; variant < count; variant++) {
        double *row = &samples.values[variant * repeats];
        bool has_gap = false;
        for (size_t i = 0; i < repeats; i++) {
            const json_t *run = analysis->all->items[variant].runs->pdata[i];
            row[i] = value_in(metric, run);
            if (!run_is_valid(run))
                continue;
            has_gap |= isnan(row[i]) != 0;
            samples.step = fmax(samples.step, metric_step(metric, run));
        }
        for (size_t i = 0; has_gap && i < repeats; i++)
            row[i] = NAN;
    }
    return samples;
}

/* Work is left undone by loss and overload, by a sync technique that misses neighbours, and in an evaluation
 * by an allocation that serves not every client. */
static struct samples gather_done(const struct analysis *analysis)
{
    const size_t count = analysis->all->count, repeats = analysis->request->repeat;
    struct samples done = {count, repeats, g_new(double, count *repeats)};
    for (size_t i = 0; i < count * repeats; i++) {
        const json_t *run = analysis->all->items[i / repeats].runs->pdata[i % repeats];
        const struct run_verdict verdict = verdict_read(run);
        const double undone = fmax(field_number(run, "awareness.missed_share"),
                                   field_number(run, "unserved") / field_number(run, "updates"));
        done.values[i] = verdict.valid ? fmin(verdict.done_share, 1 - undone) : NAN;
    }
    return done;
}

static double mean_known_share(const struct analysis *analysis, size_t variant, const char *path)
{
    const GPtrArray *runs = analysis->all->items[variant].runs;
    double sum = 0, count = 0;
    for (guint i = 0; i < runs->len; i++) {
        const double known = verdict_known_share(runs->pdata[i], path);
        sum += fmax(known, 0);
        count += !isnan(known);
    }
    return sum / count;
}

/* Why a lower figure would not show that `variant` is better than `other`; NULL if it would. */
static const char *objection(const struct analysis *analysis, size_t metric, size_t variant, size_t other)
{
    const GPtrArray *runs = analysis->all->items[variant].runs;
    for (guint i = 0; i < runs->len; i++) {
        const char *text =
            runs->pdata[i] ? verdict_objection(runs->pdata[i], analysis->chosen->items[metric].path) : NULL;
        if (text)
            return text;
    }
    const char *path = analysis->chosen->items[metric].path;
    if (mean_known_share(analysis, other, path) - mean_known_share(analysis, variant, path) > KNOWN_SHARE_GAP)
        return "its pictures knew fewer neighbours";
    /* Variants under the same emulated loss differ by chance, seldom by over two standard errors. */
    const struct estimate gap = contrast_of(&analysis->done, other, variant, MEAN_CONFIDENCE).difference;
    const double noise = 2 * gap.deviation / sqrt((double)gap.count);
    return gap.mean > fmax(LOST_SHARE_LIMIT, noise) ? "it did less of the work that was offered" : NULL;
}

static json_t *interval_json(struct estimate estimate, double margin)
{
    return json_pack("{sI so so so so}", "runs", (json_int_t)estimate.count, "mean",
                     json_number_or_null(estimate.mean), "deviation", json_number_or_null(estimate.deviation),
                     "low", json_number_or_null(estimate.mean - margin), "high",
                     json_number_or_null(estimate.mean + margin));
}

static json_t *difference_json(const struct analysis *analysis, size_t metric, size_t variant)
{
    const struct contrast contrast =
        contrast_of(&analysis->samples[metric], variant, 0, analysis->confidence);
    json_t *difference = interval_json(contrast.difference, contrast.margin);
    json_object_set_new(difference, "percent",
                        json_number_or_null(100 * contrast.difference.mean / fabs(contrast.reference)));
    json_object_set_new(difference, "verdict", json_string(FINDING_NAMES[contrast.finding]));
    const bool seems_better = analysis->chosen->items[metric].is_cost && contrast.finding == FINDING_LOWER;
    const char *doubt = seems_better ? objection(analysis, metric, variant, 0) : NULL;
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
        json_array_append_new(values, json_number_or_null(value_in(&analysis->chosen->items[metric], run)));
    }
    json_object_set_new(measure, "values", values);
    json_object_set_new(measure, "difference",
                        variant ? difference_json(analysis, metric, variant) : json_null());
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
                     folder, "valid", run_is_valid(run), "problems", field_at(run, "problems"), "notes",
                     field_at(run, "notes"), "machine", field_at(run, "machine"));
}

/* Why a cost does not count for it, though it is lower there than its rival: the baseline or, for the
 * baseline, any other. */
static const char *first_objection(const struct analysis *analysis, size_t variant)
{
    const size_t rivals = variant ? 1 : analysis->all->count;
    for (size_t metric = 0; metric < analysis->chosen->count; metric++)
        for (size_t other = 0; analysis->chosen->items[metric].is_cost && other < rivals; other++) {
            const bool is_lower =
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
        if (run_is_valid(run))
            json_array_append(valid, run);
    }
    for (size_t metric = 0; metric < analysis->chosen->count; metric++)
        json_array_append_new(measures, measure_json(analysis, metric, index));
    const struct estimate done =
        estimate_of(&analysis->done.values[index * analysis->done.repeats], analysis->done.repeats);
    json_t *document =
        json_pack("{ss sO sI so ss? so so}", "name", variant->name, "options", variant->options, "valid_runs",
                  (json_int_t)json_array_size(valid), "done_share", json_number_or_null(done.mean),
                  "objection", first_objection(analysis, index), "metrics", measures, "runs", runs);
    requirements_record(&analysis->request->required, valid, document);
    return document;
}

static json_t *metric_json(const struct analysis *analysis, size_t index)
{
    const struct metric *metric = &analysis->chosen->items[index];
    const char *lowest = NULL;
    for (size_t i = 0; !lowest && i < analysis->all->count; i++) {
        bool is_best = contrast_is_lowest(&analysis->samples[index], i, analysis->confidence);
        for (size_t other = 0; is_best && other < analysis->all->count; other++)
            is_best = !objection(analysis, index, i, other);
        lowest = is_best ? analysis->all->items[i].name : NULL;
    }
    return json_pack("{ss ss sb ss?}", "path", metric->name, "title", metric->title, "is_cost",
                     metric->is_cost, "best", metric->is_cost ? lowest : NULL);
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

static const char *find_winner(const struct analysis *analysis, const json_t *documents)
{
    const size_t count = analysis->all->count;
    for (size_t variant = 0; count > 1 && variant < count; variant++) {
        bool wins = !json_is_false(field_at(json_array_get(documents, variant), "passed"));
        for (size_t other = 0; wins && other < count; other++)
            wins = other == variant || beats(analysis, variant, other);
        if (wins)
            return analysis->all->items[variant].name;
    }
    return NULL;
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
    return json_pack("{si ss ss ss si sI sb sb so so* sf sf ss ss? s[] so so}", "format", SUMMARY_FORMAT,
                     "kind", "compare", "version", DVE_VERSION, "mode", COMPARE_MODE_NAMES[request->mode],
                     "repeat", (int)request->repeat, "finished_runs", (json_int_t)finished, "interrupted",
                     finished < analysis->all->count * request->repeat, "valid", !json_array_size(problems),
                     "problems", problems, "passed", request->required.count ? json_boolean(passed) : NULL,
                     "confidence", request->confidence, "mean_confidence", MEAN_CONFIDENCE, "baseline",
                     analysis->all->items[0].name, "winner", find_winner(analysis, documents), "verdict",
                     "metrics", measured, "variants", documents);
}

json_t *compare_summary(const struct compare_request *request, const variants *all, const metrics *chosen)
{
    g_autofree struct samples *samples = g_new(struct samples, chosen->count);
    struct analysis analysis = {request, all, chosen, samples};
    analysis.done = gather_done(&analysis);
    for (size_t i = 0; i < chosen->count; i++)
        samples[i] = gather(&analysis, &chosen->items[i]);
    analysis.confidence = contrast_confidence(samples, chosen->count, request->confidence);
    json_t *summary = assemble(&analysis);
    compare_add_verdict(summary);
    for (size_t i = 0; i < chosen->count; i++)
        g_free(samples[i].values);
    g_free(analysis.done.values);
    return summary;
}
