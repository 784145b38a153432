/* The summary of the sync experiment for a terminal. */
#include "bench/papers/sync_live.h"
#include "bench/papers/text.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/readable.h"
#include "bench/support/output/sheet.h"

static void add_headings(sheet *cells, const char *headings)
{
    g_auto(GStrv) each = g_strsplit(headings, ",", -1);
    sheet_cells(cells, (const char *const *)each);
}

static void add_number(sheet *cells, const json_t *row, const char *path)
{
    sheet_cell(cells, "%s", readable(field_number(row, path)).text);
}

static void add_scatter(sheet *cells, const json_t *row, const char *path)
{
    const json_t *scatter = field_at(row, path);
    const struct readable mean = readable(field_number(scatter, "mean"));
    const double deviation = field_number(scatter, "deviation");
    if (deviation > 0)
        sheet_cell(cells, "%s (%s)", mean.text, readable(deviation).text);
    else
        sheet_cell(cells, "%s", mean.text);
}

static void append_table1(GString *text, const json_t *table)
{
    g_string_append_printf(
        text,
        "\nTable 1, simulated: per sync period of %g s, over %g s. Means of %g seeds, with "
        "standard deviations\nin brackets. Missed counts deliveries in all the seeds.\n\n",
        field_number(table, "period_s"), field_number(table, "duration_s"), field_number(table, "seeds"));
    g_autoptr(sheet) cells = sheet_new(3);
    add_headings(cells, "Avatars/servers,Start,Sync,Published,Updates,Off by,Requests,Records,Bytes,Missed");
    for_each_item (row, field_at(table, "rows")) {
        sheet_row(cells);
        sheet_cell(cells, "%g/%g", field_number(row, "avatars"), field_number(row, "servers"));
        sheet_cell(cells, "%s", field_string(row, "distribution", ""));
        sheet_cell(cells, "%s", field_string(row, "sync", ""));
        add_number(cells, row, "published");
        add_scatter(cells, row, "updates");
        if (isnan(field_number(row, "off_by")))
            add_number(cells, row, "off_by");
        else
            sheet_cell(cells, "%+.1f%%", 100 * field_number(row, "off_by"));
        add_scatter(cells, row, "requests");
        add_scatter(cells, row, "records");
        add_scatter(cells, row, "bytes");
        add_number(cells, row, "missed");
    }
    sheet_append_text(cells, text);
}

static void append_totals(GString *text, const json_t *table)
{
    static const char *const PATHS[] = {"updates",         "requests",        "moves", "records",
                                        "records_over_t1", "records_over_t2", "bytes", "bytes_over_t1",
                                        "missed",          "expected"};
    g_string_append(text,
                    "\nAll cases, summed. Records are all that servers send each other, ACKs aside.\n\n");
    g_autoptr(sheet) cells = sheet_new(1);
    add_headings(cells, "Sync,Updates,Requests,Moves,Records,Over t1,Over t2,Bytes,Over t1,Missed,Out of");
    for_each_item (total, field_at(table, "totals")) {
        sheet_row(cells);
        sheet_cell(cells, "%s", field_string(total, "sync", ""));
        for (size_t i = 0; i < COUNT_OF(PATHS); i++)
            add_number(cells, total, PATHS[i]);
    }
    sheet_append_text(cells, text);
}

static void append_load(GString *text, const json_t *live, const json_t *row)
{
    if (field_is(row, "load", LOAD_NAMES[LOAD_WORK]))
        g_string_append_printf(text, "with %g ms of work for each move and update",
                               field_number(live, "work_ms"));
    else
        g_string_append(text, "at the paper's size");
}

