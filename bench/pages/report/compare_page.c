#include "bench/pages/report/compare_curves.h"
#include "bench/pages/report/figure.h"
#include "bench/pages/report/kinds.h"
#include "bench/study/compare/reading.h"

enum {
    NAMED_IN_TITLE = 3,
    COLUMNS_LIMIT = 6, /* points of a single curve that get a column each */
    CHANGES_LIMIT = 8, /* variants in the one figure of all changes */
};

static void add_title(struct page *page, const json_t *summary)
{
    const char *key = field_string(summary, "axis.key", NULL);
    const json_t *rivals = field_at(summary, key ? "axis.series" : "variants");
    g_autoptr(GString) title = g_string_new(NULL);
    for_each_numbered (index, rival, rivals)
        g_string_append_printf(title, "%s%s", index ? " vs " : "",
                               json_string_value(rival) ?: field_string(rival, "name", ""));
    if (json_array_size(rivals) > NAMED_IN_TITLE)
        g_string_printf(title, "%zu %s", json_array_size(rivals), key ? "series" : "variants");
    if (key)
        g_string_append_printf(title, "%s %s", title->len ? ", by" : "A sweep of", key);
    page_title(page, "Comparison", "%s", title->str);
}

static void add_heading(struct page *page, const json_t *summary)
{
    const json_t *sentences = field_at(summary, "verdict");
    const bool has_winner =
        field_string(summary, "winner", NULL) || field_string(summary, "axis.winner", NULL);
    add_title(page, summary);
    page_tag(page, "mode", "%s", field_string(summary, "mode", ""));
    page_tag(page, "repeat", "%s", SHOWN(summary, "repeat"));
    page_tag(page, "baseline", "%s",
             summary_meets_at_points(summary) ? summary_series_name(summary, 0)
                                              : field_string(summary, "baseline", ""));
    const char *first = json_string_value(json_array_get(sentences, 0));
    const char *reason = first ? g_strrstr(first, ": ") : NULL;
    g_autofree char *label =
        reason ? g_strndup(first, (size_t)(reason + 1 - first)) : g_strdup(first ? first : "");
    const bool is_sound = field_is_true(summary, "valid") && !field_is_true(summary, "interrupted");
    page_verdict(page,
                 !is_sound    ? TONE_WARNING
                 : has_winner ? TONE_GOOD
                              : TONE_PLAIN,
                 label, "%s", reason ? reason + 2 : "");
    if (json_is_false(field_at(summary, "passed")))
        page_overrule(page, "A requirement was missed");
    page_remarks_from(page, TONE_PLAIN, sentences, 1);
    page_remarks(page, TONE_BAD, field_at(summary, "problems"));
}

static void add_cell(json_t *row, const json_t *metric, const json_t *measure)
{
    const double mean = field_number(measure, "mean"), margin = field_number(measure, "high") - mean;
    json_t *cell = row_spread(row, mean, margin);
    const char *verdict = isnan(field_number(measure, "difference.mean"))
                              ? ""
                              : field_string(measure, "difference.verdict", "");
    const double percent = fabs(field_number(measure, "difference.percent"));
    const bool lower = !strcmp(verdict, "lower"), differs = lower || !strcmp(verdict, "higher");
    const char *doubt = field_string(measure, "difference.objection", NULL) ? ", but lost work" : "";
    json_object_set_new(cell, "detail",
                        differs && isfinite(percent)
                            ? page_text("%s%% %s%s", readable(percent).text, verdict, doubt)
                            : page_text("%s%s", verdict, doubt));
    if (differs && field_is_true(metric, "is_cost"))
        cell_tone(cell, *doubt ? TONE_WARNING : lower ? TONE_GOOD : TONE_BAD);
}

static void explain_table(json_t *table, const json_t *summary, const char *baseline)
{
    block_caption(table,
                  "Each mean is given \u00b1 half its %g%% confidence interval, above its difference from "
                  "%s. Differences are "
                  "paired by seed, and all hold together with %g%% confidence.",
                  100 * field_number(summary, "mean_confidence"), baseline,
                  100 * field_number(summary, "confidence"));
}

