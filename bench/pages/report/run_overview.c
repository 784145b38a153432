#include "bench/pages/report/run.h"
#include "bench/run/costs/machine_file.h"
#include "bench/run/results/results.h"
#include "bench/run/verdict/verdict.h"
#include "common/text/units.h"

static const struct column {
    const char *title, *unit, *path;
    enum overall overall;
    double scale;
    bool needs_processes;
} COLUMNS[] = {
    {"Avatars", "at end", "avatars", OVERALL_SUM, 1},
    {"CPU", "%", "cpu_percent", OVERALL_MEAN, 1, true},
    {"CPU peak", "%", "cpu_peak_percent", OVERALL_MOST, 1, true},
    {"Memory", "MB", "rss_bytes", OVERALL_SUM, 1e-6, true},
    {"ASR mean", "ms", "asr_ms.mean", OVERALL_OWN, 1},
    {"ASR p99", "ms", "asr_ms.p99", OVERALL_OWN, 1},
    {"Last ACK p99", "ms", "last_ack_ms.p99", OVERALL_OWN, 1},
    {"Response mean", "ms", "response_ms.mean", OVERALL_OWN, 1},
    {"Response p99", "ms", "response_ms.p99", OVERALL_OWN, 1},
    {"Snapshot period", "ms", "snapshots.period_ms", OVERALL_OWN, 1},
    {"Deliveries", "per s", "deliveries_per_s", OVERALL_SUM, 1},
    {"To clients", "kB per s", "client_bytes_per_s", OVERALL_SUM, 1e-3},
    {"To servers", "kB per s", "interserver_bytes_per_s", OVERALL_SUM, 1e-3},
    {"Hold", "ms", "hold_ms", OVERALL_MEAN, 1},
};

static void tag_file(struct page *page, const char *name, const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    page_tag(page, name, "%s", base);
}

void run_heading(struct page *page, const char *kind, const struct scenario *scenario)
{
    page_title(page, kind, "%s on %s", readable_count(scenario->avatars, "avatar").text,
               readable_count(scenario->servers, "server").text);
    tag_file(page, "sync", scenario->sync);
    tag_file(page, scenario->partition ? "partition" : "alloc",
             scenario->partition ? scenario->partition : scenario->alloc);
    if (scenario->trace) {
        tag_file(page, "trace", scenario->trace);
    } else {
        page_tag(page, "distribution", "%s", scenario->distribution);
        page_tag(page, "movement", "%s", scenario->movement);
    }
    if (scenario->bots_per_socket > 1)
        page_tag(page, "bots-per-socket", "%u", scenario->bots_per_socket);
    page_tag(page, "move-period", "%s", units_time_text(scenario->move_period).text);
    page_tag(page, "duration", "%s", units_time_text(scenario->duration).text);
    page_tag(page, "seed", "%" G_GUINT64_FORMAT, scenario->seed);
}

static char *outcome_text(const json_t *summary)
{
    const double planned = field_number(summary, "moves.planned"),
                 missed = field_number(summary, "awareness.missed");
    GString *text = g_string_new(NULL);
    if (planned == field_number(summary, "moves.complete") && planned > 0)
        g_string_printf(text, "All %s moves completed", readable(planned).text);
    else if (planned > 0)
        g_string_printf(text, "%s of %s moves completed", SHOWN(summary, "moves.complete"),
                        readable(planned).text);
    else
        g_string_assign(text, "No move was measured");
    if (field_number(summary, "last_ack_ms.p99") > 0)
        g_string_append_printf(text, ", 99%% of those with neighbours within %s ms",
                               SHOWN(summary, "last_ack_ms.p99"));
    g_string_append_c(text, '.');
    if (missed > 0)
        g_string_append_printf(text, " %s of %s scored deliveries were missed.", readable(missed).text,
                               SHOWN(summary, "awareness.expected"));
    else if (field_number(summary, "awareness.expected") > 0)
        g_string_append(text, " No scored delivery was missed.");
    return g_string_free(text, FALSE);
}

