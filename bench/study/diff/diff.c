#include "bench/study/diff/diff.h"

#include "bench/run/costs/machine_file.h"
#include <assert.h>

#include "bench/study/diff/judge.h"
#include "bench/study/diff/releases.h"
#include "bench/study/diff/settings.h"
#include "bench/support/output/fields.h"
#include "common/text/json.h"

enum {
    SUMMARY_FORMAT = 1,
};

struct diff {
    const struct diff_request *request;
    struct result old, new;
    metrics chosen;
    ARRAY(struct pairing) pairings;
    json_t *settings, *figures, *notes;
};

/* Variants keep their options, though not their names, when the --vary flags change places. Two evaluations
 * of one allocation each are compared whatever the strategies. */
static struct subject *find_partner(const struct diff *diff, const struct subject *old, GHashTable *taken)
{
    struct subject *first = diff->new.subjects.items, *end = first + diff->new.subjects.count;
    if (!old->options && diff->old.subjects.count == 1 && diff->new.subjects.count == 1)
        return first;
    for (struct subject *new = first; new < end; new ++)
        if (!strcmp(new->name, old->name) && !g_hash_table_contains(taken, new))
            return new;
    for (struct subject *new = first; new < end; new ++)
        if (json_equal(new->options, old->options) && !g_hash_table_contains(taken, new))
            return new;
    return NULL;
}

static bool pair_subjects(struct diff *diff, struct error *error)
{
    assert(diff->old.subjects.items && diff->new.subjects.items);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < diff->old.subjects.count; i++) {
        const struct subject *old = &diff->old.subjects.items[i];
        struct subject *new = find_partner(diff, old, taken);
        if (!new) {
            json_array_append_new(diff->figures, judge_missing(old->name));
            continue;
        }
        g_hash_table_add(taken, new);
        settings_add_differences(diff->settings, old->settings, new->settings);
        const guint pairs = MIN(old->runs->len, new->runs->len);
        const char *seed = field_string(old->settings, "seed", "");
        const bool shares_seeds = !strcmp(seed, field_string(new->settings, "seed", seed));
        if (pairs == 1 && !shares_seeds)
            return error_input(
                error, "the seeds differ, so one run of each cannot tell a change from chance; give both "
                       "the same --seed, or diff two folders of `dve compare`, which have repeats");
        if (old->runs->len != new->runs->len && !diff->pairings.count)
            json_array_append_new(
                diff->notes, json_sprintf("Repeats after number %u have no pair, and are left out.", pairs));
        g_ptr_array_set_size(old->runs, (gint)pairs);
        g_ptr_array_set_size(new->runs, (gint)pairs);
        ARRAY_PUSH(diff->pairings) =
            (struct pairing){new->name, {old->runs, new->runs}, releases_align(old, new), shares_seeds};
    }
    for (size_t i = 0; i < diff->new.subjects.count; i++)
        if (!g_hash_table_contains(taken, &diff->new.subjects.items[i]))
            json_array_append_new(diff->notes, json_sprintf("%s is only in NEW, and is not judged.",
                                                            diff->new.subjects.items[i].name));
    return diff->pairings.count ||
           error_input(error,
                       "%s and %s have no variant in common: one begins with %s, and the other with %s",
                       diff->request->old, diff->request->new, diff->old.subjects.items[0].name,
                       diff->new.subjects.items[0].name);
}

static bool check_path(const struct diff *diff, const struct metric *metric, struct error *error)
{
    for (size_t i = 0; i < diff->pairings.count; i++)
        for (size_t side = 0; side < 2; side++)
            if (path_check(metric->path, diff->pairings.items[i].runs[side]->pdata[0], error))
                return true;
    return error_context(error, "--metric %s", metric->name);
}

/* Those named, or else those that the comparisons had, or else the usual ones under any replication. */
static bool choose_metrics(struct diff *diff, struct error *error)
{
    const struct compare_request usual = {.mode = diff->old.mode, .metrics = diff->request->metrics};
    const bool are_own = !usual.metrics && field_at(diff->old.summary, "metrics");
    const bool predicts_cpu = json_is_object(field_at(diff->pairings.items[0].runs[0]->pdata[0], "machine"));
    if (!are_own && !metrics_choose(&usual, ~0u, predicts_cpu, &diff->chosen, error))
        return false;
    if (usual.metrics) {
        for (size_t i = 0; i < diff->chosen.count; i++)
            if (!check_path(diff, &diff->chosen.items[i], error))
                return false;
        return true;
    }
    const json_t *const summaries[] = {diff->old.summary, diff->new.summary};
    for (size_t side = 0; side < 2; side++)
        for_each_item (metric, field_at(summaries[side], "metrics"))
            if (!metrics_add(&diff->chosen, field_string(metric, "path", ""), error))
                return false;
    for_each_item (class, field_at(diff->old.summary, "classes"))
        if (!metrics_add_class(&diff->chosen, field_string(class, "name", ""),
                               field_is(diff->old.summary, "replication", "snapshot"), error))
            return false;
    return true;
}