static void add_wins(struct page *page, const json_t *summary)
{
    if (!json_array_size(field_at(summary, "wins")))
        return;
    page_section(page, "What decides the win");
    json_t *table = page_table(page, "");
    table_column(table, "Metric", NULL);
    table_column(table, "Winner", "");
    table_column(table, "Against", "");
    table_column(table, "Difference", "");
    for_each_item (win, field_at(summary, "wins")) {
        json_t *row = table_row(table, false);
        const double mean = field_number(win, "difference.mean");
        row_text(row, "%s", field_string(win, "title", ""));
        row_text(row, "%s", field_string(win, "winner", ""));
        row_text(row, "%s", field_string(win, "rival", ""));
        json_object_set_new(row_spread(row, mean, field_number(win, "difference.high") - mean), "detail",
                            page_text("%s%% lower", readable(-field_number(win, "difference.percent")).text));
    }
    block_caption(table, WINS_CAPTION);
}

/* A row for each metric and point, and a column for each series. */
static void add_curves_table(struct page *page, const json_t *summary)
{
    page_section(page, "At each point");
    json_t *table = page_table(page, "");
    table_column(table, "Metric", NULL);
    table_column(table, field_string(summary, "axis.key", ""), "");
    const size_t count = json_array_size(field_at(summary, "axis.series"));
    for (size_t series = 0; series < count; series++)
        table_column(table, count > 1 ? summary_series_name(summary, series) : "Mean",
                     series || count == 1 ? "" : "baseline");
    for_each_numbered (index, metric, field_at(summary, "metrics"))
        for_each_item (point, summary_has_mean(summary, index) ? field_at(summary, "axis.points") : NULL) {
            json_t *row = table_row(table, false);
            row_text(row, "%s", field_string(metric, "title", ""));
            row_text(row, "%s", field_string(point, "value", ""));
            for (size_t series = 0; series < count; series++)
                add_cell(row, metric, variant_measure(summary_variant_at(summary, point, series), index));
        }
    explain_table(table, summary,
                  count > 1 ? "the first series at that point" : field_string(summary, "baseline", ""));
}

static void add_table(struct page *page, const json_t *summary)
{
    page_section(page, "Variants");
    json_t *table = page_table(page, "");
    table_column(table, "Metric", NULL);
    for_each_numbered (column, variant, field_at(summary, "variants")) {
        g_autofree char *runs =
            g_strdup_printf("%s%s valid runs", column ? "" : "baseline, ", SHOWN(variant, "valid_runs"));
        table_column(table, field_string(variant, "name", ""), runs);
    }
    for_each_numbered (index, metric, field_at(summary, "metrics")) {
        json_t *row = table_row(table, false);
        row_text(row, "%s", field_string(metric, "title", ""));
        for_each_numbered (column, variant, field_at(summary, "variants"))
            add_cell(row, metric, variant_measure(variant, index));
    }
    explain_table(table, summary, "the baseline");
}

/* The baseline's mean over the seeds that both have is known only through the percentage. */
static void add_change(json_t *series, const json_t *measure, const json_t *baseline)
{
    const double mean = field_number(measure, "difference.mean"),
                 percent = field_number(measure, "difference.percent");
    const double scale = mean != 0 ? percent / mean : 100 / fabs(field_number(baseline, "mean"));
    series_value(series, percent, scale * field_number(measure, "difference.low"),
                 scale * field_number(measure, "difference.high"));
}

/* A metric that is 0 or nearly so in the baseline would stretch the axis, and show nothing. */
static bool is_telling(const json_t *variants, size_t metric)
{
    bool is_narrow = true;
    for (size_t i = 1; i < json_array_size(variants); i++) {
        const json_t *difference =
            field_at(variant_measure(json_array_get(variants, i), metric), "difference");
        const double low = field_number(difference, "low"), high = field_number(difference, "high");
        if (isfinite(field_number(difference, "percent")) && (low > 0 || high < 0))
            return true;
        is_narrow &=
            high - low < 2 * fabs(field_number(variant_measure(json_array_get(variants, 0), metric), "mean"));
    }
    return is_narrow;
}