static void add_verdict(struct page *page, const json_t *summary)
{
    g_autofree char *outcome = outcome_text(summary);
    const struct run_verdict verdict = verdict_read(summary);
    const bool lossy = verdict.done_share < 1 || field_number(summary, "awareness.missed") > 0;
    if (!verdict.valid)
        page_verdict(page, TONE_BAD, "Invalid run",
                     "These figures do not measure the servers. The cause: %s.", verdict.limit);
    else
        page_verdict(page, verdict.limit || lossy ? TONE_WARNING : TONE_GOOD,
                     verdict.overloaded  ? "Valid, overloaded"
                     : verdict.full_link ? "Valid, with a full link"
                     : lossy             ? "Valid, with losses"
                                         : "Valid run",
                     "%s", outcome);
    page_remarks(page, TONE_BAD, field_at(summary, "problems"));
    const char *objection = verdict_objection(summary, "asr_ms.mean");
    if (verdict.valid && objection)
        page_remark(page, TONE_WARNING, "Latencies and costs are too low to go by: %s.", objection);
    if (field_number(summary, "drops.shed") > 0)
        page_remark(page, TONE_WARNING, "Servers shed %s moves.", SHOWN(summary, "drops.shed"));
    if (field_number(summary, "snapshots.skipped") > 0)
        page_remark(page, TONE_WARNING,
                    "Servers skipped %s snapshots, which stretched their period to %s ms.",
                    SHOWN(summary, "snapshots.skipped"), SHOWN(summary, "snapshots.period_ms"));
    if (verdict.full_link)
        page_remark(page, TONE_WARNING, "The limit is --%s: its queue was full.", verdict.full_link);
    g_autofree char *over_capacity = results_over_capacity(summary);
    if (over_capacity)
        page_remark(page, TONE_WARNING, "%s.", over_capacity);
    if (field_is_true(summary, "hold.auto_held"))
        page_remark(page, TONE_WARNING,
                    "Saturated servers held records for up to %s ms, which caps their CPU%%.",
                    SHOWN(summary, "hold.longest_ms"));
    if (field_is_true(summary, "interrupted"))
        page_remark(page, TONE_WARNING, "It was stopped early, after %s s of measuring.",
                    SHOWN(summary, "window.seconds"));
    if (field_number(summary, "asr_ms.max") == 0)
        page_remark(page, TONE_PLAIN,
                    "Latencies are 0, since the simulated network has no delay unless --delay gives it one.");
    g_autofree char *predicted = machine_mark_text(field_at(summary, "machine"));
    if (predicted)
        page_remark(page, json_array_size(field_at(summary, "machine.outside")) ? TONE_WARNING : TONE_PLAIN,
                    "%s", predicted);
    page_remarks(page, TONE_PLAIN, field_at(summary, "notes"));
}

