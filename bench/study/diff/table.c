/* A diff's summary for people. */
#include <math.h>

#include "bench/study/diff/diff.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/readable.h"
#include "bench/support/output/sheet.h"

static void append_settings(GString *text, const json_t *settings)
{
    if (!json_array_size(settings)) {
        g_string_append(text, "The settings are the same.\n");
        return;
    }
    g_autoptr(sheet) cells = sheet_new(3);
    sheet_cells(cells, (const char *[]){"Setting that differs", "OLD", "NEW", NULL});
    for_each_item (setting, settings) {
        sheet_row(cells);
        sheet_cells(cells,
                    (const char *[]){field_string(setting, "name", ""), field_string(setting, "old", "-"),
                                     field_string(setting, "new", "-"), NULL});
    }
    sheet_append_text(cells, text);
}

static void add_change(sheet *cells, const json_t *figure, bool has_intervals)
{
    const double percent = round(100 * field_number(figure, "percent")) / 100,
                 difference = field_number(figure, "difference");
    const double margin =
        100 * (field_number(figure, "high") - difference) / fabs(field_number(figure, "old"));
    if (isnan(percent))
        sheet_cell(cells, "%s", isnan(difference) ? "" : "from 0");
    else
        sheet_cell(cells, "%s%s%%", percent > 0 ? "+" : "", percent == 0 ? "0" : readable(percent).text);
    if (has_intervals)
        sheet_cell(cells, "%s%s%s", isfinite(margin) ? "+/- " : "",
                   isfinite(margin) ? readable(margin).text : "", isfinite(margin) ? "%" : "");
}

static void append_figures(GString *text, const json_t *summary)
{
    const json_t *figures = field_at(summary, "figures");
    const bool has_variants = field_string(json_array_get(figures, 0), "variant", NULL),
               has_intervals = field_number(summary, "pairs") > 1;
    g_autoptr(sheet) cells = sheet_new(1 + has_variants);
    cells->ends_in_note = true;
    if (has_variants)
        sheet_cell(cells, "Variant");
    sheet_cells(cells, (const char *[]){"Figure", "OLD", "NEW", "Change", has_intervals ? "" : NULL, NULL});
    sheet_cell(cells, "Verdict");
    const char *previous = "";
    for_each_item (figure, figures) {
        const char *variant = field_string(figure, "variant", "");
        sheet_row(cells);
        if (has_variants)
            sheet_cell(cells, "%s", strcmp(variant, previous) ? variant : "");
        previous = variant;
        sheet_cell(cells, "%s", field_string(figure, "title", ""));
        sheet_cell(cells, "%s", readable(field_number(figure, "old")).text);
        sheet_cell(cells, "%s", readable(field_number(figure, "new")).text);
        add_change(cells, figure, has_intervals);
        const char *verdict = field_string(figure, "verdict", ""),
                   *reason = field_string(figure, "reason", NULL);
        g_autofree char *word =
            field_is_true(figure, "passed") ? g_strdup(verdict) : g_ascii_strup(verdict, -1);
        sheet_cell(cells, "%s%s%s", word, reason ? ": " : "", reason ?: "");
    }
    sheet_append_text(cells, text);
}

char *diff_table(const json_t *summary)
{
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "OLD is %s, and NEW is %s.\n", field_string(summary, "old", ""),
                           field_string(summary, "new", ""));
    if (field_number(summary, "pairs") > 1)
        g_string_append_printf(
            text, "Means of %.0f pairs of runs. The intervals hold together with %g%% confidence.\n",
            field_number(summary, "pairs"), 100 * field_number(summary, "confidence"));
    append_settings(g_string_append_c(text, '\n'), field_at(summary, "settings"));
    append_figures(g_string_append_c(text, '\n'), summary);
    double failed = 0, judged = 0, unclear = 0, redefined = 0;
    for_each_item (figure, field_at(summary, "figures")) {
        failed += !field_is_true(figure, "passed");
        judged += field_is_true(figure, "judged");
        redefined += field_is(figure, "verdict", "redefined");
        unclear += field_is(figure, "verdict", "within noise");
    }
    const double tolerance = 100 * field_number(summary, "tolerance");
    if (failed > 0)
        g_string_append_printf(text, "\nFAIL  NEW is worse in %.0f of %s, at a tolerance of %g%%.\n", failed,
                               readable_count(judged, "figure").text, tolerance);
    else
        g_string_append_printf(text, "\nPASS  NEW is %sworse by over %g%% in none of %s.\n",
                               unclear > 0 ? "detectably " : "", tolerance,
                               readable_count(judged, "figure").text);
    if (unclear > 0)
        g_string_append_printf(
            text, "  %s moved by more than the tolerance, but within noise. %s would tell.\n",
            readable_count(unclear, "figure").text,
            field_number(summary, "pairs") > 1 ? "More repeats" : "The repeats of `dve compare`");
    if (redefined > 0)
        g_string_append_printf(
            text, "  %s cannot be judged across these releases. Repeat the older run to judge all.\n",
            readable_count(redefined, "figure").text);
    for_each_item (note, field_at(summary, "notes"))
        g_string_append_printf(text, "  %s\n", json_string_value(note));
    return g_string_free(text, FALSE);
}
