/* The verdict and the headline figures. */
#include "bench/run/results/overview.h"

#include <glib.h>
#include <math.h>

#include "bench/run/costs/machine_file.h"
#include "bench/run/results/results.h"
#include "bench/run/verdict/verdict.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/readable.h"
#include "common/text/format.h"

#define X(constant, name, meaning) meaning,
static const char *const PROBLEM_MEANINGS[PROBLEM_KINDS] = {PROBLEM_CAUSES(X)};
#undef X

enum {
    DEATHS_TOLD = 5,
};

static G_GNUC_PRINTF(3, 4) void add_remark(json_t *remarks, const char *tone, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    json_array_append_new(remarks, json_pack("{ss ss}", "tone", tone, "text", text));
}

static void add_each(json_t *remarks, const char *tone, const json_t *texts)
{
    for_each_item (text, texts)
        if (json_is_string(text))
            add_remark(remarks, tone, "%s", json_string_value(text));
}

static char *outcome_text(const json_t *summary)
{
    const double planned = field_number(summary, "moves.planned"),
                 missed = field_number(summary, "awareness.missed");
    GString *text = g_string_new(NULL);
    if (!(planned > 0))
        g_string_assign(text, "No move was measured.");
    else if (field_at(summary, "engine"))
        g_string_printf(text, "The driver kept up with %s.", readable_count(planned, "move").text);
    else if (planned != field_number(summary, "moves.complete"))
        g_string_printf(text, "%s of %s completed.", SHOWN(summary, "moves.complete"),
                        readable_count(planned, "move").text);
    else if (planned == 1)
        g_string_assign(text, "The only move completed.");
    else
        g_string_printf(text, "All %s moves completed.", readable(planned).text);
    if (missed > 0)
        g_string_append_printf(text, " Neighbours missed %s of the %s deliveries that were checked.",
                               readable(missed).text, SHOWN(summary, "awareness.expected"));
    return g_string_free(text, FALSE);
}

static void add_deaths(json_t *remarks, const json_t *faults)
{
    for_each_numbered (index, fault, faults) {
        if (index == DEATHS_TOLD) {
            add_remark(remarks, "warning", "%zu servers died in all.", json_array_size(faults));
            return;
        }
        g_autofree char *recovery =
            isnan(field_number(fault, "recovery_ms"))
                ? g_strdup("some were never served again")
                : g_strdup_printf("all were served again after %s ms", SHOWN(fault, "recovery_ms"));
        add_remark(remarks, "warning", "%s %s at %s s, with %s: %s.", field_string(fault, "server", ""),
                   field_is_true(fault, "planned") ? "was killed" : "died", SHOWN(fault, "time_s"),
                   readable_count(field_number(fault, "avatars"), "avatar").text,
                   field_number(fault, "avatars") > 0 ? recovery : "nobody had to move");
    }
}

static void add_over_capacity(json_t *remarks, const json_t *summary)
{
    const double count = field_number(summary, "load.servers_over_capacity");
    const json_t *servers = field_at(summary, "servers"), *fullest = NULL;
    /* Where autoscale can go by busy time, a head count is no limit. */
    const bool goes_by_time = field_is_true(summary, "scenario.autoscale") &&
                              json_is_number(field_at(json_array_get(servers, 0), "busy_percent"));
    if (!(count > 0) || goes_by_time)
        return;
    for_each_item (server, servers)
        if (field_number(server, "peak_avatars") > fmax(field_number(fullest, "peak_avatars"), 0))
            fullest = server;
    add_remark(remarks, "warning", "%.0f of %s went over the capacity of %s; %s had %s.", count,
               readable_count((double)json_array_size(servers), "server").text,
               field_string(summary, "scenario.capacity", SHOWN(summary, "scenario.capacity")),
               field_string(fullest, "id", ""),
               readable_count(field_number(fullest, "peak_avatars"), "avatar").text);
}