static double overall_confidence(const struct diff *diff)
{
    return diff->old.mode == COMPARE_LIVE ? LIVE_CONFIDENCE : SEEDED_CONFIDENCE;
}

static void judge_all(struct diff *diff)
{
    const size_t each = diff->chosen.count, count = diff->pairings.count * each;
    struct gate gate = {diff->request->tolerance, .is_live = diff->old.mode == COMPARE_LIVE,
                        .metrics_are_named = diff->request->metrics};
    g_autofree struct samples *samples = g_new(struct samples, count);
    for (size_t i = 0; i < diff->pairings.count; i++) {
        struct pairing *pairing = &diff->pairings.items[i];
        pairing->done = runs_done(pairing->runs, 2);
        for (size_t metric = 0; metric < each; metric++)
            samples[i * each + metric] =
                runs_samples(pairing->runs, &pairing->done, &diff->chosen.items[metric], gate.is_live);
    }
    gate.confidence = contrast_confidence(samples, count, overall_confidence(diff));
    for (size_t i = 0; i < diff->pairings.count; i++) {
        const struct pairing *pairing = &diff->pairings.items[i];
        for (size_t metric = 0; metric < each; metric++) {
            json_t *figure =
                judge_figure(&gate, pairing, &diff->chosen.items[metric], &samples[i * each + metric]);
            if (figure)
                json_array_append_new(diff->figures, figure);
            g_free(samples[i * each + metric].values);
        }
        json_array_append_new(diff->figures, judge_work(&gate, pairing));
        g_free(pairing->done.values);
    }
}

/* Of each side's runs, the one that goes furthest outside the probes speaks for it. */
static void note_predictions(struct diff *diff)
{
    for (size_t side = 0; side < 2; side++) {
        const json_t *mark = NULL;
        for (size_t i = 0; i < diff->pairings.count; i++) {
            const GPtrArray *runs = diff->pairings.items[i].runs[side];
            for (guint run = 0; run < runs->len; run++)
                mark = machine_mark_furthest(mark, field_at(runs->pdata[run], "machine"));
        }
        g_autofree char *text = machine_mark_text(mark);
        if (text)
            json_array_append_new(diff->notes, json_sprintf("%s: %s", side ? "NEW" : "OLD", text));
    }
}

static json_t *summarise(const struct diff *diff, struct error *error)
{
    size_t judged = 0;
    bool passed = true;
    for_each_item (figure, diff->figures) {
        judged += field_is_true(figure, "judged");
        passed &= field_is_true(figure, "passed");
    }
    /* Each pairing's share of work done is always judged. */
    if (passed && judged == diff->pairings.count) {
        const json_t *first = json_array_get(diff->figures, 0);
        const char *why =
            field_is_true(first, "judged") ? "null in both" : field_string(first, "verdict", "");
        error_set(error, STATUS_BAD_INPUT,
                  "no figure can be judged (%s: %s); name a cost that both have with --metric",
                  field_is_true(first, "judged") ? "each" : field_string(first, "path", ""),
                  field_string(first, "reason", why));
        return NULL;
    }
    const guint pairs = diff->pairings.items[0].runs[0]->len;
    return json_pack("{si ss ss so so sf si so sb sO sO sO}", "format", SUMMARY_FORMAT, "kind", "diff",
                     "version", DVE_VERSION, "old", json_text(diff->request->old), "new",
                     json_text(diff->request->new), "tolerance", diff->request->tolerance, "pairs",
                     (int)pairs, "confidence", pairs > 1 ? json_real(overall_confidence(diff)) : json_null(),
                     "passed", passed, "settings", diff->settings, "figures", diff->figures, "notes",
                     diff->notes);
}

json_t *diff_run(const struct diff_request *request, struct error *error)
{
    json_auto_t *settings = json_array(), *figures = json_array(), *notes = json_array();
    struct diff diff = {request, .settings = settings, .figures = figures, .notes = notes};
    json_t *summary = NULL;
    if (result_read(request->old, &diff.old, error) && result_read(request->new, &diff.new, error) &&
        (!strcmp(diff.old.kind, diff.new.kind) ||
         error_input(error, "%s is %s, but %s is %s; a diff needs two of one kind", request->old,
                     diff.old.kind, request->new, diff.new.kind)) &&
        pair_subjects(&diff, error) && choose_metrics(&diff, error)) {
        judge_all(&diff);
        note_predictions(&diff);
        summary = summarise(&diff, error);
    }
    free(diff.pairings.items);
    metrics_clear(&diff.chosen);
    result_clear(&diff.old);
    result_clear(&diff.new);
    return summary;
}
