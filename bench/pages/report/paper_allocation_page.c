/* Figures 4 to 7 of Pulo and Houle, from our data. */
#include "bench/pages/report/figure.h"
#include "bench/pages/report/findings.h"
#include "bench/pages/report/kinds.h"

/* The paper's curves are not tabulated; its text gives their shapes, and two end values. */
static const struct panel {
    int figure;
    const char *part, *stations; /* the station set that it is limited to, or NULL */
    const char *published;
    double published_end;
} PANELS[] = {
    {4, "a", "city", "both costs accelerate, cellular's less", NAN},
    {4, "b", "wells50", "cellular is cheaper, and both turn linear after about a minute", NAN},
    {4, "c", NULL, "wells50 costs much less than city", NAN},
    {5, "", NULL, "the share grows with the load", NAN},
    {6, "", NULL, "it grows with the number of clients, to about 70% of 2000", 70},
    {7, "", NULL, "it levels off, at about 40% of 2000", 40},
};

static size_t strategy_index(const json_t *summary, const char *name)
{
    const json_t *strategies = field_at(summary, "strategies");
    size_t index = 0;
    while (index < json_array_size(strategies) && !field_is(json_array_get(strategies, index), "name", name))
        index++;
    return index;
}

static void add_values(json_t *series, const json_t *source, const json_t *curve)
{
    for_each_numbered (index, value, field_at(curve, "values"))
        series_point(series, (double)index * field_number(source, "step_s"),
                     json_is_number(value) ? json_number_value(value) : NAN);
}

static json_t *add_cost_series(json_t *figure, const json_t *summary, const struct panel *panel,
                               const json_t *curve)
{
    const char *alloc = field_string(curve, "alloc", ""), *stations = field_string(curve, "stations", "");
    g_autofree char *name = g_strconcat(alloc, panel->stations ? NULL : ", ", stations, NULL);
    const bool dashed = !panel->stations && strcmp(stations, "city") != 0;
    return figure_series(figure, name, palette_colour(strategy_index(summary, alloc)),
                         dashed ? STROKE_DASHED : STROKE_LINE);
}

/* Colour tells the load, and depth the number of clients. */
static json_t *add_overfull_series(json_t *figure, const struct panel *panel, const json_t *curve)
{
    const double load = field_number(curve, "load"), clients = field_number(curve, "clients");
    const bool has_one_size = isnan(panel->published_end);
    g_autofree char *name =
        has_one_size ? g_strdup_printf("load %g", load) : g_strdup_printf("%g at %g", clients, load);
    const struct colour hue = palette_colour(load > 32 ? 3 : load > 24 ? 1 : load > 16 ? 2 : 0);
    return figure_series(figure, name, colour_lighten(hue, has_one_size || clients > 500 ? 0 : 0.35),
                         has_one_size || clients > 100 ? STROKE_LINE : STROKE_DASHED);
}

/* `alloc` is NULL for a panel of all strategies. */
static void draw_panel(struct page *page, const json_t *summary, const struct panel *panel,
                       const json_t *source, const char *alloc)
{
    const bool as_published = !alloc || !strcmp(alloc, "cellular");
    g_autofree char *name =
        as_published ? g_strdup_printf("figure%d%s", panel->figure, panel->part)
                     : g_strdup_printf("figure%d-%zu", panel->figure, strategy_index(summary, alloc));
    const char *subject = alloc ? alloc : panel->stations ? panel->stations : "both station sets";
    g_autofree char *title = g_strdup_printf("Figure %d%s. %s: %s", panel->figure, panel->part,
                                             field_string(source, "title", ""), subject);
    const struct axis cost = {"Total cost", "time + data"}, share = {"Overfull", "% of clients"};
    json_t *figure = page_figure(
        page, &(struct figure){name, title, .x = {"Time", "s", .max = 155}, .y = alloc ? share : cost});
    for_each_item (curve, field_at(source, "series")) {
        if (alloc && field_is(curve, "alloc", alloc))
            add_values(add_overfull_series(figure, panel, curve), source, curve);
        else if (!alloc && (!panel->stations || field_is(curve, "stations", panel->stations)))
            add_values(add_cost_series(figure, summary, panel, curve), source, curve);
    }
    if (isfinite(panel->published_end))
        block_caption(figure, "Each curve is a number of clients at a load, in clients per server.");
    if (as_published && isfinite(panel->published_end))
        series_point(figure_series(figure, "paper", COLOUR_NEUTRAL, STROKE_RINGS), 150, panel->published_end);
    if (as_published)
        block_caption(figure, "In the paper %s.", panel->published);
}

static void draw_panels(struct page *page, const json_t *summary, const char *alloc, bool with_costs)
{
    for (const struct panel *panel = PANELS; panel < PANELS + G_N_ELEMENTS(PANELS); panel++)
        for_each_item (source, field_at(summary, "figures"))
            if (field_number(source, "figure") == panel->figure &&
                json_array_size(field_at(source, "series")) && (with_costs || !*panel->part))
                draw_panel(page, summary, panel, source, *panel->part ? NULL : alloc);
}

static void add_ranking(struct page *page, const json_t *strategies)
{
    page_section(page, "Strategies");
    json_t *table = page_table(page, "");
    table_column(table, "Strategy", NULL);
    for_each_item (other, strategies)
        table_column(table, field_string(other, "name", ""), "cost over its");
    table_column(table, "Cheapest", "scenarios");
    table_column(table, "Overfull despite room", "scenarios");
    table_column(table, "Migrations", "");
    for_each_numbered (row_index, strategy, strategies) {
        json_t *row = table_row(table, false);
        cell_colour(row_text(row, "%s", field_string(strategy, "name", "")), palette_colour(row_index));
        for_each_item (other, strategies) {
            const json_t *ratio =
                json_object_get(field_at(strategy, "avoidable_ratio"), field_string(other, "name", ""));
            row_number(row, json_is_number(ratio) ? json_number_value(ratio) : NAN);
        }
        row_number(row, field_number(strategy, "cheapest_in"));
        row_number(row, field_number(strategy, "overfull_with_room_in"));
        row_number(row, field_number(strategy, "migrations"));
    }
    block_caption(table,
                  "Each row's avoidable cost over each column's, as a geometric mean over the scenarios.");
}

bool paper_allocation_page(struct page *page, const json_t *summary, const char *folder, struct error *error)
{
    (void)folder, (void)error;
    const json_t *strategies = field_at(summary, "strategies");
    page_title(page, "Paper reproduction", "Pulo and Houle: Evaluation of Virtual World Systems");
    page_tag(page, "scenarios", "%zu", json_array_size(field_at(summary, "scenarios")));
    page_tag(page, "estimator", "%s", field_string(summary, "estimator", ""));
    page_tag(page, "seed", "%" JSON_INTEGER_FORMAT, field_integer(summary, "seed"));
    page_findings(page, summary);
    add_ranking(page, strategies);
    page_section(page, "The paper's figures, from our data");
    draw_panels(page, summary, "cellular", true);
    for (size_t i = strategy_index(summary, "cellular") + 1; i < json_array_size(strategies); i++) {
        const char *name = field_string(json_array_get(strategies, i), "name", "");
        g_autofree char *title = g_strdup_printf("The same under %s", name);
        page_section(page, title);
        draw_panels(page, summary, name, false);
    }
    return true;
}