static void add_warnings(json_t *remarks, const json_t *summary, const struct run_verdict *verdict)
{
    add_deaths(remarks, field_at(summary, "faults"));
    if (field_number(summary, "drops.shed") > 0)
        add_remark(remarks, "warning", "Servers had no time for %s, and shed them.",
                   readable_count(field_number(summary, "drops.shed"), "move").text);
    if (field_number(summary, "snapshots.skipped") > 0)
        add_remark(remarks, "warning", "Servers skipped %s, which stretched their period to %s ms.",
                   readable_count(field_number(summary, "snapshots.skipped"), "snapshot").text,
                   SHOWN(summary, "snapshots.period_ms"));
    if (verdict->full_link)
        add_remark(remarks, "warning", "The limit is --%s: its queue was full.", verdict->full_link);
    const char *objection = verdict_objection(summary, "asr_ms.mean");
    if (verdict->valid && objection)
        add_remark(remarks, "warning", "Latencies and costs are too low to go by: %s.", objection);
    if (field_number(summary, "view.known_share") < KNOWN_SHARE_LIMIT)
        add_remark(remarks, "warning",
                   "Players knew only %s%% of their neighbours, and position errors leave out the rest.",
                   readable(100 * field_number(summary, "view.known_share")).text);
    add_over_capacity(remarks, summary);
    if (field_is_true(summary, "interrupted"))
        add_remark(remarks, "warning", "It was stopped early, after %s s of measuring.",
                   SHOWN(summary, "window.seconds"));
}

static void add_notes(json_t *remarks, const json_t *summary)
{
    g_autofree char *predicted = machine_mark_text(field_at(summary, "machine"));
    if (predicted)
        add_remark(remarks, json_array_size(field_at(summary, "machine.outside")) ? "warning" : "plain", "%s",
                   predicted);
    if (field_number(summary, "asr_ms.max") == 0)
        add_remark(remarks, "plain",
                   "Latencies are 0, since the simulated network has no delay unless --delay gives it one.");
    if (field_number(summary, "scenario.bots_per_socket") > 1)
        add_remark(remarks, "plain",
                   "Up to %s avatars share each socket, so bytes to clients and CPU are below those of "
                   "players with their own.",
                   SHOWN(summary, "scenario.bots_per_socket"));
    add_each(remarks, "plain", field_at(summary, "notes"));
}

/* NULL if nothing went wrong. */
static const char *troubled_label(const json_t *summary, const struct run_verdict *verdict)
{
    const size_t deaths = json_array_size(field_at(summary, "faults"));
    if (verdict->overloaded)
        return "Valid, overloaded";
    if (verdict->full_link)
        return "Valid, with a full link";
    if (deaths)
        return deaths == 1 ? "Valid, with a server lost" : "Valid, with servers lost";
    if (field_number(summary, "moves.complete") < field_number(summary, "moves.planned") ||
        field_number(summary, "awareness.missed") > 0)
        return "Valid, with losses";
    return field_number(summary, "view.known_share") < KNOWN_SHARE_LIMIT ? "Valid, with neighbours unseen"
                                                                         : NULL;
}

json_t *overview_verdict(const json_t *summary)
{
    const struct run_verdict verdict = verdict_read(summary);
    json_t *remarks = json_array();
    add_each(remarks, "bad", field_at(summary, "problems"));
    add_warnings(remarks, summary, &verdict);
    add_notes(remarks, summary);
    if (!verdict.valid)
        return json_pack("{ss ss so so}", "tone", "bad", "label", "Invalid run", "text",
                         json_sprintf("Do not use its figures: %s.", PROBLEM_MEANINGS[verdict.cause]),
                         "remarks", remarks);
    const char *trouble = troubled_label(summary, &verdict);
    g_autofree char *outcome = outcome_text(summary);
    return json_pack("{ss ss ss so}", "tone", trouble ? "warning" : "good", "label",
                     trouble ? trouble : "Valid run", "text", outcome, "remarks", remarks);
}

static G_GNUC_PRINTF(5, 6) void add_tile(json_t *tiles, const char *label, const char *value,
                                         const char *unit, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, detail);
    json_array_append_new(
        tiles, json_pack("{ss ss ss ss}", "label", label, "value", value, "unit", unit, "detail", detail));
}

static void add_round_trip(json_t *tiles, const json_t *summary)
{
    const bool has_snapshots = results_have_snapshots(summary);
    const json_t *timing = field_at(summary, has_snapshots ? "response_ms" : "asr_ms");
    const char *label = has_snapshots ? "Response" : "ASR";
    if (isnan(field_number(timing, "mean")))
        add_tile(tiles, label, readable(NAN).text, "", "no move made a round trip");
    else
        add_tile(tiles, label, SHOWN(timing, "mean"), "ms", "mean; p99 %s ms", SHOWN(timing, "p99"));
}

