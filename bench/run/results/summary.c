#include "bench/run/results/summary.h"

#include <math.h>

#include "bench/run/results/classes.h"
#include "bench/run/results/figures.h"
#include "bench/run/results/load.h"
#include "bench/run/results/provenance.h"
#include "bench/run/results/set_aside.h"
#include "bench/run/results/traffic.h"
#include "bench/run/verdict/verdict.h"
#include "common/scenario/sites.h"

enum {
    SUMMARY_FORMAT = 1,
};

static void set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

/* False for parts of a release that did not have that counter yet. */
static bool was_counted(const struct collection *collection, enum counter counter)
{
    for (size_t i = 0; i < collection->parts.count; i++)
        if (collection->parts.items[i]->sample_count &&
            !saved_part_counts(collection->parts.items[i], counter))
            return false;
    return collection->started;
}

/* NAN if no daemon of that role left a part, since then nobody knows. */
static double sum(const struct collection *collection, enum role role, enum counter counter)
{
    return collection_count(collection, role) && was_counted(collection, counter)
               ? (double)collection_sum(collection, role, counter)
               : NAN;
}

static json_t *sum_json(const struct collection *collection, enum role role, enum counter counter)
{
    return count_json(sum(collection, role, counter));
}

static json_t *sum_of_all_json(const struct collection *collection, enum counter counter)
{
    uint64_t all = 0;
    for (enum role role = ROLE_MAIN; role <= ROLE_CLIENT; role++)
        all += collection_sum(collection, role, counter);
    return count_json(was_counted(collection, counter) ? (double)all : NAN);
}

/* Over the whole run. */
static json_t *total_json(const struct collection *collection, enum counter counter)
{
    uint64_t total = 0;
    for (size_t i = 0; i < collection->parts.count; i++)
        total += collection->parts.items[i]->final.total[counter];
    return count_json((double)total);
}

static bool has_snapshots(const struct collection *collection)
{
    return collection->scenario->replication == REPLICATION_SNAPSHOT;
}

static void add_moves(json_t *summary, const struct collection *collection)
{
    set(summary, "moves",
        json_pack("{so so so so}", "planned", sum_json(collection, ROLE_BOTS, COUNT_MOVES_PLANNED), "sent",
                  sum_json(collection, ROLE_BOTS, COUNT_MOVES_SENT), "complete",
                  sum_json(collection, ROLE_BOTS, COUNT_MOVES_COMPLETE), "alone",
                  sum_json(collection, ROLE_BOTS, COUNT_MOVES_ALONE)));
    set(summary, "deliveries", sum_json(collection, ROLE_BOTS, COUNT_DELIVERIES));
    set(summary, "acks", sum_json(collection, ROLE_BOTS, COUNT_ACKS));
    set(summary, "joins", sum_json(collection, ROLE_MAIN, COUNT_JOINS));
    set(summary, "outside_avatars", total_json(collection, COUNT_OUTSIDE_JOINS));
    set(summary, "leaves", sum_json(collection, ROLE_MAIN, COUNT_LEAVES));
    /* A simulated decision takes no time, and the real time would differ between runs of one seed. */
    set(summary, "decision_ms",
        timing_json(collection->simulated ? &(struct histogram){0}
                                          : &collection->merged->timings[TIMING_DECISION]));
    set(summary, "migrations", sum_json(collection, ROLE_MAIN, COUNT_MIGRATIONS));
    set(summary, "stand_ins", sum_json(collection, ROLE_MAIN, COUNT_STAND_INS));
}

/* NAN if the servers may have counted more periods than the window is known to hold. */
static double whole_periods(const struct collection *collection)
{
    const struct scenario *scenario = collection->scenario;
    const struct window whole = window_whole_periods(collection->window, scenario->sync_period);
    const bool known =
        collection->window_is_exact || collection->window.end == scenario->warmup + scenario->duration;
    const nanos periods = (whole.end - whole.start) / scenario->sync_period;
    return known ? (double)periods : NAN;
}

static json_t *per_period_json(const struct collection *collection, double count)
{
    const double periods = whole_periods(collection);
    return figure_json(periods > 0 ? count / periods : NAN);
}