static void add_tiles(struct page *page, const json_t *summary)
{
    const double seconds = field_number(summary, "window.seconds");
    const bool has_snapshots = results_have_snapshots(summary);
    if (has_snapshots) {
        page_tile(page, "Response, mean", field_number(summary, "response_ms.mean"), "ms", "p99 %s ms",
                  SHOWN(summary, "response_ms.p99"));
    } else {
        page_tile(page, "ASR, mean", field_number(summary, "asr_ms.mean"), "ms", "p99 %s ms",
                  SHOWN(summary, "asr_ms.p99"));
        page_tile(page, "Last ACK, p99", field_number(summary, "last_ack_ms.p99"), "ms", "%s never completed",
                  SHOWN(summary, "last_ack_ms.never"));
    }
    if (json_is_object(field_at(summary, "view"))) {
        page_tile(page, "Position error, mean", field_number(summary, "view.position_error.mean"),
                  "world units", "p99 %s", SHOWN(summary, "view.position_error.p99"));
        page_tile(page, "Neighbours known", 100 * field_number(summary, "view.known_share"), "%",
                  "found in %s ms on average", SHOWN(summary, "view.discovery_ms.mean"));
    }
    if (!field_is_true(summary, "simulated") || field_at(summary, "machine"))
        page_tile(page, field_at(summary, "machine") ? "Busiest server, predicted" : "Busiest server",
                  results_overall(summary, "cpu_percent", OVERALL_MOST), "% CPU", "mean %s%%",
                  readable(results_overall(summary, "cpu_percent", OVERALL_MEAN)).text);
    if (field_at(summary, "load"))
        page_tile(page, "Load imbalance", field_number(summary, "load.imbalance"), "times the mean",
                  "%s is busiest; %s over capacity", field_string(summary, "load.busiest", "none"),
                  SHOWN(summary, "load.servers_over_capacity"));
    if (has_snapshots)
        page_tile(page, "Updates", field_number(summary, "snapshots.updates") / seconds, "per s",
                  "%s bytes each", SHOWN(summary, "snapshots.bytes_per_update"));
    else
        page_tile(page, "Deliveries", field_number(summary, "deliveries") / seconds, "per s",
                  "%s across servers",
                  readable(field_number(summary, "interserver.deliveries") / seconds).text);
    if (field_number(summary, "per_client.down_bytes_per_s.mean") >= 0)
        page_tile(page, "To each player", field_number(summary, "per_client.down_bytes_per_s.mean") / 1000,
                  "kB per s", "p99 %s; %s back",
                  readable_bytes(field_number(summary, "per_client.down_bytes_per_s.p99")).text,
                  readable_bytes(field_number(summary, "per_client.up_bytes_per_s.mean")).text);
    page_tile(page, "Inter-server records", field_number(summary, "interserver.records") / seconds, "per s",
              "%s per s", readable_bytes(field_number(summary, "interserver.bytes") / seconds).text);
    if (!has_snapshots)
        page_tile(page, "Missed deliveries", 100 * field_number(summary, "awareness.missed_share"), "%",
                  "%s of %s scored", SHOWN(summary, "awareness.missed"),
                  SHOWN(summary, "awareness.expected"));
}

static bool has_column(const json_t *summary, const struct column *column)
{
    return !column->needs_processes || !field_is_true(summary, "simulated") ||
           !isnan(results_overall(summary, column->path, column->overall));
}

static void add_servers(struct page *page, const json_t *summary)
{
    const bool simulated = field_is_true(summary, "simulated");
    const bool many_hosts = json_array_size(field_at(summary, "hosts")) > 1;
    const json_t *servers = field_at(summary, "servers");
    page_section(page, "Servers");
    json_t *table = page_table(page, "");
    table_column(table, "Server", NULL);
    for (const struct column *column = COLUMNS; column < COLUMNS + G_N_ELEMENTS(COLUMNS); column++)
        if (has_column(summary, column) && results_have_figure(summary, column->path))
            table_column(table, column->title, column->unit);
    for (size_t i = 0; i <= json_array_size(servers); i++) {
        const json_t *server = json_array_get(servers, i);
        const char *id = field_string(server, "id", "All"),
                   *host = many_hosts ? field_string(server, "host", "") : "";
        json_t *row = table_row(table, !server),
               *name = row_text(row, "%s%s%s", id, *host ? " on " : "", host);
        if (server)
            cell_colour(name, palette_colour(g_ascii_strtoull(id + (*id == 's'), NULL, 10)));
        for (const struct column *column = COLUMNS; column < COLUMNS + G_N_ELEMENTS(COLUMNS); column++)
            if (has_column(summary, column) && results_have_figure(summary, column->path))
                row_number(row, column->scale *
                                    (server ? field_number(server, column->path)
                                            : results_overall(summary, column->path, column->overall)));
    }
    block_caption(table, "Measured from %g s to %g s. %s A dash is a figure that was not measured.",
                  field_number(summary, "window.start_s"), field_number(summary, "window.end_s"),
                  field_at(summary, "machine") ? "CPU is predicted, and 100% is one core."
                  : simulated
                      ? "A simulation has no CPU figures, and its times are those of the virtual network."
                      : "100% CPU is one core; in the last row, CPU and hold are means over servers.");
}

void run_overview(struct page *page, const json_t *summary)
{
    add_verdict(page, summary);
    add_tiles(page, summary);
    add_servers(page, summary);
}
