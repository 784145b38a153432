#include "bench/offline/eval/record.h"
#include "bench/pages/report/arena.h"
#include "bench/pages/report/eval_replay.h"
#include "bench/pages/report/eval_series.h"
#include "bench/pages/report/figure.h"
#include "bench/pages/report/kinds.h"
#include "bench/support/output/folder.h"

static const struct column {
    const char *title, *unit, *path;
} COLUMNS[] = {
    {"Avoidable", "cost", "cost.avoidable"},
    {"Total", "cost", "cost.total"},
    {"Updates", "cost", "cost.update"},
    {"Assignments", "cost", "cost.assign"},
    {"Overfull", "cost", "cost.overfull"},
    {"Migrations", "", "migrations"},
    {"Across servers", "deliveries", "interserver_deliveries"},
    {"Across servers", "final links", "final.interserver_links"},
    {"Overfull", "final clients", "final.overfull_clients"},
};

static const struct curve {
    enum eval_column column;
    struct figure figure;
} CURVES[] = {
    {EVAL_TOTAL_COST, {"total-cost", "Total cost", .y = {"Cost so far", "time + data"}}},
    {EVAL_CURRENT_COST, {"current-cost", "Current cost", .y = {"Cost", "per s"}}},
    {EVAL_INTERSERVER_LINKS, {"interserver-links", "Links across servers", .y = {"Links"}}},
    {EVAL_INTRASERVER_LINKS, {"intraserver-links", "Links within a server", .y = {"Links"}}},
    {EVAL_OVERFULL_CLIENTS, {"overfull", "Clients over capacity", .y = {"Clients"}}},
};

static const char *name_of(const json_t *allocation)
{
    return field_string(allocation, "alloc", "as logged");
}

static void add_heading(struct page *page, const json_t *first)
{
    page_title(page, "Evaluation", "%s on %s", readable_count(field_number(first, "clients"), "client").text,
               readable_count(field_number(first, "servers"), "server").text);
    page_tag(page, "neighbours", "%s", field_string(first, "settings.neighbours", ""));
    page_tag(page, "estimator", "%s", field_string(first, "settings.estimator", ""));
    if (json_is_string(field_at(first, "settings.capacity")))
        page_tag(page, "capacity", "%s", field_string(first, "settings.capacity", ""));
    static const char *const NUMBERS[][2] = {{"capacity", ""}, {"from", "s"}, {"to", "s"}, {"seed", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(NUMBERS); i++) {
        const double number = field_number(field_at(first, "settings"), NUMBERS[i][0]);
        if (isfinite(number))
            page_tag(page, NUMBERS[i][0], "%.15g%s", number, NUMBERS[i][1]);
    }
    for_each_item (param, field_at(first, "settings.params"))
        page_tag(page, "param", "%s", json_is_string(param) ? json_string_value(param) : "");
}

/* Of those other than `except`. */
static const json_t *cheapest(const json_t *allocations, const json_t *except)
{
    const json_t *best = NULL;
    for_each_item (one, allocations) {
        if (one != except && (!best || field_number(one, "cost.total") < field_number(best, "cost.total")))
            best = one;
    }
    return best;
}

static void add_verdict(struct page *page, const json_t *allocations)
{
    const json_t *best = cheapest(allocations, NULL), *next = cheapest(allocations, best);
    const double avoidable = field_number(best, "cost.avoidable");
    g_autofree char *label = g_strdup_printf("%s is cheapest", name_of(best));
    if (field_number(best, "unserved") > 0)
        page_verdict(page, TONE_BAD, "Clients went unserved",
                     "%s of %s updates had no server and cost nothing, so these costs are too low.",
                     SHOWN(best, "unserved"), SHOWN(best, "updates"));
    else if (!next)
        page_verdict(page, TONE_PLAIN, name_of(best),
                     "The allocation costs %s in all, of which %s depends on it.", SHOWN(best, "cost.total"),
                     readable(avoidable).text);
    else if (field_number(next, "cost.total") == field_number(best, "cost.total"))
        page_verdict(page, TONE_PLAIN, "A tie", "%s and %s cost the same.", name_of(best), name_of(next));
    else
        page_verdict(page, TONE_GOOD, label, "Its avoidable cost is %s of that of %s, which comes next.",
                     readable(avoidable / field_number(next, "cost.avoidable")).text, name_of(next));
    if (field_at(best, "source_run"))
        page_remark(page, TONE_BAD, "%s", field_string(best, "source_run.warning", ""));
    page_tile(page, next ? "Least total cost" : "Total cost", field_number(best, "cost.total"), "",
              "loose lower bound %s", SHOWN(best, "lower_bound.total"));
    page_tile(page, "Avoidable cost", avoidable, "", "loose lower bound %s",
              SHOWN(best, "lower_bound.avoidable"));
    page_tile(page, "Across servers",
              100 * field_number(best, "interserver_deliveries") / field_number(best, "deliveries"), "%",
              "of %s deliveries", SHOWN(best, "deliveries"));
    page_tile(page, "Migrations", field_number(best, "migrations"), "", "in %s updates",
              SHOWN(best, "updates"));
}

static void add_table(struct page *page, const json_t *allocations)
{
    page_section(page, "Allocations");
    json_t *table = page_table(page, "");
    table_column(table, "Allocation", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++)
        table_column(table, COLUMNS[i].title, COLUMNS[i].unit);
    for_each_numbered (index, allocation, allocations) {
        json_t *row = table_row(table, false);
        cell_colour(row_text(row, "%s", name_of(allocation)), palette_colour(index));
        for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++)
            row_number(row, field_number(allocation, COLUMNS[i].path));
    }
    block_caption(table, "Avoidable cost is the total less what no allocation can change.");
}