static const json_t *server_with_most(const json_t *summary, const char *path)
{
    const json_t *top = NULL;
    for_each_item (server, field_at(summary, "servers"))
        if (field_number(server, path) > fmax(field_number(top, path), 0))
            top = server;
    return top;
}

/* By its time, which is what runs out; where that was not measured, by its work. */
static void add_busiest(json_t *tiles, const json_t *summary)
{
    static const char LABEL[] = "Busiest server";
    const json_t *by_time = server_with_most(summary, "busy_percent"),
                 *by_cpu = server_with_most(summary, "cpu_percent"),
                 *by_rate = server_with_most(summary, "deliveries_per_s");
    if (by_time)
        add_tile(tiles, LABEL, field_string(by_time, "id", ""), "", "%s %s%% of the time",
                 field_at(summary, "machine") ? "predicted to be busy" : "busy",
                 SHOWN(by_time, "busy_percent"));
    else if (by_cpu)
        add_tile(tiles, LABEL, field_string(by_cpu, "id", ""), "", "%s%% CPU", SHOWN(by_cpu, "cpu_percent"));
    else if (field_number(summary, "load.imbalance") > 0)
        add_tile(tiles, LABEL, field_string(summary, "load.busiest", ""), "", "load imbalance %s",
                 SHOWN(summary, "load.imbalance"));
    else if (by_rate)
        add_tile(tiles, LABEL, field_string(by_rate, "id", ""), "", "%s deliveries a second",
                 SHOWN(by_rate, "deliveries_per_s"));
}

static void add_target(json_t *tiles, const json_t *summary)
{
    const json_t *target = json_array_get(field_at(summary, "servers"), 0);
    if (isnan(field_number(target, "cpu_percent")))
        add_tile(tiles, "Target", readable(NAN).text, "", "not measured");
    else
        add_tile(tiles, "Target", SHOWN(target, "cpu_percent"), "% CPU", "peak %s%%; %s of memory",
                 SHOWN(target, "cpu_peak_percent"), readable_bytes(field_number(target, "rss_bytes")).text);
}

json_t *overview_headlines(const json_t *summary)
{
    const json_t *view = field_at(summary, "view"), *down = field_at(summary, "per_client.down_bytes_per_s");
    const double between = results_overall(summary, "interserver_bytes_per_s", OVERALL_SUM);
    json_t *tiles = json_array();
    if (field_at(summary, "engine"))
        add_target(tiles, summary);
    else
        add_round_trip(tiles, summary);
    if (field_number(view, "position_error.mean") >= 0)
        add_tile(tiles, "Position error", SHOWN(view, "position_error.mean"), "units", "mean; p99 %s",
                 SHOWN(view, "position_error.p99"));
    if (field_number(view, "known_share") >= 0)
        add_tile(tiles, "Neighbours known", readable(100 * field_number(view, "known_share")).text, "%",
                 "of about %s in range", SHOWN(view, "mean_neighbours"));
    else if (field_number(summary, "awareness.expected") > 0)
        add_tile(tiles, "Missed deliveries",
                 readable(100 * field_number(summary, "awareness.missed_share")).text, "%", "of %s checked",
                 SHOWN(summary, "awareness.expected"));
    if (field_number(down, "mean") >= 0)
        add_tile(tiles, "To each player", readable(field_number(down, "mean") / 1000).text, "kB/s",
                 "mean; p99 %s kB/s", readable(field_number(down, "p99") / 1000).text);
    if (between > 0)
        add_tile(tiles, "Between servers", readable(between / 1000).text, "kB/s", "sent by all together");
    if (!field_at(summary, "engine"))
        add_busiest(tiles, summary);
    return tiles;
}

const char *overview_explanation(const json_t *summary)
{
    if (field_at(summary, "engine"))
        return "The target is the engine's server with its child processes, and 100% CPU is one core.";
    return results_have_snapshots(summary)
               ? "The response is the time from a player's move until a snapshot confirms it."
               : "ASR, the average system response, is a move's round trip to the player's neighbours and "
                 "back.";
}