/* `rows` are one case's, a technique each. */
static void append_case(GString *text, const json_t *rows)
{
    const json_t *first = json_array_get(rows, 0);
    const size_t servers = json_array_size(field_at(first, "by_server"));
    g_autoptr(sheet) cells = sheet_new(1);
    add_headings(cells, field_string(first, "distribution", ""));
    for_each_item (row, rows) {
        sheet_cell(cells, "%s CPU%%", field_string(row, "sync", ""));
        sheet_cell(cells, "%s ASR ms", field_string(row, "sync", ""));
    }
    for (size_t server = 0; server <= servers; server++) {
        sheet_row(cells);
        sheet_cell(cells, "%s",
                   field_string(json_array_get(field_at(first, "by_server"), server), "id", "Mean"));
        for_each_item (row, rows) {
            const json_t *source =
                server < servers ? json_array_get(field_at(row, "by_server"), server) : row;
            add_scatter(cells, source, "cpu_percent");
            add_scatter(cells, source, "asr_ms");
        }
    }
    sheet_row(cells);
    sheet_cell(cells, "Published");
    for_each_item (row, rows) {
        add_number(cells, row, "published.cpu_percent");
        add_number(cells, row, "published.asr_ms");
    }
    g_string_append_c(text, '\n');
    sheet_append_text(cells, text);
    for_each_item (row, rows)
        if (field_number(row, "complete_share") < 1)
            g_string_append_printf(
                text, "Under %s, %s%% of moves never completed, and ASR lacks their lost ACKs.\n",
                field_string(row, "sync", ""),
                readable(100 - 100 * field_number(row, "complete_share")).text);
}

static bool agree(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(field_at(a, key), field_at(b, key));
}

static void append_live_tables(GString *text, const json_t *live)
{
    const json_t *cases = field_at(live, "cases"), *previous = NULL;
    json_auto_t *rows = json_array();
    for_each_numbered (index, row, cases) {
        if (!agree(row, previous, "table") || !agree(row, previous, "load")) {
            g_string_append_printf(text, "\nTable %g, live: %g avatars on %g servers, ",
                                   field_number(row, "table"), field_number(row, "avatars"),
                                   field_number(row, "servers"));
            append_load(text, live, row);
            g_string_append_printf(
                text,
                ".\nEach case: %g x %g s, hold %g ms. In brackets, the deviation over runs, "
                "and in Mean over servers too.\n",
                field_number(live, "runs"), field_number(live, "duration_s"), field_number(live, "hold_ms"));
        }
        previous = row;
        json_array_append(rows, row);
        if (strcmp(field_string(json_array_get(cases, index + 1), "sync", "t1"), "t1") != 0)
            continue;
        append_case(text, rows);
        json_array_clear(rows);
    }
}

static void append_figures(GString *text, const json_t *live)
{
    const json_t *figures = field_at(live, "figures");
    if (!json_array_size(figures))
        return;
    g_string_append_printf(
        text,
        "\nFigures 3 and 4, live: t1 with 900 %s avatars on 9 servers. Means over the servers;\n"
        "figure3.csv and figure4.csv have s0's CPU%% every 100 ms.\n\n",
        field_string(json_array_get(figures, 0), "distribution", ""));
    g_autoptr(sheet) cells = sheet_new(2);
    add_headings(cells, "Load,Pacing,CPU%,Peak CPU%,ASR ms,Moves complete");
    for_each_item (figure, figures) {
        sheet_row(cells);
        sheet_cell(cells, "%s", field_string(figure, "load", ""));
        sheet_cell(cells, "%s", field_string(figure, "pacing", ""));
        add_scatter(cells, figure, "cpu_percent");
        add_scatter(cells, figure, "cpu_peak_percent");
        add_scatter(cells, figure, "asr_ms");
        add_number(cells, figure, "complete_share");
    }
    sheet_append_text(cells, text);
}

static void append_list(GString *text, const json_t *summary, const char *key, const char *label)
{
    for_each_numbered (index, line, field_at(summary, key))
        g_string_append_printf(text, "%s%s: %s\n", index ? "" : "\n", label, json_string_value(line));
}

char *paper_sync_text(const json_t *summary)
{
    GString *text =
        g_string_new("Morillo, Orduna and Duato, \"A Scalable Synchronization Technique for Distributed "
                     "Virtual Environments\nBased on Networked-Server Architectures\"\n");
    const json_t *table = field_at(summary, "table1");
    if (json_is_object(table)) {
        append_table1(text, table);
        append_totals(text, table);
    }
    append_live_tables(text, field_at(summary, "live"));
    append_figures(text, field_at(summary, "live"));
    g_string_append_c(text, '\n');
    paper_append_findings(text, summary);
    paper_append_calibrated(text, summary);
    append_list(text, summary, "notes", "Note");
    append_list(text, summary, "problems", "Problem");
    if (field_is_true(summary, "interrupted"))
        g_string_append(text, "\nThe experiment was interrupted; this is what it had measured.\n");
    return g_string_free(text, FALSE);
}
