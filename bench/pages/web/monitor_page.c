#include "bench/pages/report/arena.h"
#include "bench/pages/report/run.h"
#include "bench/pages/web/monitor.h"
#include "common/alloc/allocator.h"

static const struct column {
    const char *title, *unit;
    enum activity_measure measure;
    double scale;
} COLUMNS[] = {
    {"Avatars", "now", ACTIVITY_AVATARS, 1},
    {"CPU", "%", ACTIVITY_CPU, 1},
    {"Moves", "per s", ACTIVITY_MOVES, 1},
    {"Shed", "per s", ACTIVITY_SHED, 1},
    {"Deliveries", "per s", ACTIVITY_DELIVERIES, 1},
    {"From other servers", "per s", ACTIVITY_CROSS_DELIVERIES, 1},
    {"Records sent", "per s", ACTIVITY_RECORDS, 1},
    {"Records sent", "kB per s", ACTIVITY_BYTES, 1e-3},
};

static const struct sample_pair *pair_at(const struct monitor *monitor, guint index)
{
    return &g_array_index(monitor->pairs, struct sample_pair, index);
}

/* Over the running daemons of a role that have one; NAN if none has. */
static double total_rate(const struct monitor *monitor, enum role role, enum counter counter)
{
    double total = NAN;
    for (guint i = 0; i < monitor->pairs->len; i++) {
        const struct sample_pair *pair = pair_at(monitor, i);
        const double rate = pair_rate(pair, counter);
        if (pair->latest.role == role && monitor_is_running(monitor, pair) && !isnan(rate))
            total = fmax(total, 0) + rate;
    }
    return total;
}

static bool is_running(const struct monitor *monitor)
{
    return monitor->time >= 0 && monitor->time < scenario_window(monitor->scenario).end;
}

static void add_overview(struct page *page, const struct monitor *monitor)
{
    const struct window window = scenario_window(monitor->scenario);
    const char *phase = monitor->time < 0              ? "Starting"
                        : monitor->time < window.start ? "Warming up"
                        : monitor->time < window.end   ? "Measuring"
                                                       : "Finishing";
    page_verdict(page, TONE_PLAIN, phase, "%.0f of %g s. Latency and awareness follow when the run ends.",
                 floor(nanos_to_seconds(CLAMP(monitor->time, 0, window.end))), nanos_to_seconds(window.end));
    const double deliveries = total_rate(monitor, ROLE_SERVER, COUNT_SERVER_DELIVERIES);
    page_tile(page, "Moves complete", total_rate(monitor, ROLE_BOTS, COUNT_MOVES_COMPLETE), "per s",
              "%s per s sent", readable(total_rate(monitor, ROLE_BOTS, COUNT_MOVES_SENT)).text);
    page_tile(page, "Deliveries", deliveries, "per s", "%s%% across servers",
              readable(100 * total_rate(monitor, ROLE_SERVER, COUNT_CROSS_DELIVERIES) / deliveries).text);
    page_tile(page, "Inter-server records", total_rate(monitor, ROLE_SERVER, COUNT_MESH_RECORDS), "per s",
              "%s per s", readable_bytes(total_rate(monitor, ROLE_SERVER, COUNT_MESH_BYTES)).text);
    const bool has_main = monitor->pairs->len && pair_at(monitor, 0)->latest.role == ROLE_MAIN;
    page_tile(page, "Migrations",
              has_main ? (double)pair_at(monitor, 0)->latest.total[COUNT_MIGRATIONS] : NAN, "so far",
              "%s per s", readable(total_rate(monitor, ROLE_MAIN, COUNT_MIGRATIONS)).text);
}

