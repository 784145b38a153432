#include "common/part/status.h"

#include "common/base/limits.h"
#include "common/part/columns.h"
#include "common/part/report.h"
#include "common/text/numbers.h"

/* The bots stand still while they write this, so the buckets are one string of "bucket count" pairs, which
 * takes a tenth of the time of as many JSON numbers. */
static json_t *histogram_to_json(const struct histogram *histogram, bool with_buckets)
{
    g_autoptr(GString) buckets = g_string_new(NULL);
    uint64_t left = with_buckets ? histogram->count : 0;
    for (unsigned bucket = 0; left; left -= histogram->buckets[bucket++]) {
        if (!histogram->buckets[bucket])
            continue;
        char pair[2 * NUMBER_TEXT_SIZE];
        char *end = unsigned_write(stpcpy(unsigned_write(pair, bucket), " "), histogram->buckets[bucket]);
        g_string_append_c(g_string_append_len(buckets, pair, end - pair), ' ');
    }
    return json_pack("[IIIIfs]", (json_int_t)histogram->count, (json_int_t)histogram->endless,
                     (json_int_t)histogram->min, (json_int_t)histogram->max, histogram->sum, buckets->str);
}

static void add_histogram(json_t *json, struct histogram *into)
{
    json_int_t count = 0, endless = 0, min = 0, max = 0;
    double sum = 0;
    const char *text = "";
    json_unpack(json, "[IIIIFs]", &count, &endless, &min, &max, &sum, &text);
    if (count) {
        into->min = into->count ? nanos_min(into->min, min) : min;
        into->max = nanos_max(into->max, max);
    }
    into->count += (uint64_t)count;
    into->endless += (uint64_t)endless;
    into->sum += sum;
    for (char *end;; text = end) {
        const uint64_t bucket = strtoull(text, &end, 10);
        if (end == text || bucket >= HISTOGRAM_BUCKETS)
            return;
        into->buckets[bucket] += strtoull(end, &end, 10);
    }
}

/* The final report of a daemon that had measured no times. */
static json_t *brief_report(const struct measures *measures, struct usage usage)
{
    g_autofree struct measures *brief = g_new0(struct measures, 1);
    brief->role = measures->role;
    brief->id = measures->id;
    brief->started = measures->started;
    brief->counters = measures->counters;
    memcpy(brief->gauges, measures->gauges, sizeof brief->gauges);
    brief->faults = measures->faults;
    brief->problems = measures->problems;
    return report_to_json(brief, usage);
}

json_t *status_take(const struct measures *measures, struct recent *recent, nanos time, struct usage usage)
{
    json_t *totals = json_array(), *latest = json_array();
    for (size_t i = 0; i < measures->round_trips.count; i++) {
        const struct round_trips *trips = measures->round_trips.items[i];
        json_array_append_new(totals, json_pack("[oo]", histogram_to_json(&trips->asr, false),
                                                histogram_to_json(&trips->last_ack, false)));
    }
    for (size_t server = 0; server < recent->by_server.count; server++) {
        const struct recent_trips *trips = recent->by_server.items[server];
        if (trips)
            json_array_append_new(latest, json_pack("[iffo]", (int)server, trips->weight, trips->weighted_sum,
                                                    histogram_to_json(&trips->times, true)));
    }
    recent_clear(recent);
    return json_pack("{ss sI so so so so so so}", "event", "status", "time", (json_int_t)time, "host",
                     json_text(g_get_host_name()), "report", brief_report(measures, usage), "lateness",
                     histogram_to_json(&measures->timings[TIMING_SEND_LATENESS], true), "set_aside",
                     histogram_to_json(&measures->timings[TIMING_SET_ASIDE], false), "round_trips", totals,
                     "recent", latest);
}

struct saved_part *status_part(json_t *status)
{
    static GArray *columns;
    if (!columns)
        columns = columns_match(COLUMN_NAMES);
    struct saved_part *part = NEW(struct saved_part);
    struct measures *measures = &part->measures;
    struct error malformed;
    if (!report_from_json(json_object_get(status, "report"), columns, measures, &part->final, &malformed) ||
        (part->final.role == ROLE_SERVER && part->final.id >= SERVER_LIMIT)) {
        saved_part_free(part);
        return NULL;
    }
    part->columns = g_array_ref(columns);
    part->origin = json_pack("{sO?}", "host", json_object_get(status, "host"));
    part->reported = true;
    part->final.time = part->sampled.end = json_integer_value(json_object_get(status, "time"));
    add_histogram(json_object_get(status, "lateness"), &measures->timings[TIMING_SEND_LATENESS]);
    add_histogram(json_object_get(status, "set_aside"), &measures->timings[TIMING_SET_ASIDE]);
    size_t index;
    json_t *totals;
    json_array_foreach (json_object_get(status, "round_trips"), index, totals) {
        struct round_trips *all = measures_round_trips(measures, NO_SERVER);
        add_histogram(json_array_get(totals, 0), &all->asr);
        add_histogram(json_array_get(totals, 1), &all->last_ack);
    }
    return part;
}

void status_add_recent(json_t *status, struct recent *into)
{
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(status, "recent"), index, entry) {
        int server = 0;
        double weight = 0, weighted_sum = 0;
        json_t *times = NULL;
        if (json_unpack(entry, "[iFFo]", &server, &weight, &weighted_sum, &times) ||
            (unsigned)server >= SERVER_LIMIT)
            continue;
        struct recent_trips *trips = recent_of(into, (uint32_t)server);
        trips->weight += weight;
        trips->weighted_sum += weighted_sum;
        add_histogram(times, &trips->times);
    }
}
