#include "bench/pages/report/arena.h"
#include "bench/pages/report/figure.h"
#include "bench/pages/report/run.h"
#include "bench/pages/web/health.h"
#include "common/alloc/allocator.h"

static const struct column {
    const char *title, *unit;
    enum activity_measure measure;
    double scale;
} COLUMNS[] = {
    {"Avatars", "now", ACTIVITY_AVATARS, 1},
    {"Busy", "%", ACTIVITY_BUSY, 1},
    {"CPU", "%", ACTIVITY_CPU, 1},
    {"Moves", "per s", ACTIVITY_MOVES, 1},
    {"Shed", "per s", ACTIVITY_SHED, 1},
    {"Deliveries", "per s", ACTIVITY_DELIVERIES, 1},
    {"From other servers", "per s", ACTIVITY_CROSS_DELIVERIES, 1},
    {"Records sent", "kB per s", ACTIVITY_BYTES, 1e-3},
};

/* A simulated server uses no CPU, and is busy only with what it is charged. */
static bool is_shown(const struct monitor *monitor, const struct column *column)
{
    if (!monitor->simulated)
        return true;
    if (column->measure == ACTIVITY_BUSY)
        return monitor->machine || monitor->scenario->work || monitor->scenario->logic;
    return column->measure != ACTIVITY_CPU;
}

static const char *round_trip_name(const struct monitor *monitor)
{
    return monitor->scenario->replication == REPLICATION_SNAPSHOT ? "Response" : "ASR";
}

/* Over the daemons of a role whose figures are current; NAN if none has one, unless no server is left. */
static double total_rate(const struct monitor *monitor, enum role role, enum counter counter)
{
    double total = role == ROLE_SERVER && monitor_is_deserted(monitor) ? 0 : NAN;
    for (guint i = 0; i < monitor->pairs->len; i++) {
        const struct sample_pair *pair = monitor_pair(monitor, i);
        const double rate = pair_rate(pair, counter);
        if (pair->latest.role == role && monitor_is_current(monitor, pair) && !isnan(rate))
            total = fmax(total, 0) + rate;
    }
    return total;
}

static void add_tiles(struct page *page, const struct monitor *monitor)
{
    const struct round_trip trip = monitor->trips.overall;
    g_autofree char *label = g_strconcat(round_trip_name(monitor), ", mean", NULL);
    page_tile(page, label, trip.mean_ms, "ms", "p99 %s ms, in the last %g s", readable(trip.p99_ms).text,
              nanos_to_seconds(CURRENT_SPAN));
    page_tile(page, "Moves complete", total_rate(monitor, ROLE_BOTS, COUNT_MOVES_COMPLETE), "per s",
              "%s per s planned", readable(total_rate(monitor, ROLE_BOTS, COUNT_MOVES_PLANNED)).text);
    page_tile(page, "Deliveries", total_rate(monitor, ROLE_SERVER, COUNT_SERVER_DELIVERIES), "per s",
              "%s across servers", readable(total_rate(monitor, ROLE_SERVER, COUNT_CROSS_DELIVERIES)).text);
    page_tile(page, "Inter-server records", total_rate(monitor, ROLE_SERVER, COUNT_MESH_RECORDS), "per s",
              "%s per s", readable_bytes(total_rate(monitor, ROLE_SERVER, COUNT_MESH_BYTES)).text);
    const struct saved_part *main = so_far_part(monitor->so_far, ROLE_MAIN, 0);
    page_tile(page, "Migrations", main ? (double)main->final.total[COUNT_MIGRATIONS] : NAN, "so far",
              "%s per s", readable(total_rate(monitor, ROLE_MAIN, COUNT_MIGRATIONS)).text);
}

static const char *host_of(const struct monitor *monitor, const struct sample *sample)
{
    return field_string(so_far_part(monitor->so_far, (enum role)sample->role, sample->id)->origin, "host",
                        "");
}

static bool has_many_hosts(const struct monitor *monitor)
{
    for (guint i = 1; i < monitor->pairs->len; i++)
        if (strcmp(host_of(monitor, &monitor_pair(monitor, i)->latest),
                   host_of(monitor, &monitor_pair(monitor, 0)->latest)) != 0)
            return true;
    return false;
}

static void add_servers(struct page *page, const struct monitor *monitor)
{
    const bool many_hosts = has_many_hosts(monitor);
    page_section(page, "Servers");
    json_t *table = page_table(page, "");
    table_column(table, "Server", NULL);
    table_column(table, "State", NULL);
    table_column(table, round_trip_name(monitor), "mean, ms");
    table_column(table, round_trip_name(monitor), "p99, ms");
    for (const struct column *column = COLUMNS; column < COLUMNS + G_N_ELEMENTS(COLUMNS); column++)
        if (is_shown(monitor, column))
            table_column(table, column->title, column->unit);
    for (guint i = 0; i < monitor->pairs->len; i++) {
        const struct sample_pair *pair = monitor_pair(monitor, i);
        if (pair->latest.role != ROLE_SERVER)
            continue;
        const struct stretch stretch = pair_stretch(pair, monitor->simulated);
        const struct condition condition = server_condition(monitor, pair);
        const struct round_trip trip = monitor->trips.by_server[stretch.server];
        const double known = condition.has_figures ? 1 : NAN;
        json_t *row = table_row(table, false);
        cell_colour(row_text(row, "%s%s%s", pair->name, many_hosts ? " on " : "",
                             many_hosts ? host_of(monitor, &pair->latest) : ""),
                    palette_colour(stretch.server));
        cell_tone(row_text(row, "%s", condition.word), condition.tone);
        row_number(row, known * trip.mean_ms);
        row_number(row, known * trip.p99_ms);
        for (const struct column *column = COLUMNS; column < COLUMNS + G_N_ELEMENTS(COLUMNS); column++)
            if (is_shown(monitor, column))
                row_number(row, known * column->scale * stretch.values[column->measure]);
    }
    block_caption(
        table,
        "%s Round trips are those that came back in the last %g s, so they leave out shed moves. "
        "Rates are of the last second.",
        monitor->scenario->replication == REPLICATION_SNAPSHOT
            ? "The response is the time from a move until a snapshot confirms it."
            : "ASR, the average system response, is the time from a move until its neighbours' ACKs.",
        nanos_to_seconds(CURRENT_SPAN));
}