static void draw_changes(struct page *page, const json_t *summary)
{
    const json_t *variants = field_at(summary, "variants"), *metrics = field_at(summary, "metrics");
    g_autoptr(GArray) drawn = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t metric = 0; metric < json_array_size(metrics); metric++)
        if (is_telling(variants, metric))
            g_array_append_val(drawn, metric);
    if (!drawn->len)
        return;
    const size_t *first = &g_array_index(drawn, size_t, 0), *end = first + drawn->len;
    page_section(page, "Differences");
    const char *subject =
        json_array_size(variants) == 2 ? field_string(json_array_get(variants, 1), "name", "") : "Each";
    g_autofree char *title = g_strdup_printf("%s against %s", subject, field_string(summary, "baseline", ""));
    json_t *figure =
        page_figure(page, &(struct figure){"changes", title, LAYOUT_ROWS, {"Change", "%", .loose = true}});
    for (const size_t *metric = first; metric < end; metric++)
        figure_category(figure, field_string(json_array_get(metrics, *metric), "title", ""));
    for (size_t i = 1; i < json_array_size(variants); i++) {
        const json_t *variant = json_array_get(variants, i);
        json_t *series =
            figure_series(figure, field_string(variant, "name", ""), palette_colour(i), STROKE_DOTS);
        for (const size_t *metric = first; metric < end; metric++)
            add_change(series, variant_measure(variant, *metric),
                       variant_measure(json_array_get(variants, 0), *metric));
    }
    figure_mark(figure, 0, "no change");
    block_caption(figure, "Where an interval crosses the line, there is no detectable difference.");
    if (drawn->len < json_array_size(metrics))
        block_caption(
            figure,
            "Left out: metrics whose baseline is 0 or missing, or whose interval spans twice the baseline.");
}

static void draw_metric(struct page *page, const json_t *summary, size_t index)
{
    const json_t *metric = json_array_get(field_at(summary, "metrics"), index);
    const char *title = field_string(metric, "title", "");
    g_autofree char *name = metric_figure_name(summary, index);
    json_t *figure = page_figure(page, &(struct figure){name, title, LAYOUT_ROWS, {title}});
    json_t *series = figure_series(figure, "mean", palette_colour(0), STROKE_BARS);
    for_each_item (variant, field_at(summary, "variants")) {
        const json_t *measure = variant_measure(variant, index);
        figure_category(figure, field_string(variant, "name", ""));
        series_value(series, field_number(measure, "mean"), field_number(measure, "low"),
                     field_number(measure, "high"));
    }
    block_caption(figure, "Means with %g%% intervals.", 100 * field_number(summary, "mean_confidence"));
    if (json_is_string(field_at(metric, "best")))
        block_caption(figure, "Detectably lowest: %s.", field_string(metric, "best", ""));
}

bool compare_page(struct page *page, const json_t *summary, const char *folder, struct error *error)
{
    (void)folder, (void)error;
    const size_t variants = json_array_size(field_at(summary, "variants"));
    add_heading(page, summary);
    if (json_is_object(field_at(summary, "axis"))) {
        draw_plots(page, summary);
        draw_curves(page, summary);
        if (summary_meets_at_points(summary) || variants > COLUMNS_LIMIT)
            add_curves_table(page, summary);
        else
            add_table(page, summary);
        add_wins(page, summary);
        return true;
    }
    add_table(page, summary);
    add_wins(page, summary);
    draw_plots(page, summary);
    if (variants > 1 && variants <= CHANGES_LIMIT)
        draw_changes(page, summary);
    page_section(page, "Each metric");
    for (size_t i = 0; i < json_array_size(field_at(summary, "metrics")); i++)
        draw_metric(page, summary, i);
    return true;
}
