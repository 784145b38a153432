#include <glib.h>
#include <math.h>
#include <string.h>

#include "bench/run/costs/machine_file.h"
#include "bench/run/results/results.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/sheet.h"
#include "common/base/memory.h"

static const char *text(const json_t *object, const char *path)
{
    return field_string(object, path, "-");
}

struct cell {
    char text[40];
};

enum {
    AS_NEEDED = -1, /* decimals: about three digits, so that a short time never reads as 0 */
};

static struct cell format(double value, int decimals)
{
    struct cell cell = {"-"};
    if (decimals == AS_NEEDED)
        decimals = value == 0 || value >= 100 ? 0 : value >= 10 ? 1 : value >= 1 ? 2 : value >= 0.001 ? 3 : 6;
    if (!isnan(value))
        snprintf(cell.text, sizeof cell.text, "%.*f", decimals, value);
    return cell;
}

#define COUNT(path) format(field_number(summary, path), 0).text
#define FIGURE(path) format(field_number(summary, path), AS_NEEDED).text

static const struct column {
    const char *title, *path;
    int decimals;
    enum overall overall;
} COLUMNS[] = {
    {"Avatars", "avatars", 0, OVERALL_SUM},
    {"  CPU %", "cpu_percent", 2, OVERALL_MEAN},
    {"  peak", "cpu_peak_percent", 1, OVERALL_MOST},
    {"Busy %", "busy_percent", 1, OVERALL_MEAN},
    {" ASR ms", "asr_ms.mean", AS_NEEDED, OVERALL_OWN},
    {"    p50", "asr_ms.p50", AS_NEEDED, OVERALL_OWN},
    {"    p99", "asr_ms.p99", AS_NEEDED, OVERALL_OWN},
    {"Last ACK p99", "last_ack_ms.p99", AS_NEEDED, OVERALL_OWN},
    {"Response ms", "response_ms.mean", AS_NEEDED, OVERALL_OWN},
    {"    p50", "response_ms.p50", AS_NEEDED, OVERALL_OWN},
    {"    p99", "response_ms.p99", AS_NEEDED, OVERALL_OWN},
    {"Period ms", "snapshots.period_ms", AS_NEEDED, OVERALL_OWN},
    {"Deliveries/s", "deliveries_per_s", 0, OVERALL_SUM},
    {"Hold ms", "hold_ms", AS_NEEDED, OVERALL_MEAN},
};

double results_overall(const json_t *summary, const char *path, enum overall overall)
{
    if (overall == OVERALL_OWN)
        return field_number(summary, path);
    const json_t *servers = field_at(summary, "servers");
    double sum = 0, most = NAN, weights = 0;
    for_each_item (server, servers) {
        const double value = field_number(server, path);
        if (isnan(value))
            continue;
        /* In a mean, or a sum of rates, a server counts for the share of the window that it was there. */
        const double share =
            fmax(field_number(server, "seconds") / field_number(summary, "window.seconds"), 0);
        const double weight = overall == OVERALL_MEAN || g_str_has_suffix(path, "_per_s") ? share : 1;
        sum += weight * value;
        weights += weight;
        most = fmax(most, value);
    }
    if (overall == OVERALL_MOST || weights == 0)
        return most;
    return overall == OVERALL_SUM ? sum : sum / weights;
}

static void print_servers(const json_t *summary, FILE *out)
{
    const json_t *servers = field_at(summary, "servers");
    g_autoptr(sheet) cells = sheet_new(1);
    cells->gap = 1;
    sheet_cell(cells, "Server");
    for (size_t column = 0; column < COUNT_OF(COLUMNS); column++)
        if (results_have_figure(summary, COLUMNS[column].path))
            sheet_cell(cells, "%s", COLUMNS[column].title);
    for (size_t row = 0; row <= json_array_size(servers); row++) {
        const json_t *server = json_array_get(servers, row);
        sheet_row(cells);
        sheet_cell(cells, "%s", server ? text(server, "id") : "All");
        for (const struct column *column = COLUMNS; column < COLUMNS + COUNT_OF(COLUMNS); column++) {
            const double value = server ? field_number(server, column->path)
                                        : results_overall(summary, column->path, column->overall);
            if (results_have_figure(summary, column->path))
                sheet_cell(cells, "%s", format(value, column->decimals).text);
        }
    }
    sheet_print(cells, out);
    fputc('\n', out);
}

