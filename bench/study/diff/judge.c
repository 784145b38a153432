#include "bench/study/diff/judge.h"

#include <math.h>

#include "bench/run/verdict/figure_kind.h"
#include "bench/run/verdict/verdict.h"
#include "bench/study/diff/releases.h"
#include "bench/support/output/fields.h"
#include "common/text/json.h"

#define ROUNDING 1e-9 /* of a figure, which is saved in decimal */
#define FAR_SHARE 0.5 /* of the old figure */
#define FAR_EVENTS 10
/* What an idle machine's pauses add to a live time, in ms, or to a live CPU figure, in points. */
#define MEAN_NOISE 1
#define TAIL_NOISE 10

enum {
    OLD,
    NEW,
};

enum outcome {
    OUTCOME_SAME,
    OUTCOME_BETTER,
    OUTCOME_UNCLEAR,
    OUTCOME_WORSE,
    OUTCOME_LOST_WORK,
    OUTCOME_MISSING,
    OUTCOME_NEW,
    OUTCOME_REDEFINED,
    OUTCOME_DESCRIBES,
};

static const struct {
    const char *name;
    bool is_judged, fails;
} OUTCOMES[] = {
    [OUTCOME_SAME] = {"within tolerance", true},
    [OUTCOME_BETTER] = {"better", true},
    [OUTCOME_UNCLEAR] = {"within noise", true},
    [OUTCOME_WORSE] = {"worse", true, true},
    [OUTCOME_LOST_WORK] = {"lost work", true, true},
    [OUTCOME_MISSING] = {"missing", true, true},
    [OUTCOME_NEW] = {"new"},
    [OUTCOME_REDEFINED] = {"redefined"},
    [OUTCOME_DESCRIBES] = {"not a cost"},
};

static const char *const BETTER_NAMES[] = {[BETTER_LOWER] = "lower", [BETTER_HIGHER] = "higher"};

static double mean_of(const struct samples *samples, size_t side)
{
    return estimate_of(&samples->values[side * samples->repeats], samples->repeats).mean;
}

static json_t *outcome_json(const char *subject, const char *path, const char *title, enum outcome outcome,
                            const char *reason)
{
    return json_pack("{ss? ss? ss ss sb sb ss? sn sn sn sn sn sn sn}", "variant", *subject ? subject : NULL,
                     "path", path, "title", title, "verdict", OUTCOMES[outcome].name, "judged",
                     OUTCOMES[outcome].is_judged, "passed", !OUTCOMES[outcome].fails, "reason", reason,
                     "better", "old", "new", "difference", "low", "high", "percent");
}

static json_t *with_numbers(json_t *figure, const struct gate *gate, const struct samples *samples,
                            enum better better)
{
    const struct contrast contrast = contrast_of(samples, NEW, OLD, gate->confidence);
    const double change = contrast.difference.mean;
    json_object_update_new(
        figure, json_pack("{ss? so so so so so so}", "better", BETTER_NAMES[better], "old",
                          json_number_or_null(mean_of(samples, OLD)), "new",
                          json_number_or_null(mean_of(samples, NEW)), "difference",
                          json_number_or_null(change), "low", json_number_or_null(change - contrast.margin),
                          "high", json_number_or_null(change + contrast.margin), "percent",
                          json_number_or_null(change == 0 ? 0 : 100 * change / fabs(contrast.reference))));
    return figure;
}

/* Under emulated loss the share that is done varies by chance, which a single pair of runs cannot show. So it
 * gets two standard errors of a difference between two shares of so many moves. */
static const char *did_less(const struct gate *gate, const struct pairing *pairing)
{
    const double undone = 1 - mean_of(&pairing->done, OLD);
    const double moves =
        field_number(pairing->runs[OLD]->pdata[0], "moves.planned") * (double)pairing->done.repeats;
    const double chance = 2 * sqrt(2 * undone * (1 - undone) / moves);
    return runs_did_less(&pairing->done, NEW, OLD, fmax(chance, gate->tolerance * undone));
}

json_t *judge_work(const struct gate *gate, const struct pairing *pairing)
{
    const char *reason = did_less(gate, pairing);
    json_t *figure = outcome_json(pairing->name, "done_share", "Share of work done",
                                  reason ? OUTCOME_WORSE : OUTCOME_SAME, reason);
    return with_numbers(figure, gate, &pairing->done, BETTER_HIGHER);
}

/* What makes the new figure look better than it is, and did not do so for the old one. */
static const char *flattery(const struct gate *gate, const struct pairing *pairing, const char *path,
                            enum outcome outcome)
{
    const char *objection =
        runs_objection(pairing->runs[OLD], path) ? NULL : runs_objection(pairing->runs[NEW], path);
    if (objection)
        return objection;
    if (outcome == OUTCOME_BETTER && figure_kind(path) != FIGURE_HONEST && did_less(gate, pairing))
        return did_less(gate, pairing);
    return runs_knew_less(pairing->runs[NEW], pairing->runs[OLD], path);
}

