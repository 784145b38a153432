#include "bench/pages/report/figure.h"
#include "bench/pages/report/findings.h"
#include "bench/pages/report/kinds.h"

#define DEVIATION_NOTE "\u00b1 is one standard deviation over the runs."

/* The rows hold each case under each technique in turn. */
static size_t technique_count(const json_t *rows)
{
    const json_t *first = field_at(json_array_get(rows, 0), "sync");
    size_t count = 1;
    while (count < json_array_size(rows) && !json_equal(field_at(json_array_get(rows, count), "sync"), first))
        count++;
    return count;
}

static char *sync_case_name(const json_t *row)
{
    return g_strdup_printf("%g on %g, %s", field_number(row, "avatars"), field_number(row, "servers"),
                           field_string(row, "distribution", ""));
}

static void row_scatter(json_t *row, const json_t *scatter)
{
    row_spread(row, field_number(scatter, "mean"), field_number(scatter, "deviation"));
}

/* A figure in rows, with a series for each technique: the mean and deviation of the scatter at `path`. If
 * `published` is the path of the paper's value, that is drawn beside it. */
static void sync_draw_cases(json_t *figure, const json_t *rows, const char *path, const char *published)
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
    json_t *table = page_table(page, "Updates in each sync period"), *line = NULL;
    block_caption(table, DEVIATION_NOTE);
    table_column(table, "Avatars on servers", NULL);
    for_each_numbered (index, row, rows) {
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
    json_t *table = page_table(page, "What the paper did not count, summed over the cases");
    table_column(table, "Technique", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++)
        table_column(table, COLUMNS[i][0], COLUMNS[i][1]);
    for_each_numbered (index, total, totals) {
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

static json_t *of_load(const json_t *live, const char *list, const char *load)
{
    json_t *chosen = json_array();
    for_each_item (item, field_at(live, list))
        if (field_is(item, "load", load))
            json_array_append(chosen, item);
    return chosen;
}

static json_t *begin_table(struct page *page, const json_t *row)
{
    g_autofree char *title = g_strdup_printf("Table %g: %g avatars on %g servers", field_number(row, "table"),
                                             field_number(row, "avatars"), field_number(row, "servers"));
    json_t *table = page_table(page, title);
    block_caption(table, DEVIATION_NOTE);
    table_column(table, "Case", NULL);
    table_column(table, "Paper", "mean");
    table_column(table, "Here", "mean");
    for_each_item (server, field_at(row, "by_server"))
        table_column(table, field_string(server, "id", ""), "");
    return table;
}

static void add_measure(json_t *table, const json_t *row, const char *key, const char *name)
{
    json_t *line = table_row(table, false);
    row_text(line, "%s, %s, %s", name, field_string(row, "distribution", ""), field_string(row, "sync", ""));
    row_number(line, field_number(field_at(row, "published"), key));
    row_scatter(line, field_at(row, key));
    for_each_item (server, field_at(row, "by_server"))
        row_number(line, field_number(field_at(server, key), "mean"));
}

static void add_table(struct page *page, const json_t *cases, int number)
{
    static const char *const MEASURES[][2] = {{"cpu_percent", "CPU %"}, {"asr_ms", "ASR ms"}};
    json_t *table = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(MEASURES); i++)
        for_each_item (row, cases) {
            if (field_number(row, "table") != number)
                continue;
            table = table ? table : begin_table(page, row);
            add_measure(table, row, MEASURES[i][0], MEASURES[i][1]);
        }
}

static void draw_effects(struct page *page, const json_t *effects, const char *load)
{
    g_autofree char *name = g_strconcat("effects-", load, NULL);
    json_t *figure = page_figure(
        page, &(struct figure){name, "Each technique against t1", LAYOUT_ROWS, {"Ratio to t1", .log = true}});
    json_t *cpu = figure_series(figure, "CPU", palette_colour(4), STROKE_DOTS);
    json_t *asr = figure_series(figure, "ASR", palette_colour(5), STROKE_DOTS);
    for_each_item (effect, effects) {
        figure_category(figure, field_string(effect, "sync", ""));
        series_value(cpu, field_number(effect, "cpu.ratio"), field_number(effect, "cpu.low"),
                     field_number(effect, "cpu.high"));
        series_value(asr, field_number(effect, "asr.ratio"), field_number(effect, "asr.low"),
                     field_number(effect, "asr.high"));
    }
    figure_mark(figure, 1, "t1");
    block_caption(figure, "Geometric means over runs of the same case and seed, with 95%% intervals.");
}

static double number_in(const json_t *list, size_t index)
{
    return json_is_number(json_array_get(list, index)) ? json_number_value(json_array_get(list, index)) : NAN;
}

/* Both figures share one scale, since their peaks are the point. */
static double highest_cpu(const json_t *figures)
{
    double highest = 0;
    for (size_t i = 0; i < json_array_size(figures); i++) {
        const json_t *values = field_at(json_array_get(figures, i), "series.cpu_percent");
        for (size_t at = 0; at < json_array_size(values); at++)
            highest = fmax(highest, number_in(values, at));
    }
    return highest;
}

static void draw_pacing(struct page *page, const json_t *source, const char *load, double highest)
{
    const bool bursts = field_number(source, "figure") == 3;
    const json_t *times = field_at(source, "series.time_s");
    g_autofree char *name = g_strdup_printf("figure%d-%s", bursts ? 3 : 4, load);
    const char *title =
        bursts ? "Figure 3. CPU under t1, sent in a burst" : "Figure 4. CPU under t1, spread over the period";
    json_t *figure =
        page_figure(page, &(struct figure){name, title, .x = {"Run time", "s", .loose = true},
                                           .y = {"CPU", "% of one core", .max = 1.05 * highest}});
    json_t *series =
        figure_series(figure, field_string(source, "server", ""), palette_colour(0), STROKE_LINE);
    /* A sample without a figure came at once after the one before, so it leaves no gap. */
    for (size_t i = 0; i < json_array_size(times); i++)
        if (!isnan(number_in(field_at(source, "series.cpu_percent"), i)))
            series_point(series, number_in(times, i), number_in(field_at(source, "series.cpu_percent"), i));
    g_autofree char *which = sync_case_name(source);
    block_caption(figure, "Server %s of %s. In the paper %s.", field_string(source, "server", ""), which,
                  bursts ? "the server saturates once a period" : "the peaks reach only about 75%");
}

static void add_load(struct page *page, const json_t *live, const char *load, const char *title)
{
    json_auto_t *cases = of_load(live, "cases", load);
    json_auto_t *figures = of_load(live, "figures", load);
    json_auto_t *effects = of_load(live, "effects", load);
    if (!json_array_size(cases))
        return;
    page_section(page, title);
    add_table(page, cases, 2);
    add_table(page, cases, 3);
    g_autofree char *name = g_strconcat("cpu-", load, NULL);
    sync_draw_cases(page_figure(page, &(struct figure){name,
                                                       "CPU of a server, beside the paper's",
                                                       LAYOUT_ROWS,
                                                       {"CPU", "% of one core"}}),
                    cases, "cpu_percent", "published.cpu_percent");
    if (json_array_size(effects))
        draw_effects(page, effects, load);
    for (size_t i = 0; i < json_array_size(figures); i++)
        if (json_is_object(field_at(json_array_get(figures, i), "series")))
            draw_pacing(page, json_array_get(figures, i), load, highest_cpu(figures));
}

static void sync_live_sections(struct page *page, const json_t *live)
{
    g_autofree char *loaded =
        g_strdup_printf("Live, with %s ms of work for each move and update", SHOWN(live, "work_ms"));
    add_load(page, live, "paper", "Live, at the paper's size");
    add_load(page, live, "loaded", loaded);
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
    if (field_is_true(summary, "interrupted"))
        page_remark(page, TONE_WARNING, "It was interrupted; this is what had been measured by then.");
    page_remarks(page, TONE_WARNING, field_at(summary, "notes"));
    if (json_is_object(field_at(summary, "table1")))
        add_table1(page, field_at(summary, "table1"));
    sync_live_sections(page, field_at(summary, "live"));
    return true;
}
