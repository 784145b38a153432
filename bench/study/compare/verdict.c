#include "bench/study/compare/verdict.h"

#include <math.h>

#include "bench/run/costs/machine_file.h"
#include "bench/study/compare/contrast.h"
#include "bench/study/compare/reading.h"
#include "bench/study/require/require.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/readable.h"
#include "common/text/format.h"

enum {
    FEW_REPEATS = 5,
};

const char *const FINDING_NAMES[] = {[FINDING_UNKNOWN] = "too few runs",
                                     [FINDING_NONE] = "no detectable difference",
                                     [FINDING_UNPROVEN] = "needs more runs",
                                     [FINDING_LOWER] = "lower",
                                     [FINDING_HIGHER] = "higher"};

/* The titles of the metrics with this finding, each with its change, separated by semicolons. */
static char *list_findings(const json_t *summary, size_t position, enum finding finding)
{
    const json_t *variant = json_array_get(field_at(summary, "variants"), position);
    GString *list = g_string_new(NULL);
    for_each_numbered (index, measure, field_at(variant, "metrics")) {
        if (strcmp(field_string(measure, "difference.verdict", ""), FINDING_NAMES[finding]) != 0)
            continue;
        const double percent = fabs(field_number(measure, "difference.percent"));
        g_string_append_printf(
            list, "%s%s", list->len ? "; " : "",
            field_string(json_array_get(field_at(summary, "metrics"), index), "title", ""));
        if (!isnan(percent))
            g_string_append_printf(list, " by %s%%", readable(percent).text);
    }
    return g_string_free(list, FALSE);
}

/* The titles of the metrics in which a series has this finding, each with the points where it does. */
static char *list_points(const json_t *summary, size_t series, enum finding finding)
{
    const json_t *points = field_at(summary, "axis.points");
    GString *list = g_string_new(NULL);
    for_each_numbered (index, metric, field_at(summary, "metrics")) {
        g_autoptr(GString) values = g_string_new(NULL);
        size_t count = 0;
        for_each_item (point, points)
            if (field_is(variant_measure(summary_variant_at(summary, point, series), index),
                         "difference.verdict", FINDING_NAMES[finding]))
                g_string_append_printf(values, "%s%s", count++ ? ", " : "", field_string(point, "value", ""));
        if (count)
            g_string_append_printf(list, "%s%s at %s", list->len ? "; " : "",
                                   field_string(metric, "title", ""),
                                   count == json_array_size(points) ? "every point" : values->str);
    }
    return g_string_free(list, FALSE);
}

/* Among curves `index` is that of a series, and otherwise that of a variant. */
static const char *name_at(const json_t *summary, size_t index)
{
    return summary_meets_at_points(summary)
               ? summary_series_name(summary, index)
               : field_string(json_array_get(field_at(summary, "variants"), index), "name", "");
}

/* FINDING_LOWER stands for any detectable difference. */
static enum finding describe_differences(const json_t *summary, size_t index, json_t *sentences)
{
    const char *name = name_at(summary, index), *baseline = name_at(summary, 0);
    char *(*list)(const json_t *, size_t, enum finding) =
        summary_meets_at_points(summary) ? list_points : list_findings;
    g_autofree char *lower = list(summary, index, FINDING_LOWER);
    g_autofree char *higher = list(summary, index, FINDING_HIGHER);
    g_autofree char *alike = list(summary, index, FINDING_NONE);
    g_autofree char *unproven = list(summary, index, FINDING_UNPROVEN);
    if (*lower)
        json_array_append_new(sentences, json_sprintf("%s is lower than %s in: %s.", name, baseline, lower));
    if (*higher)
        json_array_append_new(sentences,
                              json_sprintf("%s is higher than %s in: %s.", name, baseline, higher));
    if (*unproven)
        json_array_append_new(sentences,
                              json_sprintf("%s needs more runs to tell whether it differs from %s in: %s.",
                                           name, baseline, unproven));
    if (*lower || *higher || *unproven)
        return *lower || *higher ? FINDING_LOWER : FINDING_UNPROVEN;
    const enum finding finding = *alike ? FINDING_NONE : FINDING_UNKNOWN;
    json_array_append_new(sentences,
                          json_sprintf("%s against %s: %s.", name, baseline, FINDING_NAMES[finding]));
    return finding;
}