static void add_servers(struct page *page, const struct monitor *monitor)
{
    page_section(page, "Servers");
    json_t *table = page_table(page, "");
    table_column(table, "Server", NULL);
    for (const struct column *column = COLUMNS; column < COLUMNS + G_N_ELEMENTS(COLUMNS); column++)
        if (!monitor->simulated || column->measure != ACTIVITY_CPU)
            table_column(table, column->title, column->unit);
    for (guint i = 0; i < monitor->pairs->len; i++) {
        const struct sample_pair *pair = pair_at(monitor, i);
        if (pair->latest.role != ROLE_SERVER)
            continue;
        const struct stretch stretch = pair_stretch(pair, monitor->simulated);
        const bool gone = !monitor_is_running(monitor, pair);
        const bool silent = monitor->time > pair->latest.time + 3 * SECOND;
        json_t *row = table_row(table, false);
        cell_colour(row_text(row, "%s%s", pair->name,
                             gone     ? " (gone)"
                             : silent ? " (silent)"
                                      : ""),
                    palette_colour(stretch.server));
        for (const struct column *column = COLUMNS; column < COLUMNS + G_N_ELEMENTS(COLUMNS); column++)
            if (!monitor->simulated || column->measure != ACTIVITY_CPU)
                row_number(row, gone || silent ? NAN : column->scale * stretch.values[column->measure]);
    }
}

static void add_controls(struct page *page, const struct monitor *monitor)
{
    json_t *servers = json_array(), *strategies = json_array(), *controls = page_block(page, "controls", "");
    for (unsigned id = 0; id < SERVER_LIMIT; id++)
        if (monitor->servers[id] == SERVER_UP)
            json_array_append_new(servers, json_sprintf("s%u", id));
    for (size_t i = 0; allocator_plain_name(i); i++)
        json_array_append_new(strategies, json_string(allocator_plain_name(i)));
    json_object_update_new(
        controls, json_pack("{so sb so so}", "first", page_text("%s", monitor->scenario->alloc), "enabled",
                            is_running(monitor), "servers", servers, "strategies", strategies));
    block_caption(controls, "Click the arena to herd the avatars there. %s",
                  monitor->answer ? monitor->answer : "");
}

static void add_history(struct page *page, const struct monitor *monitor)
{
    const double from = fmax(0, floor(nanos_to_seconds(monitor->time)) - HISTORY_SECONDS);
    const double end = nanos_to_seconds(scenario_window(monitor->scenario).end);
    const double width =
        fmin(HISTORY_SECONDS, 30 * (1 + floor(nanos_to_seconds(nanos_max(monitor->time, 0)) / 30)));
    struct timeline *timeline = timeline_new(from, fmin(from + width, end), 1);
    for (guint i = 0; i < monitor->stretches->len; i++)
        timeline_add(timeline, &g_array_index(monitor->stretches, struct stretch, i));
    timeline_draw(timeline, monitor->scenario, page);
    timeline_free(timeline);
}

static void add_heading(struct page *page, const struct monitor *monitor)
{
    struct scenario present = *monitor->scenario;
    for (struct timed_action *action = present.actions; action < present.actions + present.action_count;
         action++)
        if (action->action == ACTION_ALLOC && action->time <= monitor->time) {
            present.alloc = action->strategy;
            present.partition = NULL;
        }
    uint32_t servers = 0;
    for (unsigned id = 0; id < SERVER_LIMIT; id++)
        servers += monitor->servers[id] == SERVER_UP;
    present.servers = monitor->time > 0 ? servers : present.servers;
    run_heading(page, monitor->simulated ? "Simulated run, under way" : "Live run, under way", &present);
}

void monitor_page(struct monitor *monitor, struct page *page)
{
    page_open(page);
    json_object_set_new(page->document, "live", json_true());
    add_heading(page, monitor);
    add_overview(page, monitor);
    add_servers(page, monitor);
    page_section(page, "Arena");
    add_controls(page, monitor);
    json_auto_t *replay = scene_replay(
        monitor->scene, json_pack("[o]", scene_frame(monitor->scene, nanos_max(monitor->time, 0))));
    json_object_set_new(page_replay(page, replay), "live", json_true());
    add_history(page, monitor);
}
