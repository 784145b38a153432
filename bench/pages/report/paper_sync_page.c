#include "bench/pages/report/figure.h"
#include "bench/pages/report/findings.h"
#include "bench/pages/report/kinds.h"
#include "bench/pages/report/paper_sync.h"

/* The rows hold each case under each technique in turn. */
static size_t technique_count(const json_t *rows)
{
    const json_t *first = field_at(json_array_get(rows, 0), "sync");
    size_t count = 1;
    while (count < json_array_size(rows) && !json_equal(field_at(json_array_get(rows, count), "sync"), first))
        count++;
    return count;
}

char *sync_case_name(const json_t *row)
{
    return g_strdup_printf("%g on %g, %s", field_number(row, "avatars"), field_number(row, "servers"),
                           field_string(row, "distribution", ""));
}

void row_scatter(json_t *row, const json_t *scatter)
{
    row_spread(row, field_number(scatter, "mean"), field_number(scatter, "deviation"));
}

void sync_draw_cases(json_t *figure, const json_t *rows, const char *path, const char *published)
{
    const size_t techniques = technique_count(rows);
    for (size_t i = 0; i < json_array_size(rows); i += techniques) {
        g_autofree char *name = sync_case_name(json_array_get(rows, i));
        figure_category(figure, name);
    }
    for (size_t technique = 0; technique < techniques; technique++) {
        const json_t *first = json_array_get(rows, technique);
        const char *name = field_string(first, "sync", "");
        g_autofree char *paper_name = g_strconcat(name, ", paper", NULL);
        json_t *ours = figure_series(figure, name, palette_colour(technique), STROKE_BARS);
        json_t *paper = published && isfinite(field_number(first, published))
                            ? figure_series(figure, paper_name, palette_colour(technique), STROKE_RINGS)
                            : NULL;
        for (size_t i = technique; i < json_array_size(rows); i += techniques) {
            const json_t *row = json_array_get(rows, i), *scatter = field_at(row, path);
            const double mean = field_number(scatter, "mean"), deviation = field_number(scatter, "deviation");
            series_value(ours, mean, deviation > 0 ? mean - deviation : NAN, mean + deviation);
            if (paper)
                series_value(paper, field_number(row, published), NAN, NAN);
        }
    }
    block_caption(figure,
                  "A case is avatars on servers, and how they start. Whiskers are one standard deviation.");
}

static void add_updates(struct page *page, const json_t *rows)
{
    const size_t techniques = technique_count(rows);
    json_t *table = page_table(page, "Updates in each sync period"), *line = NULL, *row;
    table_column(table, "Avatars on servers", NULL);
    size_t index;
    json_array_foreach (rows, index, row) {
        g_autofree char *name = sync_case_name(row);
        if (index % techniques == 0)
            row_text(line = table_row(table, false), "%s", name);
        if (isnan(field_number(row, "published")))
            continue;
        for (size_t i = 0; index < techniques && i < 3; i++)
            table_column(table, field_string(row, "sync", ""),
                         (const char *[]){"paper", "here", "off by"}[i]);
        row_number(line, field_number(row, "published"));
        row_scatter(line, field_at(row, "updates"));
        const double off_by = field_number(row, "off_by");
        if (isnan(off_by))
            row_number(line, NAN);
        else
            row_text(line, "%s%.1f%%", off_by > 0 ? "+" : "", 100 * off_by);
    }
}

static void add_totals(struct page *page, const json_t *totals)
{
    static const char *const COLUMNS[][3] = {
        {"Updates", "per period", "updates"},        {"Requests", "per period", "requests"},
        {"Forwarded moves", "per period", "moves"},  {"All records", "per period", "records"},
        {"Records", "over t1's", "records_over_t1"}, {"Bytes", "over t1's", "bytes_over_t1"},
        {"Missed", "deliveries", "missed"},          {"Of", "expected", "expected"},
    };
    json_t *table = page_table(page, "What the paper did not count, summed over the cases"), *total;
    table_column(table, "Technique", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++)
        table_column(table, COLUMNS[i][0], COLUMNS[i][1]);
    size_t index;
    json_array_foreach (totals, index, total) {
        json_t *row = table_row(table, false);
        cell_colour(row_text(row, "%s", field_string(total, "sync", "")), palette_colour(index));
        for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++)
            row_number(row, field_number(total, COLUMNS[i][2]));
    }
}

static void add_table1(struct page *page, const json_t *table1)
{
    const json_t *rows = field_at(table1, "rows");
    page_tag(page, "seeds", "%s", SHOWN(table1, "seeds"));
    page_tag(page, "duration", "%gs", field_number(table1, "duration_s"));
    page_tag(page, "sync-period", "%gs", field_number(table1, "period_s"));
    page_section(page, "Table 1, simulated");
    add_updates(page, rows);
    add_totals(page, field_at(table1, "totals"));
    sync_draw_cases(page_figure(page, &(struct figure){"table1",
                                                       "Sync updates, beside the paper's",
                                                       LAYOUT_ROWS,
                                                       {"Updates", "per period"}}),
                    rows, "updates", "published");
    sync_draw_cases(page_figure(page, &(struct figure){"records",
                                                       "All records between servers",
                                                       LAYOUT_ROWS,
                                                       {"Records", "per period"}}),
                    rows, "records", NULL);
}

bool paper_sync_page(struct page *page, const json_t *summary, const char *folder, struct error *error)
{
    (void)folder, (void)error;
    page_title(page, "Paper reproduction",
               "Morillo, Ordu\u00f1a and Duato: A Scalable Synchronization Technique");
    page_findings(page, summary);
    if (json_is_false(field_at(summary, "valid")))
        page_verdict(page, TONE_BAD, "Incomplete", "Some of the runs failed.");
    page_remarks(page, TONE_BAD, field_at(summary, "problems"));
    if (json_is_true(field_at(summary, "interrupted")))
        page_remark(page, TONE_WARNING, "It was interrupted; this is what had been measured by then.");
    page_remarks(page, TONE_WARNING, field_at(summary, "notes"));
    if (json_is_object(field_at(summary, "table1")))
        add_table1(page, field_at(summary, "table1"));
    sync_live_sections(page, field_at(summary, "live"));
    return true;
}