static void print_classes(const json_t *classes, FILE *out)
{
    static const struct column BY_CLASS[] = {
        {"Avatars", "avatars", 0},
        {"    Moves", "moves.planned", 0},
        {" ASR ms", "asr_ms.mean", AS_NEEDED},
        {"    p99", "asr_ms.p99", AS_NEEDED},
        {"Last ACK p99", "last_ack_ms.p99", AS_NEEDED},
        {"Unanswered", "asr_ms.unanswered", 0},
        {"Response ms", "response_ms.mean", AS_NEEDED},
        {"    p99", "response_ms.p99", AS_NEEDED},
        {"Unanswered", "response_ms.unanswered", 0},
        {"   Received", "deliveries", 0},
        {"View error", "view.position_error.mean", AS_NEEDED},
        {"Known", "view.known_share", 4},
        {" Down B/s", "per_client.down_bytes_per_s.mean", 0},
    };
    int width = (int)strlen("Server");
    for (size_t row = 0; row < json_array_size(classes); row++)
        width = MAX(width, (int)strlen(text(json_array_get(classes, row), "name")));
    fprintf(out, "%-*s", width, "Class");
    for (size_t column = 0; column < COUNT_OF(BY_CLASS); column++)
        if (field_in_any(classes, BY_CLASS[column].path))
            fprintf(out, " %s", BY_CLASS[column].title);
    for_each_item (class, classes) {
        fprintf(out, "\n%-*s", width, text(class, "name"));
        for (const struct column *column = BY_CLASS; column < BY_CLASS + COUNT_OF(BY_CLASS); column++)
            if (field_in_any(classes, column->path))
                fprintf(out, " %*s", (int)strlen(column->title),
                        format(field_number(class, column->path), column->decimals).text);
    }
    fputs("\n\n", out);
}

char *results_over_capacity(const json_t *summary)
{
    const double count = field_number(summary, "load.servers_over_capacity");
    if (!(count > 0))
        return NULL;
    const json_t *servers = field_at(summary, "servers"), *fullest = NULL;
    if (json_is_string(field_at(summary, "scenario.capacity")))
        return g_strdup_printf("%.0f of %zu servers went over their capacities of %s", count,
                               json_array_size(servers), text(summary, "scenario.capacity"));
    for (size_t i = 0; i < json_array_size(servers); i++)
        if (field_number(json_array_get(servers, i), "peak_avatars") >
            fmax(field_number(fullest, "peak_avatars"), 0))
            fullest = json_array_get(servers, i);
    return g_strdup_printf("%.0f of %zu servers went over the capacity of %s; %s had %.0f avatars", count,
                           json_array_size(servers), COUNT("scenario.capacity"), text(fullest, "id"),
                           field_number(fullest, "peak_avatars"));
}

static void print_load(const json_t *summary, FILE *out)
{
    g_autofree char *over = results_over_capacity(summary);
    fprintf(out, "Load           imbalance %s (busiest: %s); %s\n", FIGURE("load.imbalance"),
            text(summary, "load.busiest"), over ? over : "no server went over capacity");
}

static void print_timing(const json_t *timing, const char *label, FILE *out)
{
    const json_t *summary = timing;
    fprintf(out, "%-14s mean %s, p50 %s, p99 %s, max %s", label, FIGURE("mean"), FIGURE("p50"), FIGURE("p99"),
            FIGURE("max"));
    if (field_number(timing, "unanswered") > 0)
        fprintf(out, "; %s moves got no ACK", COUNT("unanswered"));
    if (field_number(timing, "never") > 0)
        fprintf(out, "; %s never completed", COUNT("never"));
    fputc('\n', out);
}

/* Each leg's losses by cause, where it has any. */
static void print_account(const json_t *account, FILE *out)
{
    const char *name, *cause;
    json_t *summary, *count;
    json_object_foreach ((json_t *)account, name, summary) {
        size_t shown = 0;
        json_object_foreach (summary, cause, count) {
            if (!json_integer_value(count) || !strcmp(cause, "offered") || !strcmp(cause, "arrived"))
                continue;
            if (!shown++)
                fprintf(out, "Lost           of %s %s", COUNT("offered"), name);
            fprintf(out, "%s %s %s", shown > 1 ? "," : ":", COUNT(cause), cause);
        }
        if (shown)
            fputc('\n', out);
    }
}

