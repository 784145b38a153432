/* The figures that are neither headlines nor in a table. A line with nothing to tell is left out. */
#include <glib.h>
#include <math.h>

#include "bench/run/results/overview.h"
#include "bench/run/results/results.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/readable.h"
#include "common/text/format.h"

static G_GNUC_PRINTF(3, 4) void add_line(json_t *lines, const char *name, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    json_array_append_new(lines, json_pack("[ss]", name, text));
}

/* `never` says what its count of that name means. */
static void add_timing(json_t *lines, const char *name, const json_t *timing, const char *never)
{
    static const char *const FIGURES[] = {"mean", "p50", "p99", "max"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(FIGURES); i++)
        if (!isnan(field_number(timing, FIGURES[i])))
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", FIGURES[i],
                                   SHOWN(timing, FIGURES[i]));
    if (text->len)
        g_string_append(text, " ms");
    if (field_number(timing, "unanswered") > 0)
        g_string_append_printf(text, "%s%s got no answer", text->len ? "; " : "",
                               readable_count(field_number(timing, "unanswered"), "move").text);
    if (field_number(timing, "never") > 0)
        g_string_append_printf(text, "%s%s %s", text->len ? "; " : "", SHOWN(timing, "never"), never);
    if (text->len)
        add_line(lines, name, "%s", text->str);
}

/* Each leg's losses by cause. */
static void add_account(json_t *lines, json_t *account)
{
    const char *name, *cause;
    json_t *leg, *count;
    json_object_foreach (account, name, leg) {
        g_autoptr(GString) causes = g_string_new(NULL);
        json_object_foreach (leg, cause, count)
            if (json_integer_value(count) && strcmp(cause, "offered") != 0 && strcmp(cause, "arrived") != 0)
                g_string_append_printf(causes, "%s%s %s", causes->len ? ", " : "", SHOWN(leg, cause), cause);
        if (causes->len)
            add_line(lines, "Lost", "of %s %s: %s", SHOWN(leg, "offered"), name,
                     g_strdelimit(causes->str, "_", ' '));
    }
}

static void add_drops(json_t *lines, const json_t *summary)
{
    static const char *const DROPS[][2] = {
        {"drops.shed", "moves shed"},
        {"drops.expired", "moves expired"},
        {"drops.server_kernel", "at the servers' sockets"},
        {"drops.bots_kernel", "at the bots' sockets"},
        {"drops.unsent", "unsent at a full link"},
        {"drops.send_queue", "from send queues"},
        {"drops.emulated", "by emulated links"},
        {"drops.bad_packets", "bad packets"},
        {"dropped_log_events", "log events"},
    };
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(DROPS); i++)
        if (field_number(summary, DROPS[i][0]) > 0)
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", SHOWN(summary, DROPS[i][0]),
                                   DROPS[i][1]);
    if (text->len)
        add_line(lines, "Dropped", "%s", text->str);
    if (json_is_string(field_at(summary, "verdict.full_link")))
        add_line(lines, "Full link", "clients' links dropped %s packets, and servers' cards %s",
                 SHOWN(summary, "drops.full_link"), SHOWN(summary, "drops.full_card"));
}

static void add_moves(json_t *lines, const json_t *summary)
{
    const json_t *snapshots = field_at(summary, "snapshots"), *awareness = field_at(summary, "awareness");
    add_line(lines, "Moves", "%s planned, %s sent, %s complete", SHOWN(summary, "moves.planned"),
             SHOWN(summary, "moves.sent"), SHOWN(summary, "moves.complete"));
    if (field_number(snapshots, "sent") > 0)
        add_line(lines, "Snapshots", "%s, with %s neighbours each; %s updates of %s bytes",
                 SHOWN(snapshots, "sent"), SHOWN(snapshots, "mean_neighbours"), SHOWN(snapshots, "updates"),
                 SHOWN(snapshots, "bytes_per_update"));
    if (field_number(summary, "acks") >= 0)
        add_line(lines, "Deliveries", "%s, and %s ACKs", SHOWN(summary, "deliveries"),
                 SHOWN(summary, "acks"));
    if (field_number(awareness, "scored_moves") > 0)
        add_line(lines, "Awareness",
                 "%s missed of %s expected; %s spurious, %s doubled (%s%% of moves checked)",
                 SHOWN(awareness, "missed"), SHOWN(awareness, "expected"), SHOWN(awareness, "spurious"),
                 SHOWN(awareness, "doubled"), readable(100 * field_number(awareness, "scored_share")).text);
    add_account(lines, field_at(summary, "account"));
    add_drops(lines, summary);
}

