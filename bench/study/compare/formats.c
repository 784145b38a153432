#include "bench/study/compare/formats.h"

#include <math.h>
#include <stdbool.h>

#include "bench/study/compare/reading.h"
#include "bench/support/output/readable.h"
#include "bench/support/output/sheet.h"

static void add_interval(sheet *cells, const json_t *interval, bool is_signed)
{
    const double mean = field_number(interval, "mean"), margin = field_number(interval, "high") - mean;
    sheet_cell(cells, "%s%s", is_signed && mean > 0 ? "+" : "", isnan(mean) ? "-" : readable(mean).text);
    sheet_cell(cells, "%s%s", isnan(margin) ? "" : "+/- ", isnan(margin) ? "" : readable(margin).text);
}

static void add_change(sheet *cells, const json_t *difference)
{
    const double percent = field_number(difference, "percent");
    add_interval(cells, difference, true);
    sheet_cell(cells, "%s%s%s", percent > 0 ? "+" : "", isnan(percent) ? "" : readable(percent).text,
               isnan(percent) ? "" : "%");
}

static void add_difference(sheet *cells, const json_t *difference)
{
    add_change(cells, difference);
    sheet_cell(cells, "%s%s",
               isnan(field_number(difference, "mean")) ? "-" : field_string(difference, "verdict", ""),
               field_string(difference, "objection", NULL) ? ", but lost work" : "");
}

/* Each metric's rows go along the axis, with the series together at each point. */
static sheet *curves_sheet(const json_t *summary)
{
    sheet *cells = sheet_new(3);
    sheet_cells(cells, (const char *[]){"Metric", field_string(summary, "axis.key", ""), "Series", "Mean", "",
                                        "Difference", "", "Change", "Verdict", NULL});
    for_each_numbered (index, metric, field_at(summary, "metrics"))
        for_each_numbered (place, point,
                           summary_has_mean(summary, index) ? field_at(summary, "axis.points") : NULL)
            for_each_numbered (series, name, field_at(summary, "axis.series")) {
                const json_t *measure = variant_measure(summary_variant_at(summary, point, series), index);
                sheet_row(cells);
                sheet_cell(cells, "%s", place || series ? "" : field_string(metric, "title", ""));
                sheet_cell(cells, "%s", series ? "" : field_string(point, "value", ""));
                sheet_cell(cells, "%s", json_string_value(name));
                add_interval(cells, measure, false);
                if (series)
                    add_difference(cells, field_at(measure, "difference"));
            }
    return cells;
}

static sheet *readable_sheet(const json_t *summary)
{
    if (summary_meets_at_points(summary))
        return curves_sheet(summary);
    sheet *cells = sheet_new(2);
    sheet_cells(cells, (const char *[]){"Metric", "Variant", "Mean", "", "Difference", "", "Change",
                                        "Verdict", NULL});
    for_each_numbered (metric_index, metric, field_at(summary, "metrics")) {
        for_each_numbered (index, variant, field_at(summary, "variants")) {
            const json_t *measure = json_array_get(field_at(variant, "metrics"), metric_index);
            sheet_row(cells);
            sheet_cell(cells, "%s", index ? "" : field_string(metric, "title", ""));
            sheet_cell(cells, "%s", field_string(variant, "name", ""));
            add_interval(cells, measure, false);
            if (index)
                add_difference(cells, field_at(measure, "difference"));
        }
    }
    return cells;
}

/* NULL if nothing won. */
static sheet *wins_sheet(const json_t *summary)
{
    if (!json_array_size(field_at(summary, "wins")))
        return NULL;
    sheet *cells = sheet_new(3);
    sheet_cells(cells, (const char *[]){"Winner", "Against", "Metric", "Difference", "", "Change", NULL});
    for_each_item (win, field_at(summary, "wins")) {
        sheet_row(cells);
        sheet_cells(cells, (const char *[]){field_string(win, "winner", ""), field_string(win, "rival", ""),
                                            field_string(win, "title", ""), NULL});
        add_change(cells, field_at(win, "difference"));
    }
    return cells;
}

static char *caption(const json_t *summary)
{
    return g_strdup_printf(
        "%.0f paired runs of each variant (%s). Each mean has its own %g%% interval.\n"
        "Differences are from the first %s, and their intervals hold together with %g%% confidence.\n",
        field_number(summary, "repeat"), field_string(summary, "mode", ""),
        100 * field_number(summary, "mean_confidence"),
        summary_meets_at_points(summary) ? "series at each point" : "variant",
        100 * field_number(summary, "confidence"));
}