static void print_per_client(const json_t *summary, FILE *out)
{
    if (field_number(summary, "per_client.down_bytes_per_s.mean") >= 0)
        fprintf(out,
                "Per client     down %s B/s (p99 %s, max %s) in %s packets/s; up %s B/s in %s packets/s\n",
                COUNT("per_client.down_bytes_per_s.mean"), COUNT("per_client.down_bytes_per_s.p99"),
                COUNT("per_client.down_bytes_per_s.max"), FIGURE("per_client.down_packets_per_s.mean"),
                COUNT("per_client.up_bytes_per_s.mean"), FIGURE("per_client.up_packets_per_s.mean"));
    if (json_is_string(field_at(summary, "verdict.full_link")))
        fprintf(out,
                "Full link      --%s is the limit: clients' links dropped %s packets, servers' cards %s\n",
                text(summary, "verdict.full_link"), COUNT("drops.full_link"), COUNT("drops.full_card"));
}

static void print_traffic(const json_t *summary, FILE *out)
{
    const bool has_snapshots = results_have_snapshots(summary);
    fprintf(out, "Moves          %s planned, %s sent, %s complete", COUNT("moves.planned"),
            COUNT("moves.sent"), COUNT("moves.complete"));
    if (has_snapshots)
        fprintf(out, "\nSnapshots      %s sent, %s skipped; %s neighbours each; %s updates of %s bytes\n",
                COUNT("snapshots.sent"), COUNT("snapshots.skipped"), FIGURE("snapshots.mean_neighbours"),
                COUNT("snapshots.updates"), FIGURE("snapshots.bytes_per_update"));
    else
        fprintf(out, "; %s deliveries, %s ACKs\n", COUNT("deliveries"), COUNT("acks"));
    print_account(field_at(summary, "account"), out);
    if (has_snapshots) {
        print_timing(field_at(summary, "response_ms"), "Response ms", out);
    } else {
        print_timing(field_at(summary, "asr_ms"), "ASR ms", out);
        print_timing(field_at(summary, "last_ack_ms"), "Last ACK ms", out);
    }
    if (field_number(summary, "join_ms.samples") > 0)
        print_timing(field_at(summary, "join_ms"), "Join ms", out);
    fprintf(out, "Sync           %s updates and %s requests a period (whole periods: %s)\n",
            FIGURE("sync.updates_per_period"), FIGURE("sync.requests_per_period"), COUNT("sync.periods"));
    if (field_number(summary, "sync.replica_age_ms.samples") > 0)
        print_timing(field_at(summary, "sync.replica_age_ms"), "Replica age ms", out);
    fprintf(out, "Inter-server   %s records in %s bytes", COUNT("interserver.records"),
            COUNT("interserver.bytes"));
    if (!has_snapshots)
        fprintf(out, ", and %s bytes of ACKs", COUNT("interserver.ack_bytes"));
    fputc('\n', out);
}

static void print_view(const json_t *summary, FILE *out)
{
    if (!json_is_object(field_at(summary, "view")))
        return;
    fprintf(out,
            "View           error mean %s, p99 %s, weighted %s; %s%% known, %s%% ghosts (%s observers)\n",
            FIGURE("view.position_error.mean"), FIGURE("view.position_error.p99"),
            FIGURE("view.weighted_error"), format(100 * field_number(summary, "view.known_share"), 2).text,
            format(100 * field_number(summary, "view.ghost_share"), 2).text, COUNT("view.observers"));
    fprintf(out, "               discovery mean %s ms, p99 %s, %s never seen; delay mean %s ms, p99 %s\n",
            FIGURE("view.discovery_ms.mean"), FIGURE("view.discovery_ms.p99"),
            COUNT("view.discovery_ms.never"), FIGURE("view.delay_ms.mean"), FIGURE("view.delay_ms.p99"));
}

static void print_checks(const json_t *summary, FILE *out)
{
    if (json_is_object(field_at(summary, "awareness")))
        fprintf(out,
                "Awareness      %s missed of %s expected; %s spurious, %s doubled, %s racing (%s moves "
                "scored, %.3g%%)\n",
                COUNT("awareness.missed"), COUNT("awareness.expected"), COUNT("awareness.spurious"),
                COUNT("awareness.doubled"), COUNT("awareness.racing"), COUNT("awareness.scored_moves"),
                100 * field_number(summary, "awareness.scored_share"));
    else if (!results_have_snapshots(summary))
        fputs("Awareness      -\n", out);
    if (json_is_object(field_at(summary, "prediction")))
        fprintf(out,
                "Predicted      %s deliveries (measured %s), %s across servers (%s), from logs at %g s\n",
                COUNT("prediction.deliveries.predicted"), COUNT("prediction.deliveries.measured"),
                COUNT("prediction.interserver_deliveries.predicted"),
                COUNT("prediction.interserver_deliveries.measured"),
                field_number(summary, "prediction.log_resolution_s"));
}