/* In the replay's opening frame. With few servers, each allocation lists them all. */
static void add_servers(struct page *page, const json_t *replay)
{
    const json_t *frame =
        json_array_get(field_at(replay, "frames"), (size_t)field_integer(replay, "opening"));
    const json_t *views = field_at(frame, "views"), *servers = field_at(json_array_get(views, 0), "servers");
    if (!json_array_size(servers))
        return;
    g_autofree char *title =
        g_strdup_printf("Clients on each server at %.14g s", field_number(frame, "time"));
    json_t *table = page_table(page, title);
    table_column(table, "Allocation", NULL);
    for_each_item (server, servers)
        table_column(table, field_string(server, "name", ""), "");
    for_each_numbered (row_index, view, views) {
        json_t *row = table_row(table, false);
        const char *name = json_string_value(json_array_get(field_at(replay, "views"), row_index));
        cell_colour(row_text(row, "%s", name ? name : ""), palette_colour(row_index));
        for_each_item (server, field_at(view, "servers"))
            cell_tone(row_text(row, "%s", field_string(server, "avatars", "")),
                      field_is_true(server, "overfull") ? TONE_BAD : TONE_PLAIN);
    }
}

static bool add_replay(struct page *page, const json_t *allocations, const char *folder, struct error *error)
{
    g_autofree char *path = g_build_filename(folder, EVAL_REPLAY, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    json_auto_t *replay = folder_read_json(folder, EVAL_REPLAY, error);
    if (!replay)
        return false;
    const size_t shown = json_array_size(field_at(replay, "views"));
    if (shown < json_array_size(allocations))
        page_remark(
            page, TONE_PLAIN,
            "The arena, and the clients on each server, are shown for the first %zu of %zu allocations.",
            shown, json_array_size(allocations));
    if (field_number(json_array_get(allocations, 0), "servers") <= PALETTE_DISTINCT)
        add_servers(page, replay);
    page_section(page, "Arena");
    page_replay(page, replay);
    page_replay_stills(page, replay);
    return true;
}

static void draw_costs(struct page *page, const json_t *allocations)
{
    json_t *figure = page_figure(
        page, &(struct figure){"avoidable-cost", "Avoidable cost", LAYOUT_ROWS, {"Cost", "time + data"}});
    json_t *series = figure_series(figure, "avoidable cost", palette_colour(0), STROKE_BARS);
    for_each_item (allocation, allocations) {
        figure_category(figure, name_of(allocation));
        series_value(series, field_number(allocation, "cost.avoidable"), NAN, NAN);
    }
    figure_mark(figure, field_number(json_array_get(allocations, 0), "lower_bound.avoidable"),
                "loose lower bound");
}

/* Logs update all clients at once every few seconds, so the cost of single seconds is a comb. */
static size_t smoothing_of(const struct eval_series *series)
{
    return series->count > 60 ? 10 : series->count > 12 ? 2 : 1;
}

static double value_at(const struct eval_series *series, size_t row, enum eval_column column)
{
    if (column != EVAL_CURRENT_COST)
        return series->rows[row][column];
    if (row < smoothing_of(series))
        return NAN;
    const double *now = series->rows[row], *before = series->rows[row - smoothing_of(series)];
    return (now[EVAL_TOTAL_COST] - before[EVAL_TOTAL_COST]) / (now[EVAL_TIME] - before[EVAL_TIME]);
}

static void draw_curve(struct page *page, const struct curve *curve, const json_t *allocations,
                       const struct eval_series *all)
{
    struct figure description = curve->figure;
    description.x = (struct axis){"Time", "s", .min = all->rows[0][EVAL_TIME],
                                  .max = all->rows[all->count - 1][EVAL_TIME]};
    json_t *figure = page_figure(page, &description);
    for (size_t i = 0; i < json_array_size(allocations); i++) {
        json_t *series = figure_series(figure, name_of(json_array_get(allocations, i)), palette_colour(i),
                                       all[i].count > 1 ? STROKE_LINE : STROKE_DOTS);
        for (size_t row = 0; row < all[i].count; row++)
            series_point(series, all[i].rows[row][EVAL_TIME], value_at(&all[i], row, curve->column));
    }
    if (curve->column == EVAL_CURRENT_COST && all->count > 1)
        block_caption(figure, "Each point is the mean over the %g s before it.",
                      all->rows[smoothing_of(all)][EVAL_TIME] - all->rows[0][EVAL_TIME]);
    if (all->stride > 1)
        block_caption(figure, "One point for every %s rows of series.csv.",
                      readable((double)all->stride).text);
}

static bool add_curves(struct page *page, const json_t *allocations, const char *folder, struct error *error)
{
    const size_t count = json_array_size(allocations);
    g_autofree struct eval_series *all = g_new0(struct eval_series, count);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *own =
            eval_allocation_folder(folder, name_of(json_array_get(allocations, i)), i, count);
        g_autofree char *path = g_build_filename(own, "series.csv", NULL);
        /* The evaluations within a comparison keep only their summary. */
        if (g_file_test(path, G_FILE_TEST_EXISTS) && !eval_series_read(own, &all[i], error))
            return false;
    }
    page_section(page, "Costs and links");
    draw_costs(page, allocations);
    for (size_t i = 0; all->count && i < G_N_ELEMENTS(CURVES); i++)
        draw_curve(page, &CURVES[i], allocations, all);
    return true;
}

bool eval_page(struct page *page, const json_t *summary, const char *folder, struct error *error)
{
    json_t *several = field_at(summary, "allocations");
    json_auto_t *allocations = json_array_size(several) ? json_incref(several) : json_pack("[O]", summary);
    add_heading(page, json_array_get(allocations, 0));
    add_verdict(page, allocations);
    add_table(page, allocations);
    return add_replay(page, allocations, folder, error) && add_curves(page, allocations, folder, error);
}
