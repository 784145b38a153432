/* What players saw and what their links carried, over all and by class. */
#include "bench/pages/report/columns.h"
#include "bench/pages/report/figure.h"
#include "bench/pages/report/run.h"
#include "bench/run/results/overview.h"
#include "bench/run/results/results.h"
#include "bench/run/verdict/verdict.h"

enum spread {
    PERCENTILE,
    ROUND_TRIP,
    POSITION_ERROR,
    DISCOVERY,
    DOWN,
    UP,
    SPREADS,
};

static const char *const COLUMNS[] = {
    "percentile", "round_trip_ms", "position_error", "discovery_ms", "down_bytes_per_s", "up_bytes_per_s",
    NULL};

/* The file has a group of rows for all players, and then one for each class. */
struct percentile {
    size_t group;
    double values[SPREADS];
};

static void take_row(void *context, const double *values)
{
    GArray *rows = context;
    struct percentile row = {0};
    if (rows->len)
        row.group = g_array_index(rows, struct percentile, rows->len - 1).group + (values[PERCENTILE] == 0);
    memcpy(row.values, values, sizeof row.values);
    g_array_append_val(rows, row);
}

static bool has_values(const GArray *rows, size_t group, enum spread spread)
{
    for (guint i = 0; i < rows->len; i++) {
        const struct percentile *row = &g_array_index(rows, struct percentile, i);
        if (row->group == group && !isnan(row->values[spread]))
            return true;
    }
    return false;
}

/* A curve for each class, or for all if the classes are none or too many. NULL if it was not measured. */
static json_t *draw_spread(struct page *page, const json_t *summary, const GArray *rows, enum spread spread,
                           struct figure description)
{
    if (!has_values(rows, 0, spread))
        return NULL;
    /* Players are ranked along x. The others are tails, which show the rare cases that players notice. */
    const bool is_ranked = spread == DOWN || spread == UP;
    if (is_ranked)
        description.x = (struct axis){"Players, from least to most", "%", .max = 100};
    else
        description.y = (struct axis){description.y.label, "%", .log = true, .min = 0.1, .max = 100};
    json_t *figure = page_figure(page, &description);
    const json_t *classes = field_at(summary, "classes");
    const size_t last = json_array_size(classes) <= PALETTE_DISTINCT ? json_array_size(classes) : 0;
    for (size_t group = MIN(last, 1); group <= last; group++) {
        if (!has_values(rows, group, spread))
            continue;
        const char *name =
            group ? field_string(json_array_get(classes, group - 1), "name", "") : "all players";
        json_t *series = figure_series(figure, name, palette_colour(group - !!group), STROKE_LINE);
        for (guint i = 0; i < rows->len; i++) {
            const struct percentile *row = &g_array_index(rows, struct percentile, i);
            if (row->group == group && is_ranked)
                series_point(series, row->values[PERCENTILE], row->values[spread] / 1000);
            else if (row->group == group && row->values[PERCENTILE] < 100)
                series_point(series, row->values[spread], 100 - row->values[PERCENTILE]);
        }
    }
    return figure;
}

static void add_classes(struct page *page, const json_t *summary, const GArray *rows)
{
    json_t *table = overview_table(summary, BY_CLASS, false);
    if (!table)
        return;
    page_section(page, "Classes");
    page_table_of(page, "", table);
    const char *name = results_have_snapshots(summary) ? "Response" : "ASR";
    json_t *figure = draw_spread(page, summary, rows, ROUND_TRIP,
                                 (struct figure){"classes", "Round trips by class", .x = {name, "ms"},
                                                 .y = {"Moves at least so slow"}});
    if (figure)
        block_caption(figure, "p99 is where a curve crosses 1%%.");
}

static void add_view(struct page *page, const json_t *summary, const GArray *rows)
{
    if (!(field_number(summary, "view.pictures") > 0))
        return;
    page_section(page, "What players see");
    json_t *table = page_table_of(page, "", overview_table(summary, VIEW_BY_CLASS, false));
    block_caption(table,
                  "%s were checked against true positions. Errors and delays are over the neighbours that a "
                  "picture has.",
                  readable_count(field_number(summary, "view.pictures"), "picture").text);
    const char *objection = verdict_objection(summary, "view.position_error.mean");
    if (objection && verdict_read(summary).valid)
        block_caption(table, "They are too low to go by: %s.", objection);
    json_t *figure = draw_spread(page, summary, rows, POSITION_ERROR,
                                 (struct figure){"error", "Position error", .x = {"Error", "world units"},
                                                 .y = {"Neighbours at least so far off"}});
    if (figure)
        block_caption(figure, "p99 is where a curve crosses 1%%.");
    figure = draw_spread(page, summary, rows, DISCOVERY,
                         (struct figure){"discovery", "Discovery", .x = {"From in range until seen", "ms"},
                                         .y = {"Arrivals at least so slow"}});
    if (figure)
        block_caption(figure, "Of %s in range; %s more went unseen.",
                      readable_count(field_number(summary, "view.discovery_ms.samples"), "arrival").text,
                      SHOWN(summary, "view.discovery_ms.never"));
}

static void add_bandwidth(struct page *page, const json_t *summary, const struct scenario *scenario,
                          const GArray *rows)
{
    if (!has_values(rows, 0, DOWN))
        return;
    page_section(page, "Bandwidth");
    json_t *down = draw_spread(page, summary, rows, DOWN,
                               (struct figure){"down", "To each player", .y = {"Received", "kB/s"}});
    block_caption(down, "Each player's own mean, headers included. 1 kB/s is 8 kbit/s.");
    if (scenario->budget && results_have_snapshots(summary)) {
        json_t *budget = figure_series(down, "--budget", COLOUR_NEUTRAL, STROKE_DASHED);
        series_point(budget, 0, (double)scenario->budget / 8000);
        series_point(budget, 100, (double)scenario->budget / 8000);
    }
    draw_spread(page, summary, rows, UP, (struct figure){"up", "From each player", .y = {"Sent", "kB/s"}});
}

bool run_players(struct page *page, const json_t *summary, const struct scenario *scenario,
                 const char *folder, struct error *error)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct percentile));
    if (!columns_read(folder, "?percentiles.csv", COLUMNS, take_row, rows, error))
        return false;
    add_classes(page, summary, rows);
    add_view(page, summary, rows);
    add_bandwidth(page, summary, scenario, rows);
    return true;
}