static void add_controls(struct page *page, const struct monitor *monitor)
{
    json_t *servers = json_array(), *strategies = json_array(), *controls = page_block(page, "controls", "");
    for (unsigned id = 0; id < SERVER_LIMIT; id++)
        if (monitor->servers[id] == SERVER_UP)
            json_array_append_new(servers, json_sprintf("s%u", id));
    /* It comes first, as the one that evens out load. */
    json_array_append_new(strategies, json_string("balance"));
    for (size_t i = 0; allocator_plain_name(i); i++)
        if (strcmp(allocator_plain_name(i), "balance") != 0)
            json_array_append_new(strategies, json_string(allocator_plain_name(i)));
    const bool is_running = monitor->time >= 0 && monitor->time < scenario_window(monitor->scenario).end;
    json_object_update_new(controls,
                           json_pack("{sb so so so s{si ss so}}", "enabled", is_running, "servers", servers,
                                     "strategies", strategies, "strategy",
                                     page_text("%s", monitor_strategy(monitor)), "answer", "number",
                                     (int)monitor->answers, "tone", monitor->was_refused ? "bad" : "good",
                                     "text", page_text("%s", monitor->answer ? monitor->answer : "")));
    block_caption(controls, "A click in the arena also gathers a crowd there.");
}

static void add_round_trips(struct page *page, const struct monitor *monitor, double from, double to)
{
    page_section(page, "Round trips over time");
    json_t *figure = page_figure(page, &(struct figure){"round_trips", "All servers",
                                                        .x = {"Run time", "s", .min = from, .max = to},
                                                        .y = {round_trip_name(monitor), "ms"}});
    json_t *mean = figure_series(figure, "mean", palette_colour(0), STROKE_LINE);
    json_t *p99 = figure_series(figure, "p99", palette_colour(3), STROKE_LINE);
    for (guint i = 0; i < monitor->moments->len; i++) {
        const struct moment *moment = &g_array_index(monitor->moments, struct moment, i);
        series_point(mean, moment->second, moment->round_trip.mean_ms);
        series_point(p99, moment->second, moment->round_trip.p99_ms);
    }
    block_caption(figure, "Each point is over the %g s before it.", nanos_to_seconds(CURRENT_SPAN));
}

static void add_history(struct page *page, const struct monitor *monitor)
{
    const double from = fmax(0, floor(nanos_to_seconds(monitor->time)) - HISTORY_SECONDS);
    const double end = nanos_to_seconds(scenario_window(monitor->scenario).end);
    const double width =
        fmin(HISTORY_SECONDS, 30 * (1 + floor(nanos_to_seconds(nanos_max(monitor->time, 0)) / 30)));
    add_round_trips(page, monitor, from, fmin(from + width, end));
    struct timeline *timeline = timeline_new(from, fmin(from + width, end), 1);
    for (guint i = 0; i < monitor->stretches->len; i++)
        timeline_add(timeline, &g_array_index(monitor->stretches, struct stretch, i));
    const struct saved_part *main = so_far_part(monitor->so_far, ROLE_MAIN, 0);
    for (size_t i = 0; main && i < main->measures.faults.count; i++) {
        const struct fault *fault = &main->measures.faults.items[i];
        if (!fault->planned)
            timeline_mark_death(timeline, daemon_name(ROLE_SERVER, fault->server).text,
                                nanos_to_seconds(fault->began));
    }
    timeline_draw(timeline, monitor->scenario, monitor->machine != NULL, page);
    timeline_free(timeline);
}

static void add_heading(struct page *page, const struct monitor *monitor)
{
    struct scenario present = *monitor->scenario;
    if (*monitor_strategy(monitor)) {
        present.alloc = (char *)monitor_strategy(monitor);
        present.partition = NULL;
    }
    if (monitor->servers[0] != SERVER_UNKNOWN)
        present.servers = monitor_servers_up(monitor);
    run_heading(page,
                monitor->machine     ? "Simulated run, with CPU predicted, under way"
                : monitor->simulated ? "Simulated run, under way"
                                     : "Live run, under way",
                &present);
}

void monitor_page(struct monitor *monitor, struct page *page)
{
    page_open(page);
    json_object_set_new(page->document, "live", json_sprintf("%u", monitor->id));
    add_heading(page, monitor);
    health_describe(page, monitor);
    add_tiles(page, monitor);
    add_servers(page, monitor);
    page_section(page, "Arena");
    add_controls(page, monitor);
    json_auto_t *replay = scene_replay(
        monitor->scene, json_pack("[o]", scene_frame(monitor->scene, nanos_max(monitor->time, 0))));
    json_object_set_new(page_replay(page, replay), "live", json_true());
    add_history(page, monitor);
}