static void add_players(json_t *lines, const json_t *summary)
{
    const json_t *view = field_at(summary, "view"), *traffic = field_at(summary, "per_client");
    add_timing(lines, "ASR", field_at(summary, "asr_ms"), NULL);
    add_timing(lines, "Last ACK", field_at(summary, "last_ack_ms"), "never completed");
    add_timing(lines, "Response", field_at(summary, "response_ms"), NULL);
    add_timing(lines, "Join", field_at(summary, "join_ms"), "never joined");
    add_timing(lines, "Discovery", field_at(view, "discovery_ms"), "never seen");
    add_timing(lines, "Update delay", field_at(view, "delay_ms"), NULL);
    if (field_number(view, "weighted_error") >= 0)
        add_line(lines, "View", "weighted error %s mrad, %s%% ghosts; from %s",
                 readable(1000 * field_number(view, "weighted_error")).text,
                 readable(100 * field_number(view, "ghost_share")).text,
                 readable_count(field_number(view, "observers"), "observer").text);
    if (field_number(traffic, "down_packets_per_s.mean") >= 0)
        add_line(lines, "Per client", "down %s/s in %s packets; up %s/s in %s packets",
                 readable_bytes(field_number(traffic, "down_bytes_per_s.mean")).text,
                 SHOWN(traffic, "down_packets_per_s.mean"),
                 readable_bytes(field_number(traffic, "up_bytes_per_s.mean")).text,
                 SHOWN(traffic, "up_packets_per_s.mean"));
    else if (field_number(traffic, "down_bytes_per_s.mean") >= 0)
        add_line(lines, "Per client", "down %s/s; up %s/s",
                 readable_bytes(field_number(traffic, "down_bytes_per_s.mean")).text,
                 readable_bytes(field_number(traffic, "up_bytes_per_s.mean")).text);
}

static void add_servers(json_t *lines, const json_t *summary)
{
    const json_t *sync = field_at(summary, "sync"), *prediction = field_at(summary, "prediction");
    if (json_array_size(field_at(summary, "servers")) > 1 && field_number(summary, "load.imbalance") > 0)
        add_line(lines, "Load", "imbalance %s, where 1 is even; %s did the most work",
                 SHOWN(summary, "load.imbalance"), field_string(summary, "load.busiest", ""));
    if (field_number(summary, "load.servers.most") > field_number(summary, "load.servers.least"))
        add_line(lines, "Servers", "from %s to %s at once, and %s on average",
                 SHOWN(summary, "load.servers.least"), SHOWN(summary, "load.servers.most"),
                 SHOWN(summary, "load.servers.mean"));
    if (field_number(summary, "interserver.records") > 0)
        add_line(lines, "Inter-server", "%s records in %s", SHOWN(summary, "interserver.records"),
                 readable_bytes(field_number(summary, "interserver.bytes")).text);
    if (field_number(sync, "updates_per_period") + field_number(sync, "requests_per_period") > 0)
        add_line(lines, "Sync", "%s updates and %s requests a period", SHOWN(sync, "updates_per_period"),
                 SHOWN(sync, "requests_per_period"));
    add_timing(lines, "Replica age", field_at(sync, "replica_age_ms"), NULL);
    if (field_number(summary, "migrations") > 0)
        add_line(lines, "Handoffs", "%s, taking p50 %s and p99 %s ms; %s aborted, %s lost in them",
                 SHOWN(summary, "migrations"), SHOWN(summary, "handoff.time_ms.p50"),
                 SHOWN(summary, "handoff.time_ms.p99"), SHOWN(summary, "handoff.aborted"),
                 readable_count(field_number(summary, "handoff.moves_lost"), "move").text);
    if (field_number(summary, "decision_ms.samples") > 0)
        add_line(lines, "Strategy", "%s, taking p50 %s and at most %s ms",
                 readable_count(field_number(summary, "decision_ms.samples"), "decision").text,
                 SHOWN(summary, "decision_ms.p50"), SHOWN(summary, "decision_ms.max"));
    if (json_is_object(prediction))
        add_line(lines, "Logs predict", "%s deliveries (measured %s), %s across servers (measured %s)",
                 SHOWN(prediction, "deliveries.predicted"), SHOWN(prediction, "deliveries.measured"),
                 SHOWN(prediction, "interserver_deliveries.predicted"),
                 SHOWN(prediction, "interserver_deliveries.measured"));
}

json_t *overview_details(const json_t *summary)
{
    json_t *lines = json_array();
    if (field_at(summary, "engine")) {
        add_players(lines, summary);
        add_timing(lines, "Driver's lateness", field_at(summary, "bots.lateness_ms"), NULL);
        return lines;
    }
    add_moves(lines, summary);
    add_players(lines, summary);
    add_servers(lines, summary);
    if (json_is_object(field_at(summary, "dis")))
        add_line(lines, "DIS", "%s entities; %s PDUs in, %s out, %s skipped", SHOWN(summary, "dis.entities"),
                 SHOWN(summary, "dis.pdus_in"), SHOWN(summary, "dis.pdus_out"),
                 SHOWN(summary, "dis.skipped"));
    if (field_is_true(summary, "simulated") && !field_at(summary, "machine"))
        add_line(lines, "Simulated",
                 "only delays, holds, --work and what logic charges take time; other computing takes none");
    else if (field_number(summary, "bots.cpu_percent") >= 0)
        add_line(lines, "Bots", "%s%% CPU, p99 send lateness %s ms; clocks agree within %s ms",
                 SHOWN(summary, "bots.cpu_percent"), SHOWN(summary, "bots.lateness_ms.p99"),
                 SHOWN(summary, "clock_error_ms"));
    return lines;
}
