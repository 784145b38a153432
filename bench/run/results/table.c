/* Lays a run's overview out for a terminal. */
#include <glib.h>
#include <math.h>

#include "bench/run/results/overview.h"
#include "bench/run/results/results.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/readable.h"
#include "bench/support/output/sheet.h"
#include "common/text/format.h"

enum {
    LINE_WIDTH = 100,
    NAME_WIDTH = 18,
    COLUMN_GAP = 2,
};

static int width_of(const char *text)
{
    return (int)g_utf8_strlen(text, -1);
}

/* Breaks the text between words, and keeps it to the right of `lead`. */
static G_GNUC_PRINTF(3, 4) void add_line(GString *out, const char *lead, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    const int indent = width_of(lead);
    int column = indent;
    g_string_append(out, lead);
    for (char **word = words; *word; word++) {
        if (word > words && column + 1 + width_of(*word) > LINE_WIDTH) {
            g_string_append_printf(out, "\n%*s", indent, "");
            column = indent;
        } else if (word > words) {
            g_string_append_c(out, ' ');
            column++;
        }
        g_string_append(out, *word);
        column += width_of(*word);
    }
    g_string_append_c(out, '\n');
}

static void add_named_line(GString *out, const char *name, const char *text)
{
    g_autofree char *lead = g_strdup_printf("%-*s", NAME_WIDTH, name);
    add_line(out, lead, "%s", text);
}

static void add_verdict(GString *out, const json_t *summary)
{
    json_auto_t *verdict = overview_verdict(summary);
    add_line(out, "", "%s. %s%s", field_string(verdict, "label", ""), field_string(verdict, "text", ""),
             json_is_false(field_at(summary, "passed")) ? " A requirement was missed." : "");
    for_each_item (remark, field_at(verdict, "remarks")) {
        const char *lead = field_is(remark, "tone", "bad")       ? "INVALID: "
                           : field_is(remark, "tone", "warning") ? "Warning: "
                                                                 : "Note: ";
        add_line(out, lead, "%s", field_string(remark, "text", ""));
    }
}

static void add_headlines(GString *out, const json_t *summary)
{
    const double least = field_number(summary, "load.servers.least");
    const double most = field_number(summary, "load.servers.most");
    const bool is_scaled = field_is_true(summary, "scenario.autoscale") && most > 0;
    const double count = is_scaled ? most : field_number(summary, "scenario.servers");
    g_autofree char *servers = is_scaled && least < most
                                   ? g_strdup_printf("%.0f to %.0f servers", least, most)
                                   : g_strdup(readable_count(count, "server").text);
    if (field_at(summary, "engine"))
        add_line(out, "", "%s in another engine for %g s",
                 readable_count(field_number(summary, "scenario.avatars"), "avatar").text,
                 round(field_number(summary, "window.seconds") * 1000) / 1000);
    else
        add_line(out, "", "%s on %s for %g s, %s: %s, sync %s, alloc %s, %s",
                 readable_count(field_number(summary, "scenario.avatars"), "avatar").text, servers,
                 round(field_number(summary, "window.seconds") * 1000) / 1000,
                 field_at(summary, "machine")          ? "simulated, with CPU predicted"
                 : field_is_true(summary, "simulated") ? "simulated"
                                                       : "live",
                 results_have_snapshots(summary) ? "snapshots" : "forwarding",
                 field_string(summary, "scenario.sync", "-"), field_string(summary, "scenario.alloc", "-"),
                 field_string(summary, "scenario.transport", "-"));
    json_auto_t *tiles = overview_headlines(summary);
    for_each_item (tile, tiles) {
        const char *unit = field_string(tile, "unit", "");
        g_autofree char *value =
            g_strconcat(field_string(tile, "value", ""), *unit == '%' ? "" : " ", unit, NULL);
        g_string_append_printf(out, "  %-*s%s%*s%s\n", NAME_WIDTH + 1, field_string(tile, "label", ""), value,
                               MAX(16 - width_of(value), 1), "", field_string(tile, "detail", ""));
    }
    add_line(out, "", "%s", overview_explanation(summary));
}

/* The first two lines of a table are its titles and its units. */
static const char *text_at(const json_t *table, size_t line, size_t column)
{
    if (line < 2)
        return field_string(json_array_get(field_at(table, "columns"), column), line ? "unit" : "title", "");
    const json_t *cells = field_at(json_array_get(field_at(table, "rows"), line - 2), "cells");
    return field_string(json_array_get(cells, column), "text", "");
}

static size_t line_count(const json_t *table)
{
    return 2 + json_array_size(field_at(table, "rows"));
}

static int column_width(const json_t *table, size_t column)
{
    int width = 0;
    for (size_t line = 0; line < line_count(table); line++)
        width = MAX(width, width_of(text_at(table, line, column)));
    return width;
}

/* Columns that do not fit go into a further table, beside the names again. */
static void add_table(GString *out, const json_t *summary, enum breakdown breakdown)
{
    json_auto_t *table = overview_table(summary, breakdown, true);
    const size_t count = json_array_size(field_at(table, "columns"));
    for (size_t first = 1, end; first < count; first = end) {
        int width = column_width(table, 0);
        for (end = first; end < count; end++) {
            width += COLUMN_GAP + column_width(table, end);
            if (width > LINE_WIDTH && end > first)
                break;
        }
        g_autoptr(sheet) cells = sheet_new(1);
        cells->gap = COLUMN_GAP;
        for (size_t line = 0; line < line_count(table); line++) {
            if (line)
                sheet_row(cells);
            sheet_cell(cells, "%s", text_at(table, line, 0));
            for (size_t column = first; column < end; column++)
                sheet_cell(cells, "%s", text_at(table, line, column));
        }
        sheet_append_text(cells, g_string_append_c(out, '\n'));
    }
    for_each_item (row, field_at(table, "rows")) {
        const json_t *name = json_array_get(field_at(row, "cells"), 0);
        if (*field_string(name, "detail", ""))
            add_line(out, "  ", "%s: %s", field_string(name, "text", ""), field_string(name, "detail", ""));
    }
}

void results_print(const json_t *summary, FILE *out)
{
    g_autoptr(GString) text = g_string_new(NULL);
    add_verdict(text, summary);
    add_headlines(g_string_append_c(text, '\n'), summary);
    if (!field_at(summary, "engine"))
        add_table(text, summary, BY_SERVER);
    add_table(text, summary, BY_CLASS);
    g_string_append_c(text, '\n');
    json_auto_t *details = overview_details(summary);
    for_each_item (line, details)
        add_named_line(text, json_string_value(json_array_get(line, 0)),
                       json_string_value(json_array_get(line, 1)));
    /* Not every terminal has the dash of a figure that was not measured. */
    g_string_replace(text, readable(NAN).text, "-", 0);
    fputs(text->str, out);
}
