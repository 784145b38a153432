#include "bench/study/compare/runs.h"

#include <math.h>

#include "bench/run/results/results.h"
#include "bench/run/verdict/figure_kind.h"
#include "bench/run/verdict/verdict.h"
#include "bench/support/output/fields.h"

#define KNOWN_SHARE_GAP 0.01

double run_value(const json_t *run, const struct metric *metric)
{
    return verdict_read(run).valid ? metric_value(metric, run) : NAN;
}

/* Work is left undone by loss and overload, by a sync technique that misses neighbours, and in an evaluation
 * by an allocation that serves not every client. */
struct samples runs_done(GPtrArray *const *runs, size_t count)
{
    const size_t repeats = runs[0]->len;
    struct samples done = {count, repeats, g_new(double, count *repeats)};
    for (size_t i = 0; i < count * repeats; i++) {
        const json_t *run = runs[i / repeats]->pdata[i % repeats];
        const struct run_verdict verdict = verdict_read(run);
        const double undone = fmax(field_number(run, "awareness.missed_share"),
                                   field_number(run, "unserved") / field_number(run, "updates"));
        done.values[i] = verdict.valid ? fmin(verdict.done_share, 1 - undone) : NAN;
    }
    return done;
}

/* A figure that some valid run lacks has no mean: a p99 is null in just the runs where it was worst. */
struct samples runs_samples(GPtrArray *const *runs, const struct samples *done, const struct metric *metric,
                            bool is_live)
{
    const size_t count = done->variants, repeats = done->repeats;
    struct samples samples = {count,
                              repeats,
                              g_new(double, count *repeats),
                              .grain = metric->grain,
                              .is_live = is_live,
                              .baselines = done->baselines};
    if (strstr(metric->path, "asr_ms.") || strstr(metric->path, "response_ms."))
        samples.answered = done->values;
    for (size_t variant = 0; variant < count; variant++) {
        double *row = &samples.values[variant * repeats];
        bool has_gap = false;
        for (size_t i = 0; i < repeats; i++) {
            const json_t *run = runs[variant]->pdata[i];
            row[i] = run_value(run, metric);
            if (!verdict_read(run).valid)
                continue;
            has_gap |= isnan(row[i]) != 0;
            samples.step = fmax(samples.step, metric_step(metric, run));
        }
        for (size_t i = 0; has_gap && i < repeats; i++)
            row[i] = NAN;
    }
    return samples;
}

const char *runs_objection(const GPtrArray *runs, const char *path)
{
    const char *text = NULL;
    for (guint i = 0; !text && i < runs->len; i++)
        text = runs->pdata[i] ? verdict_objection(runs->pdata[i], path) : NULL;
    return text;
}

static double mean_known_share(const GPtrArray *runs, const char *path)
{
    double sum = 0, count = 0;
    for (guint i = 0; i < runs->len; i++) {
        const double own = verdict_known_share(runs->pdata[i], path);
        const double known = isnan(own) ? field_number(runs->pdata[i], "view.known_share") : own;
        sum += fmax(known, 0);
        count += !isnan(known);
    }
    return sum / count;
}

const char *runs_knew_less(const GPtrArray *runs, const GPtrArray *rivals, const char *path)
{
    /* Under forwarding a neighbour that is left out shows as missed deliveries. Elsewhere it shows only here,
     * and saves bytes and time. */
    const json_t *run = runs->pdata[0];
    const bool saves_work = results_have_snapshots(run) || field_at(run, "engine");
    if (isnan(verdict_known_share(run, path)) && (!saves_work || figure_kind(path) == FIGURE_HONEST))
        return NULL;
    const double gap = mean_known_share(rivals, path) - mean_known_share(runs, path);
    return gap > KNOWN_SHARE_GAP ? "its pictures knew fewer neighbours" : NULL;
}

const char *runs_did_less(const struct samples *done, size_t variant, size_t other, double allowed)
{
    /* Variants under the same emulated loss differ by chance, seldom by over two standard errors. */
    const struct estimate gap = contrast_of(done, other, variant, SEEDED_CONFIDENCE).difference;
    const double noise = 2 * gap.deviation / sqrt((double)gap.count);
    return gap.mean > fmax(fmax(LOST_SHARE_LIMIT, allowed), noise)
               ? "it did less of the work that was offered"
               : NULL;
}