/* With two or three repeats an interval can hide even a doubling. `sign` is 1 for a rise and -1 for a fall.
 */
static bool lie_far_apart(const struct samples *samples, double sign)
{
    double last_old = -INFINITY, first_new = INFINITY;
    for (size_t i = 0; i < samples->repeats; i++) {
        last_old = fmax(last_old, sign * samples->values[i]);
        first_new = fmin(first_new, sign * samples->values[samples->repeats + i]);
    }
    return first_new - last_old > fmax(FAR_SHARE * fabs(mean_of(samples, OLD)), FAR_EVENTS * samples->step);
}

/* How far chance alone may move a figure between two runs of one seed, which have no interval to show it. */
static double single_pair_noise(const struct gate *gate, const struct pairing *pairing, const char *path,
                                const struct samples *samples)
{
    const json_t *run = pairing->runs[OLD]->pdata[0];
    const double old = mean_of(samples, OLD), new = mean_of(samples, NEW);
    if (gate->is_live && g_regex_match_simple("_ms($|\\.)|cpu_|busy_", path, 0, 0))
        return fmax(FAR_SHARE * fmin(old, new),
                    g_regex_match_simple("\\.(p\\d+|max)$|peak|longest", path, 0, 0) ? TAIL_NOISE
                                                                                     : MEAN_NOISE);
    /* Emulated loss falls on other packets as soon as anything shifts their order. */
    if (g_str_has_prefix(path, "load.") || !(gate->is_live || field_number(run, "drops.emulated") > 0))
        return 0;
    /* Three deviations of a difference between counts. A lost move takes all its deliveries with it. */
    const double together =
        field_number(run, "awareness.expected") / field_number(run, "awareness.scored_moves");
    return 3 *
           sqrt(samples->step * (g_str_has_prefix(path, "awareness.") ? fmax(together, 1) : 1) * (old + new));
}

static enum outcome weigh(const struct gate *gate, const struct pairing *pairing, const struct metric *metric,
                          const struct samples *samples, enum better better)
{
    const struct contrast contrast = contrast_of(samples, NEW, OLD, gate->confidence);
    const double change = contrast.difference.mean;
    /* No share of 0 leaves room for the stray miss that any live run may have. */
    const bool may_stray =
        gate->is_live && g_regex_match_simple("(missed|ghost|lost)_share$", metric->path, 0, 0);
    if (fabs(change) <=
        fmax((gate->tolerance + ROUNDING) * fabs(contrast.reference), may_stray ? LOST_SHARE_LIMIT : 0))
        return OUTCOME_SAME;
    bool is_clear = contrast.finding == FINDING_LOWER || contrast.finding == FINDING_HIGHER;
    if (contrast.finding == FINDING_UNKNOWN)
        is_clear = fabs(change) > single_pair_noise(gate, pairing, metric->path, samples);
    else if (pairing->shares_seeds)
        is_clear |= contrast.finding == FINDING_UNPROVEN || lie_far_apart(samples, copysign(1, change));
    if (!is_clear)
        return OUTCOME_UNCLEAR;
    return (change < 0) == (better == BETTER_LOWER) ? OUTCOME_BETTER : OUTCOME_WORSE;
}

json_t *judge_figure(const struct gate *gate, const struct pairing *pairing, const struct metric *metric,
                     const struct samples *samples)
{
    const bool had = !isnan(mean_of(samples, OLD)), has = !isnan(mean_of(samples, NEW));
    if (!had && !has)
        return NULL;
    const enum better better = metric_better(metric, gate->metrics_are_named);
    const char *redefinition = releases_redefinition(pairing->early, metric->path), *reason = NULL;
    enum outcome outcome;
    if (!had) {
        outcome = OUTCOME_NEW;
    } else if (better == BETTER_NEITHER) {
        outcome = OUTCOME_DESCRIBES;
    } else if (!has) {
        outcome = OUTCOME_MISSING;
        reason = "it is null or absent in a run";
    } else if (redefinition) {
        outcome = OUTCOME_REDEFINED;
        reason = redefinition;
    } else {
        outcome = weigh(gate, pairing, metric, samples, better);
        if (outcome != OUTCOME_WORSE && better == BETTER_LOWER)
            reason = flattery(gate, pairing, metric->path, outcome);
        outcome = reason ? OUTCOME_LOST_WORK : outcome;
    }
    return with_numbers(outcome_json(pairing->name, metric->name, metric->title, outcome, reason), gate,
                        samples, better);
}

json_t *judge_missing(const char *name)
{
    return outcome_json(name, NULL, "Every figure", OUTCOME_MISSING, "it lacks a variant");
}
