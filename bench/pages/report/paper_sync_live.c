#include "bench/pages/report/figure.h"
#include "bench/pages/report/paper_sync.h"

static json_t *of_load(const json_t *live, const char *list, const char *load)
{
    json_t *chosen = json_array(), *item;
    size_t index;
    json_array_foreach (field_at(live, list), index, item)
        if (field_is(item, "load", load))
            json_array_append(chosen, item);
    return chosen;
}

static json_t *begin_table(struct page *page, const json_t *row)
{
    g_autofree char *title = g_strdup_printf("Table %g: %g avatars on %g servers", field_number(row, "table"),
                                             field_number(row, "avatars"), field_number(row, "servers"));
    json_t *table = page_table(page, title), *server;
    table_column(table, "Case", NULL);
    table_column(table, "Paper", "mean");
    table_column(table, "Here", "mean");
    size_t index;
    json_array_foreach (field_at(row, "by_server"), index, server)
        table_column(table, field_string(server, "id", ""), "");
    return table;
}

static void add_measure(json_t *table, const json_t *row, const char *key, const char *name)
{
    json_t *line = table_row(table, false), *server;
    row_text(line, "%s, %s, %s", name, field_string(row, "distribution", ""), field_string(row, "sync", ""));
    row_number(line, field_number(field_at(row, "published"), key));
    row_scatter(line, field_at(row, key));
    size_t index;
    json_array_foreach (field_at(row, "by_server"), index, server)
        row_number(line, field_number(field_at(server, key), "mean"));
}

static void add_table(struct page *page, const json_t *cases, int number)
{
    static const char *const MEASURES[][2] = {{"cpu_percent", "CPU %"}, {"asr_ms", "ASR ms"}};
    json_t *table = NULL, *row;
    size_t index;
    for (size_t i = 0; i < G_N_ELEMENTS(MEASURES); i++)
        json_array_foreach (cases, index, row) {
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
    json_t *cpu = figure_series(figure, "CPU", palette_colour(4), STROKE_DOTS), *effect;
    json_t *asr = figure_series(figure, "ASR", palette_colour(5), STROKE_DOTS);
    size_t index;
    json_array_foreach (effects, index, effect) {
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

void sync_live_sections(struct page *page, const json_t *live)
{
    g_autofree char *loaded =
        g_strdup_printf("Live, with %s ms of work for each move and update", SHOWN(live, "work_ms"));
    add_load(page, live, "paper", "Live, at the paper's size");
    add_load(page, live, "loaded", loaded);
}