char *compare_table(const json_t *summary)
{
    g_autoptr(sheet) cells = readable_sheet(summary), wins = wins_sheet(summary);
    g_autofree char *heading = caption(summary);
    GString *text = g_string_append_c(g_string_new(heading), '\n');
    sheet_append_text(cells, text);
    if (wins)
        sheet_append_text(wins, g_string_append(text, "\n" WINS_CAPTION "\n\n"));
    for_each_numbered (index, line, field_at(summary, "verdict"))
        g_string_append_printf(text, "%s%s\n", index ? "  " : "\n", json_string_value(line));
    for_each_numbered (index, line, field_at(summary, "problems"))
        g_string_append_printf(text, "%sINVALID  %s\n", index ? "" : "\n", json_string_value(line));
    return g_string_free(text, FALSE);
}

char *compare_markdown(const json_t *summary)
{
    g_autoptr(sheet) cells = readable_sheet(summary), wins = wins_sheet(summary);
    g_autofree char *heading = caption(summary);
    GString *text = g_string_new(NULL);
    sheet_append_markdown(cells, text);
    g_string_append_printf(text, "\n%s", heading);
    if (wins)
        sheet_append_markdown(wins, g_string_append(text, "\n" WINS_CAPTION "\n\n"));
    for_each_numbered (index, line, field_at(summary, "verdict")) {
        g_string_append(text, index ? "- " : "\n- ");
        markdown_append_text(text, json_string_value(line));
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

/* The variant's name and options, or else the headings for them. */
static void start_row(sheet *cells, const json_t *variant, bool as_headings)
{
    const char *key;
    json_t *value;
    if (!as_headings)
        sheet_row(cells);
    sheet_cell(cells, "%s", as_headings ? "variant" : field_string(variant, "name", ""));
    json_object_foreach (field_at(variant, "options"), key, value)
        sheet_cell(cells, "%s", as_headings ? key : json_string_value(value));
}

char *compare_csv(const json_t *summary)
{
    static const char *const PATHS[] = {"runs",
                                        "mean",
                                        "deviation",
                                        "low",
                                        "high",
                                        "difference.mean",
                                        "difference.low",
                                        "difference.high",
                                        "difference.percent",
                                        NULL};
    g_autoptr(sheet) cells = sheet_new(0);
    start_row(cells, json_array_get(field_at(summary, "variants"), 0), true);
    sheet_cell(cells, "metric");
    sheet_cells(cells, PATHS);
    sheet_cell(cells, "verdict");
    const bool has_axis = json_is_object(field_at(summary, "axis"));
    if (has_axis)
        sheet_cells(cells, (const char *[]){"baseline", "series", "x", NULL});
    for_each_item (variant, field_at(summary, "variants")) {
        for_each_item (measure, field_at(variant, "metrics")) {
            start_row(cells, variant, false);
            sheet_cell(cells, "%s", field_string(measure, "path", ""));
            for (const char *const *path = PATHS; *path; path++)
                sheet_number(cells, field_number(measure, *path));
            sheet_cell(cells, "%s", field_string(measure, "difference.verdict", "baseline"));
            if (!has_axis)
                continue;
            sheet_cell(cells, "%s", field_string(variant, "baseline", ""));
            sheet_cell(cells, "%s", field_string(variant, "series", ""));
            sheet_number(cells, field_number(variant, "x"));
        }
    }
    return sheet_csv(cells);
}

static void add_run(sheet *cells, const json_t *variant, const json_t *run)
{
    const double repeat = field_number(run, "repeat");
    start_row(cells, variant, false);
    sheet_number(cells, repeat);
    sheet_cell(cells, "%s", field_is_true(run, "valid") ? "true" : "false");
    sheet_cell(cells, "%s", field_string(run, "folder", ""));
    for_each_item (measure, field_at(variant, "metrics")) {
        const json_t *value = json_array_get(field_at(measure, "values"), (size_t)repeat - 1);
        sheet_number(cells, json_is_number(value) ? json_number_value(value) : NAN);
    }
}

char *compare_runs_csv(const json_t *summary)
{
    g_autoptr(sheet) cells = sheet_new(0);
    start_row(cells, json_array_get(field_at(summary, "variants"), 0), true);
    sheet_cells(cells, (const char *[]){"repeat", "valid", "folder", NULL});
    for_each_item (metric, field_at(summary, "metrics"))
        sheet_cell(cells, "%s", field_string(metric, "path", ""));
    for_each_item (variant, field_at(summary, "variants"))
        for_each_item (run, field_at(variant, "runs"))
            add_run(cells, variant, run);
    return sheet_csv(cells);
}
