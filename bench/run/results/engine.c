#include "bench/run/results/engine.h"

#include <inttypes.h>

#include "bench/run/results/figures.h"
#include "bench/support/output/fields.h"

/* Wider than for the bots: a ping goes both ways, and most drivers stop now and then to collect garbage. */
#define MEAN_LATENESS_LIMIT (10 * MILLISECOND)
#define P99_LATENESS_LIMIT (50 * MILLISECOND)
#define SATURATED_PERCENT 90
/* Seconds. Far below any real server's, so a target under it is a bystander, such as `docker run`. */
#define LEAST_CPU_PER_MOVE 50e-9

/* Every other figure becomes null, so that one which is added for dve's servers is never a false 0 here. */
static const char *const OF_RUN[] = {"format",
                                     "version",
                                     "valid",
                                     "problems",
                                     "notes",
                                     "simulated",
                                     "interrupted",
                                     "window",
                                     "moves",
                                     "verdict",
                                     "join_ms",
                                     "view",
                                     "per_client",
                                     "classes",
                                     "servers",
                                     "bots",
                                     "main",
                                     "clock_error_ms",
                                     "dropped_log_events",
                                     "scenario",
                                     "hosts",
                                     "inputs",
                                     NULL};
static const char *const OF_CLASS[] = {"name",    "share", "sees",       "avatars", "moves",
                                       "join_ms", "view",  "per_client", NULL};
static const char *const OF_TARGET[] = {"id",          "host",      "cpu_percent", "cpu_peak_percent",
                                        "cpu_seconds", "rss_bytes", "seconds",     NULL};
static const char *const OF_MOVES[] = {"planned", "sent", NULL};
static const char *const OF_VERDICT[] = {"causes", "limit", NULL};
static const char *const OF_BOTS[] = {"processes",   "lateness_ms", "cpu_percent", "cpu_peak_percent",
                                      "cpu_seconds", "rss_bytes",   NULL};

void engine_judge(struct collection *collection, const struct activity *activities)
{
    const struct histogram *lateness = &collection->merged->timings[TIMING_SEND_LATENESS];
    nanos p99 = 0;
    const nanos mean = lateness->count ? (nanos)(lateness->sum / (double)lateness->count) : 0;
    histogram_percentile(lateness, 0.99, &p99);
    if (mean > MEAN_LATENESS_LIMIT || p99 > P99_LATENESS_LIMIT)
        collection_add_problem(collection, PROBLEM_BOTS,
                               "the driver was late: its `pong` lines took %.1f ms on average and %.1f ms at "
                               "p99, and the limits are %g and %g; use more --bots-processes or less load",
                               nanos_to_ms(mean), nanos_to_ms(p99), nanos_to_ms(MEAN_LATENESS_LIMIT),
                               nanos_to_ms(P99_LATENESS_LIMIT));
    const uint64_t planned = collection_sum(collection, ROLE_BOTS, COUNT_MOVES_PLANNED);
    const uint64_t sent = collection_sum(collection, ROLE_BOTS, COUNT_MOVES_SENT);
    if (sent < planned)
        collection_add_problem(collection, PROBLEM_BOTS,
                               "the driver was so late that it was not given %" PRIu64 " of %" PRIu64
                               " moves",
                               planned - sent, planned);
    for (size_t i = 0; i < collection->parts.count; i++)
        if (collection->parts.items[i]->final.role == ROLE_BOTS &&
            activities[i].cpu_percent > SATURATED_PERCENT)
            collection_add_problem(collection, PROBLEM_BOTS,
                                   "%s spent %.0f%% of a core on its driver's lines; use a lower --score or "
                                   "more --bots-processes",
                                   part_name(collection->parts.items[i]).text, activities[i].cpu_percent);
    for (size_t i = 0; !json_array_size(collection->problems) && i < collection->parts.count; i++)
        if (collection->parts.items[i]->final.role == ROLE_SERVER &&
            activities[i].cpu_seconds < LEAST_CPU_PER_MOVE * (double)sent)
            collection_add_problem(collection, PROBLEM_RECORDS,
                                   "the target used %.2g ms of CPU for %" PRIu64
                                   " moves, so it did not serve "
                                   "them; if another process did, as in a container, give its --target-pid",
                                   1000 * activities[i].cpu_seconds, sent);
    const bool has_target = json_is_string(field_at(collection->engine, "target")) ||
                            json_is_integer(field_at(collection->engine, "target_pid"));
    if (has_target && !collection_count(collection, ROLE_SERVER))
        collection_add_problem(collection, PROBLEM_RECORDS, "the target was not measured");
}

/* Objects keep their keys, so that one path suits every kind of run. */
static void blank_all_but(json_t *object, const char *const *kept)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (kept && g_strv_contains(kept, key))
            continue;
        if (json_is_object(value))
            blank_all_but(value, NULL);
        else if (!json_is_array(value))
            json_object_set_new(object, key, json_null());
    }
}

static void amend_players(json_t *owner)
{
    blank_all_but(field_at(owner, "moves"), OF_MOVES);
    json_t *traffic = field_at(owner, "per_client");
    if (!json_is_number(field_at(traffic, "down_bytes_per_s.mean")))
        json_object_set_new(owner, "per_client", json_null());
    else if (field_number(traffic, "down_packets_per_s.mean") +
                 field_number(traffic, "up_packets_per_s.mean") ==
             0)
        blank_all_but(traffic, (const char *[]){"down_bytes_per_s", "up_bytes_per_s", NULL});
}

void engine_amend_summary(json_t *summary, const struct collection *collection)
{
    blank_all_but(summary, OF_RUN);
    blank_all_but(field_at(summary, "verdict"), OF_VERDICT);
    blank_all_but(field_at(summary, "bots"), OF_BOTS);
    blank_all_but(field_at(summary, "scenario"), (const char *[]){"avatars", NULL});
    amend_players(summary);
    for_each_item (class, field_at(summary, "classes")) {
        blank_all_but(class, OF_CLASS);
        amend_players(class);
    }
    for_each_item (server, field_at(summary, "servers"))
        blank_all_but(server, OF_TARGET);
    json_object_set_new(summary, "joins",
                        count_json((double)collection_sum(collection, ROLE_BOTS, COUNT_JOINS)));
    json_object_set_new(summary, "leaves",
                        count_json((double)collection_sum(collection, ROLE_BOTS, COUNT_LEAVES)));
    json_object_set(summary, "engine", collection->engine);
}