static void add_mesh(json_t *summary, const struct collection *collection)
{
    set(summary, "sync",
        json_pack("{so so so so}", "updates_per_period",
                  per_period_json(collection, sum(collection, ROLE_SERVER, COUNT_SYNC_UPDATES)),
                  "requests_per_period",
                  per_period_json(collection, sum(collection, ROLE_SERVER, COUNT_SYNC_REQUESTS)), "periods",
                  count_json(whole_periods(collection)), "replica_age_ms",
                  timing_json(&collection->merged->timings[TIMING_REPLICA_AGE])));
    set(json_object_get(summary, "sync"), "shed", sum_json(collection, ROLE_SERVER, COUNT_SYNC_SHED));
    set(summary, "interserver",
        json_pack("{so so so so so}", "records", sum_json(collection, ROLE_SERVER, COUNT_MESH_RECORDS),
                  "bytes", sum_json(collection, ROLE_SERVER, COUNT_MESH_BYTES), "ack_bytes",
                  sum_json(collection, ROLE_SERVER, COUNT_MESH_ACK_BYTES), "moves",
                  sum_json(collection, ROLE_SERVER, COUNT_FORWARDED_MOVES), "deliveries",
                  sum_json(collection, ROLE_SERVER, COUNT_CROSS_DELIVERIES)));
    set(json_object_get(summary, "interserver"), "total_bytes",
        count_json(sum(collection, ROLE_SERVER, COUNT_MESH_BYTES) +
                   sum(collection, ROLE_SERVER, COUNT_MESH_ACK_BYTES) +
                   sum(collection, ROLE_SERVER, COUNT_HANDOFF_BYTES)));
    set(summary, "handoff",
        json_pack("{so so so so}", "time_ms", timing_json(&collection->merged->timings[TIMING_HANDOFF]),
                  "moves_lost", sum_json(collection, ROLE_BOTS, COUNT_MOVES_LOST_IN_HANDOFF), "aborted",
                  sum_json(collection, ROLE_MAIN, COUNT_HANDOFFS_ABORTED), "bytes",
                  sum_json(collection, ROLE_SERVER, COUNT_HANDOFF_BYTES)));
}

static json_t *faults_json(const struct collection *collection)
{
    json_t *list = json_array();
    for (size_t i = 0; collection->main && i < collection->main->measures.faults.count; i++) {
        const struct fault *fault = &collection->main->measures.faults.items[i];
        const double recovery =
            fault->recovered == NEVER ? NAN : nanos_to_ms(fault->recovered - fault->began);
        json_array_append_new(list, json_pack("{ss sb si so so so}", "server",
                                              daemon_name(ROLE_SERVER, fault->server).text, "planned",
                                              fault->planned, "avatars", (int)fault->avatars, "time_s",
                                              figure_json(nanos_to_seconds(fault->began)), "detection_ms",
                                              figure_json(nanos_to_ms(fault->detected - fault->began)),
                                              "recovery_ms", figure_json(recovery)));
    }
    return list;
}

static void add_usage(json_t *object, const struct activity *activity)
{
    set(object, "cpu_percent", figure_json(activity->cpu_percent));
    set(object, "cpu_peak_percent", figure_json(activity->cpu_peak_percent));
    set(object, "cpu_seconds", figure_json(activity->cpu_seconds));
    set(object, "busy_percent", figure_json(activity->busy_percent));
    set(object, "rss_bytes", count_json(activity->rss_bytes));
}

static const struct activity UNKNOWN = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, 0};

/* `part` is NULL if it is missing; what the bots measured of that server is known even so. */
static json_t *server_json(const struct collection *collection, uint32_t id, const struct saved_part *part,
                           const struct activity *activity)
{
    static const struct sample NOTHING;
    const struct sample *final = part ? &part->final : &NOTHING;
    const double known = part ? 1 : NAN;
    json_t *server = json_pack("{ss sO? so so so}", "id", daemon_name(ROLE_SERVER, id).text, "host",
                               part ? json_object_get(part->origin, "host") : NULL, "avatars",
                               count_json(activity->avatars), "peak_avatars",
                               count_json(known * (double) final->gauges[GAUGE_PEAK_AVATARS]), "mean_avatars",
                               figure_json(activity->mean_avatars));
    /* A part from before this gauge existed has 0 for it. */
    const bool lacks_peak = !final->gauges[GAUGE_PEAK_OWNED] && activity->mean_avatars > 0;
    set(server, "peak_owned",
        count_json(lacks_peak ? NAN : known * (double) final->gauges[GAUGE_PEAK_OWNED]));
    g_autofree char *site = server_site_name(collection->scenario, id);
    set(server, "site", json_pack("s?", site));
    add_usage(server, activity);
    set(server, "seconds", figure_json(activity->seconds));
    set(server, "moves_per_s", figure_json((double) final->measured[COUNT_MOVES_IN] / activity->seconds));
    set(server, "deliveries_per_s",
        figure_json((double) final->measured[COUNT_SERVER_DELIVERIES] / activity->seconds));
    set(server, "client_bytes_per_s",
        figure_json((double) final->measured[COUNT_CLIENT_BYTES] / activity->seconds));
    set(server, "interserver_bytes_per_s",
        figure_json((double)(final->measured[COUNT_MESH_BYTES] + final->measured[COUNT_MESH_ACK_BYTES] +
                             final->measured[COUNT_HANDOFF_BYTES]) /
                    activity->seconds));
    set(server, "sync_updates_per_period",
        per_period_json(collection, known * (double) final->measured[COUNT_SYNC_UPDATES]));
    set(server, "hold_ms", figure_json(activity->hold_ms));
    set(server, "longest_hold_ms", figure_json(activity->longest_hold_ms));
    set(server, "shed", count_json(known * (double) final->measured[COUNT_MOVES_SHED]));
    set(server, "kernel_drops", count_json(known * (double)activity->kernel_drops));
    set(server, "unsent",
        count_json(was_counted(collection, COUNT_SENDS_REFUSED)
                       ? known * (double) final->measured[COUNT_SENDS_REFUSED]
                       : NAN));
    const int64_t buffer = final->gauges[GAUGE_RECEIVE_BUFFER];
    set(server, "receive_buffer_bytes", count_json(buffer ? (double)buffer : NAN));
    round_trips_add_json(server, measures_round_trips(collection->merged, id), has_snapshots(collection));
    return server;
}