/* `caveats` has the names of the variants that each text is true of, so that a sweep says it once. */
G_GNUC_PRINTF(3, 4)
static void add_caveat(json_t *caveats, const json_t *variant, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    if (!json_object_get(caveats, text))
        json_object_set_new(caveats, text, json_object());
    json_object_set_new(json_object_get(caveats, text), field_string(variant, "name", ""), json_true());
}

/* They tell of overload or a second try, which no mean shows, after any about the launch. */
static void find_notes(const json_t *variant, json_t *caveats)
{
    const char *example = NULL;
    size_t noted = 0;
    for_each_item (run, field_at(variant, "runs")) {
        const json_t *notes = field_at(run, "notes");
        const char *note = json_string_value(json_array_get(notes, json_array_size(notes) - 1));
        example = note ? note : example;
        noted += note != NULL;
    }
    if (example)
        add_caveat(caveats, variant, " has notes on %zu of %zu runs, such as: %s%s", noted,
                   json_array_size(field_at(variant, "runs")), example,
                   g_str_has_suffix(example, ".") ? "" : ".");
}

static void find_caveats(const json_t *variant, json_t *caveats)
{
    const size_t runs = json_array_size(field_at(variant, "runs"));
    const size_t valid = (size_t)field_number(variant, "valid_runs");
    if (valid < runs)
        add_caveat(caveats, variant, ": %zu of %zu runs were invalid, and are left out.", runs - valid, runs);
    find_notes(variant, caveats);
    if (field_string(variant, "objection", NULL))
        add_caveat(caveats, variant, " is not better for being lower: %s (%s%% done).",
                   field_string(variant, "objection", ""),
                   readable(100 * field_number(variant, "done_share")).text);
    g_autoptr(GString) paths = g_string_new(NULL);
    for_each_item (measure, field_at(variant, "metrics"))
        if (valid && isnan(field_number(measure, "mean")))
            g_string_append_printf(paths, "%s%s", paths->len ? " or " : "",
                                   field_string(measure, "path", ""));
    if (paths->len)
        add_caveat(caveats, variant, " has no mean of %s, which was null in at least one run.", paths->str);
    for_each_item (requirement, field_at(variant, "requirements")) {
        g_autofree char *text = verdict_text(requirement);
        add_caveat(caveats, variant, ": %s.", text);
    }
}

/* The subject of a sentence. A series' name stands for all of its variants. */
static char *name_together(const json_t *summary, json_t *names)
{
    if (json_object_size(names) > 1 &&
        json_object_size(names) == json_array_size(field_at(summary, "variants")))
        return g_strdup("Each variant");
    g_autoptr(GPtrArray) list = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for_each_numbered (index, series, field_at(summary, "axis.series")) {
        bool is_whole = true;
        for_each_item (point, field_at(summary, "axis.points"))
            is_whole &= json_object_get(names, field_string(summary_variant_at(summary, point, index), "name",
                                                            "")) != NULL;
        if (!is_whole)
            continue;
        g_ptr_array_add(list, (char *)json_string_value(series));
        for_each_item (point, field_at(summary, "axis.points"))
            json_object_del(names, field_string(summary_variant_at(summary, point, index), "name", ""));
    }
    const char *name;
    json_t *unused;
    json_object_foreach (names, name, unused)
        g_ptr_array_add(list, (char *)name);
    g_autofree char *joined = g_strjoinv(", ", (char **)list->pdata);
    return g_strconcat(list->len > 1 ? "Each of " : "", joined, NULL);
}

static void describe_caveats(const json_t *summary, json_t *sentences)
{
    json_auto_t *caveats = json_object();
    for_each_item (variant, field_at(summary, "variants"))
        find_caveats(variant, caveats);
    const char *text;
    json_t *names;
    json_object_foreach (caveats, text, names) {
        g_autofree char *subject = name_together(summary, names);
        json_array_append_new(sentences, json_sprintf("%s%s", subject, text));
    }
}

/* Once, if it is the same for all. Of a variant's runs, the one that is farthest outside the probes speaks.
 */