static void print_fault(const json_t *summary, FILE *out)
{
    fprintf(out, "Fault          %s %s at %.1f s with %s avatars: noticed after %s ms, ",
            text(summary, "server"), field_is_true(summary, "planned") ? "was killed" : "failed",
            field_number(summary, "time_s"), COUNT("avatars"), FIGURE("detection_ms"));
    if (isnan(field_number(summary, "recovery_ms")))
        fputs("never all served again\n", out);
    else
        fprintf(out, "all served again after %s ms\n", FIGURE("recovery_ms"));
}

static void print_drops(const json_t *summary, FILE *out)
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
    size_t shown = 0;
    for (size_t i = 0; i < COUNT_OF(DROPS); i++)
        if (field_number(summary, DROPS[i][0]) > 0)
            fprintf(out, "%s%s %s", shown++ ? ", " : "Dropped        ", COUNT(DROPS[i][0]), DROPS[i][1]);
    if (shown)
        fputc('\n', out);
}

static void print_events(const json_t *summary, FILE *out)
{
    if (field_number(summary, "migrations") > 0)
        fprintf(out,
                "Handoffs       %s migrations, taking p50 %s and p99 %s ms; %s aborted, %s of the moves sent "
                "in mid-handoff lost\n",
                COUNT("migrations"), FIGURE("handoff.time_ms.p50"), FIGURE("handoff.time_ms.p99"),
                COUNT("handoff.aborted"), COUNT("handoff.moves_lost"));
    if (field_number(summary, "decision_ms.samples") > 0)
        fprintf(out, "Strategy       %s decisions, taking p50 %s and at most %s ms\n",
                COUNT("decision_ms.samples"), FIGURE("decision_ms.p50"), FIGURE("decision_ms.max"));
    for (size_t i = 0; i < json_array_size(field_at(summary, "faults")); i++)
        print_fault(json_array_get(field_at(summary, "faults"), i), out);
    print_drops(summary, out);
    if (field_at(summary, "dis"))
        fprintf(out, "DIS            %s entities; %s PDUs in, %s out, %s skipped\n", COUNT("dis.entities"),
                COUNT("dis.pdus_in"), COUNT("dis.pdus_out"), COUNT("dis.skipped"));
    if (field_number(summary, "scenario.bots_per_socket") > 1)
        fprintf(out,
                "Sockets        up to %s avatars share each, so bytes to clients and CPU are below those of "
                "players with their own\n",
                COUNT("scenario.bots_per_socket"));
    g_autofree char *predicted = machine_mark_text(field_at(summary, "machine"));
    if (predicted)
        fprintf(out, "Machine        %s\n", predicted);
    else if (field_is_true(summary, "simulated"))
        fputs("Simulated      latencies come from delays, holds and --work alone; no other computing takes "
              "time\n",
              out);
    else
        fprintf(out, "Bots           %s%% CPU, p99 send lateness %s ms; clocks agree within %s ms\n",
                FIGURE("bots.cpu_percent"), FIGURE("bots.lateness_ms.p99"), FIGURE("clock_error_ms"));
}

static void print_remarks(const json_t *list, const char *label, FILE *out)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        fprintf(out, "%s%s: %s\n", i ? "" : "\n", label, json_string_value(json_array_get(list, i)));
}

void results_print(const json_t *summary, FILE *out)
{
    fprintf(out, "%s avatars on %s servers, sync %s, alloc %s, %s: %g s %s%s\n\n", COUNT("scenario.avatars"),
            COUNT("scenario.servers"), text(summary, "scenario.sync"), text(summary, "scenario.alloc"),
            text(summary, "scenario.transport"), round(field_number(summary, "window.seconds") * 1000) / 1000,
            field_at(summary, "machine")          ? "simulated, with CPU predicted"
            : field_is_true(summary, "simulated") ? "simulated"
                                                  : "measured",
            field_is_true(summary, "interrupted") ? ", then interrupted" : "");
    print_servers(summary, out);
    if (json_array_size(field_at(summary, "classes")))
        print_classes(field_at(summary, "classes"), out);
    if (field_number(summary, "load.servers_over_capacity") >= 0)
        print_load(summary, out);
    print_traffic(summary, out);
    print_view(summary, out);
    print_per_client(summary, out);
    print_checks(summary, out);
    print_events(summary, out);
    print_remarks(field_at(summary, "notes"), "Note", out);
    print_remarks(field_at(summary, "problems"), "INVALID", out);
}