static json_t *servers_json(const struct collection *collection, const struct activity *activities)
{
    json_t *list = json_array();
    size_t next = collection_count(collection, ROLE_MAIN);
    const size_t end = next + collection_count(collection, ROLE_SERVER);
    for (uint32_t id = 0; id < SERVER_LIMIT; id++) {
        const size_t first = next;
        for (; next < end && collection->parts.items[next]->final.id == id; next++)
            json_array_append_new(
                list, server_json(collection, id, collection->parts.items[next], &activities[next]));
        if (next == first && collection->served[id])
            json_array_append_new(list, server_json(collection, id, NULL, &UNKNOWN));
    }
    return list;
}

/* The figures of one role's daemons: the busiest one's CPU%, and sums of the rest. */
static struct activity combine(const struct collection *collection, const struct activity *activities,
                               enum role role)
{
    struct activity all = UNKNOWN;
    for (size_t i = 0; i < collection->parts.count; i++) {
        const struct activity *one = &activities[i];
        if (collection->parts.items[i]->final.role != role)
            continue;
        all.cpu_percent = fmax(all.cpu_percent, one->cpu_percent);
        all.cpu_peak_percent = fmax(all.cpu_peak_percent, one->cpu_peak_percent);
        all.busy_percent = fmax(all.busy_percent, one->busy_percent);
        all.longest_hold_ms = fmax(all.longest_hold_ms, one->longest_hold_ms);
        all.cpu_seconds =
            isnan(all.cpu_seconds) ? one->cpu_seconds : all.cpu_seconds + fmax(one->cpu_seconds, 0);
        all.rss_bytes = isnan(all.rss_bytes) ? one->rss_bytes : all.rss_bytes + fmax(one->rss_bytes, 0);
        all.kernel_drops += one->kernel_drops;
    }
    return all;
}

static void add_daemons(json_t *summary, const struct collection *collection,
                        const struct activity *activities)
{
    const struct activity servers = combine(collection, activities, ROLE_SERVER);
    const struct activity bots = combine(collection, activities, ROLE_BOTS);
    const struct activity main = combine(collection, activities, ROLE_MAIN);
    const bool automatic = collection->scenario->hold == HOLD_AUTO;
    set(summary, "hold",
        json_pack("{sb sb so}", "auto", automatic, "auto_held", automatic && servers.longest_hold_ms > 0,
                  "longest_ms", figure_json(servers.longest_hold_ms)));
    set(summary, "drops",
        json_pack("{so so so so so so so}", "shed", sum_json(collection, ROLE_SERVER, COUNT_MOVES_SHED),
                  "expired", sum_json(collection, ROLE_SERVER, COUNT_MOVES_EXPIRED), "server_kernel",
                  count_json((double)servers.kernel_drops), "bots_kernel",
                  count_json((double)bots.kernel_drops), "send_queue",
                  sum_of_all_json(collection, COUNT_SEND_DROPS), "emulated",
                  sum_of_all_json(collection, COUNT_EMULATED_DROPS), "bad_packets",
                  total_json(collection, COUNT_BAD_PACKETS)));
    set(json_object_get(summary, "drops"), "unsent", sum_of_all_json(collection, COUNT_SENDS_REFUSED));
    set(json_object_get(summary, "drops"), "full_link", sum_of_all_json(collection, COUNT_LINK_QUEUE_DROPS));
    set(json_object_get(summary, "drops"), "full_card", sum_of_all_json(collection, COUNT_CARD_QUEUE_DROPS));
    set(summary, "longest_queue_ms",
        figure_json(nanos_to_ms(collection_peak(collection, GAUGE_LONGEST_QUEUE))));
    set(summary, "servers", servers_json(collection, activities));
    set(summary, "bots",
        json_pack("{si so so}", "processes", (int)collection_count(collection, ROLE_BOTS), "lateness_ms",
                  timing_json(&collection->merged->timings[TIMING_SEND_LATENESS]), "set_aside_ms",
                  timing_json(&collection->merged->timings[TIMING_SET_ASIDE])));
    add_usage(json_object_get(summary, "bots"), &bots);
    set(summary, "main", json_object());
    add_usage(json_object_get(summary, "main"), &main);
}