static void describe_machines(const json_t *variants, json_t *sentences)
{
    json_auto_t *each = json_array();
    g_autofree char *first = NULL;
    bool are_alike = true;
    for_each_numbered (index, variant, variants) {
        const json_t *mark = NULL;
        for_each_item (run, field_at(variant, "runs"))
            mark = machine_mark_furthest(mark, field_at(run, "machine"));
        g_autofree char *text = machine_mark_text(mark);
        if (!index)
            first = g_strdup(text);
        are_alike &= !g_strcmp0(text, first);
        if (text)
            json_array_append_new(each, json_sprintf("%s: %s", field_string(variant, "name", ""), text));
    }
    if (!json_array_size(each))
        return;
    if (are_alike)
        json_array_append_new(sentences, json_string(first));
    else
        json_array_extend(sentences, each);
    json_array_append_new(sentences,
                          json_string("The intervals cover the seeds, and not that error: a smaller "
                                      "difference in CPU may not hold live."));
}

/* A sentence for each series that wins at some points. Returns whether any does. */
static bool describe_winners(const json_t *summary, json_t *sentences)
{
    const size_t before = json_array_size(sentences);
    for_each_item (series, field_at(summary, "axis.series")) {
        g_autoptr(GString) values = g_string_new(NULL);
        for_each_item (point, field_at(summary, "axis.points"))
            if (json_equal(field_at(point, "winner"), series))
                g_string_append_printf(values, "%s%s", values->len ? ", " : "",
                                       field_string(point, "value", ""));
        if (values->len)
            json_array_append_new(sentences,
                                  json_sprintf("%s wins at %s=%s.", json_string_value(series),
                                               field_string(summary, "axis.key", ""), values->str));
    }
    return json_array_size(sentences) > before;
}

static json_t *overall_sentence(const json_t *summary, enum finding most, bool wins_in_part)
{
    const char *winner = field_string(summary, "winner", NULL);
    if (winner)
        return json_sprintf("%s wins: against each other variant, it is detectably better in some cost and "
                            "worse in none.",
                            winner);
    if (field_string(summary, "axis.winner", NULL))
        return json_sprintf(
            "%s wins at every point: against each other series, it is detectably better in some "
            "cost and worse in none.",
            field_string(summary, "axis.winner", ""));
    if (wins_in_part)
        return json_string("No overall winner: no series wins at every point.");
    if (most == FINDING_UNKNOWN)
        return json_string("No winner: a verdict needs two variants with at least two valid runs each.");
    if (most == FINDING_UNPROVEN)
        return json_string("No winner: the runs are too few to confirm the differences.");
    if (most == FINDING_NONE)
        return json_string("No winner: no detectable difference from the baseline.");
    return json_sprintf(
        "No winner: no variant%s is detectably better than each of the others without being worse "
        "in some cost or losing work.",
        field_at(summary, "passed") ? " that meets the requirements" : "");
}

void compare_add_verdict(json_t *summary)
{
    json_t *sentences = json_object_get(summary, "verdict");
    const json_t *all = field_at(summary, "variants");
    enum finding most = FINDING_UNKNOWN;
    const bool has_winner =
        field_string(summary, "winner", NULL) || field_string(summary, "axis.winner", NULL);
    const bool wins_in_part = !has_winner && describe_winners(summary, sentences);
    const json_t *rivals = summary_meets_at_points(summary) ? field_at(summary, "axis.series") : all;
    for (size_t i = 1; i < json_array_size(rivals); i++) {
        const enum finding finding = describe_differences(summary, i, sentences);
        most = MAX(most, finding);
    }
    describe_caveats(summary, sentences);
    describe_machines(all, sentences);
    if (field_is_true(summary, "interrupted"))
        json_array_append_new(sentences,
                              json_sprintf("The sweep is unfinished, with %.0f of %.0f runs done.",
                                           field_number(summary, "finished_runs"),
                                           field_number(summary, "repeat") * (double)json_array_size(all)));
    if (!has_winner && field_number(summary, "repeat") < FEW_REPEATS)
        json_array_append_new(sentences,
                              json_string("So few repeats show only the largest differences; a higher "
                                          "--repeat with the same --out adds runs."));
    json_array_insert_new(sentences, 0, overall_sentence(summary, most, wins_in_part));
}
