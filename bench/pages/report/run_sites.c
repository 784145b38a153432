/* Results by where the servers are, and by where the players are. */
#include "bench/pages/report/figure.h"
#include "bench/pages/report/run.h"
#include "bench/run/results/overview.h"
#include "bench/run/scoring/by_site.h"
#include "bench/support/output/folder.h"

enum {
    SITES_DRAWN = 16,
};

static void add_players(struct page *page, const json_t *sites)
{
    json_t *table = page_table(page, "Where the players are");
    table_column(table, "Site", NULL);
    table_column(table, "Observers", "");
    table_column(table, "Update delay", "ms");
    table_column(table, "Position error", "units");
    table_column(table, "Known", "%");
    for_each_item (site, sites) {
        json_t *row = table_row(table, false);
        row_text(row, "%s", field_string(site, "name", ""));
        row_number(row, field_number(site, "observers"));
        row_number(row, field_number(site, "delay_ms"));
        row_number(row, field_number(site, "position_error"));
        row_number(row, 100 * field_number(site, "known_share"));
    }
    block_caption(
        table,
        "Means over each site's observers, of which there may be few. --score 1 makes every player one.");
}

static void draw_delays(struct page *page, const json_t *sites)
{
    json_t *figure = page_figure(
        page, &(struct figure){"sites", "Update delay by site", LAYOUT_ROWS, {"Mean delay", "ms"}});
    json_t *series = figure_series(figure, "mean delay", palette_colour(0), STROKE_BARS);
    for (size_t i = 0; i < MIN(json_array_size(sites), SITES_DRAWN); i++) {
        figure_category(figure, field_string(json_array_get(sites, i), "name", ""));
        series_value(series, field_number(json_array_get(sites, i), "delay_ms"), NAN, NAN);
    }
    if (json_array_size(sites) > SITES_DRAWN)
        block_caption(figure, "The slowest %d of %zu sites.", SITES_DRAWN, json_array_size(sites));
}

bool run_sites(struct page *page, const json_t *summary, const char *folder, struct error *error)
{
    g_autofree char *path = g_build_filename(folder, SITES_FILE, NULL);
    json_auto_t *players = NULL;
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !(players = folder_read_json(folder, SITES_FILE, error)))
        return false;
    const json_t *sites = field_at(players, "sites");
    json_t *servers = overview_table(summary, BY_SITE, false);
    if (servers || json_array_size(sites))
        page_section(page, "Sites");
    if (servers)
        block_caption(
            page_table_of(page, "Where the servers are", servers),
            "Round trips are those of the moves sent through a site's slowest server, wherever their "
            "players are.");
    if (json_array_size(sites)) {
        add_players(page, sites);
        draw_delays(page, sites);
    }
    return true;
}