static json_t *with_set_aside_json(const struct collection *collection, const struct round_trips *kept)
{
    g_autofree struct round_trips *all = g_memdup2(kept, sizeof *kept);
    set_aside_put_back(collection, all);
    json_t *latencies = json_object();
    round_trips_add_json(latencies, all, has_snapshots(collection));
    return latencies;
}

static json_t *dis_json(const struct collection *collection)
{
    if (collection->parts.count && !collection_count(collection, ROLE_CLIENT))
        return json_null();
    json_t *counts = json_pack("{so so so so}", "entities", total_json(collection, COUNT_DIS_ENTITIES),
                               "pdus_in", total_json(collection, COUNT_DIS_PDUS_IN), "pdus_out",
                               total_json(collection, COUNT_DIS_PDUS_OUT), "skipped",
                               total_json(collection, COUNT_DIS_SKIPPED));
    if (collection->started && !json_number_value(json_object_get(counts, "pdus_in")))
        remark(
            collection->notes,
            "the DIS gateway heard no entity on %s; check the address, the firewall, dis-exercise and, for "
            "multicast, dis-interface",
            collection->scenario->dis_listen);
    return counts;
}

static void add_verdict(json_t *summary, const struct collection *collection, const struct account *account)
{
    const double known = account->is_known ? 1 : NAN;
    json_t *verdict = json_pack("{sO sb so? so?}", "causes", collection->causes, "overloaded",
                                account->overloaded, "done_share", json_real(known * account->done_share),
                                "lost_share", json_real(known * account->lost_share));
    set(verdict, "full_link", json_pack("s?", account->full_link));
    set(summary, "verdict", verdict);
    set(verdict, "limit", json_pack("s?", verdict_read(summary).limit));
    set(summary, "account", account_json(account));
}

json_t *summary_build(const struct collection *collection, const struct findings *findings)
{
    const struct window window = collection->window;
    /* A main server with a problem ended the run by itself, which is a failure. */
    const struct measures *main = collection->main ? &collection->main->measures : NULL;
    const bool caller_stopped = collection->request->problems && *collection->request->problems;
    const bool interrupted = collection->request->interrupted ||
                             (main && main->stopped_early && !main->problems.count && !caller_stopped);
    json_t *summary =
        json_pack("{si ss sb sO sO sb sb s{sf sf sf}}", "format", SUMMARY_FORMAT, "version", DVE_VERSION,
                  "valid", !json_array_size(collection->problems), "problems", collection->problems, "notes",
                  collection->notes, "simulated", collection->simulated, "interrupted", interrupted, "window",
                  "start_s", nanos_to_seconds(window.start), "end_s", nanos_to_seconds(window.end), "seconds",
                  nanos_to_seconds(window.end - window.start));
    add_moves(summary, collection);
    add_verdict(summary, collection, &findings->account);
    round_trips_add_json(summary, findings->all_trips, has_snapshots(collection));
    set(json_object_get(summary, has_snapshots(collection) ? "response_ms" : "asr_ms"), "unanswered",
        sum_json(collection, ROLE_BOTS, COUNT_MOVES_UNANSWERED));
    set(summary, "join_ms", joins_json(&collection->merged->timings[TIMING_JOIN]));
    set(summary, "classes", classes_json(collection));
    set(summary, "per_client", per_client_json(collection, &collection->merged->traffic));
    add_mesh(summary, collection);
    json_object_set(summary, "awareness", findings->awareness);
    json_object_set(summary, "prediction", findings->prediction);
    set(summary, "faults", faults_json(collection));
    add_daemons(summary, collection, findings->activities);
    set(json_object_get(summary, "bots"), "with_set_aside",
        with_set_aside_json(collection, findings->all_trips));
    set(summary, "load", load_json(collection, findings->activities));
    if (collection->scenario->dis_listen)
        set(summary, "dis", dis_json(collection));
    set(summary, "clock_error_ms",
        figure_json(collection->started ? nanos_to_ms(collection_peak(collection, GAUGE_CLOCK_ERROR)) : NAN));
    set(summary, "dropped_log_events", count_json((double)findings->dropped_events));
    provenance_add(summary, collection);
    return summary;
}
