#include "common/part/report.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "common/part/columns.h"
#include "common/part/cores.h"
#include "common/part/layout.h"

static json_t *cpu_model(void)
{
    g_autofree char *text = NULL;
    g_autoptr(GRegex) line = g_regex_new("^model name\\s*: (.+)$", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_file_get_contents("/proc/cpuinfo", &text, NULL, NULL) || !g_regex_match(line, text, 0, &match))
        return json_null();
    g_autofree char *model = g_match_info_fetch(match, 1);
    return json_text(model);
}

json_t *json_cores(double cores)
{
    return cores == floor(cores) ? json_integer((json_int_t)cores) : json_real(cores);
}

json_t *origin_of_this_process(bool simulated)
{
    /* Reading /proc/cpuinfo takes milliseconds on a large machine, and a simulation opens many parts. */
    static json_t *model;
    static double quota;
    if (!model) {
        model = cpu_model();
        quota = cores_quota();
    }
    json_t *threads = cores_allowed();
    return json_pack("{si ss sb so sO so so so* ss}", "format", PART_FORMAT, "version", DVE_VERSION,
                     "simulated", simulated, "host", json_text(g_get_host_name()), "cpu", model, "cores",
                     json_cores(fmin((double)json_array_size(threads), quota)), "threads", threads,
                     "cpu_quota", isinf(quota) ? NULL : json_real(quota), "columns", COLUMN_NAMES);
}

bool origin_read(json_t *origin, GArray **columns, struct error *error)
{
    int format = 0;
    const char *version = NULL, *host = NULL, *names = "";
    json_error_t failure;
    if (json_unpack_ex(origin, &failure, 0, "{si ss ss s?s}", "format", &format, "version", &version, "host",
                       &host, "columns", &names))
        return error_input(error, "%s", failure.text);
    if (format != PART_FORMAT)
        return error_input(error, "written by dve %s; collect it with that release", version);
    *columns = columns_match(names);
    return *columns || error_input(error, "it does not name its columns");
}

static json_t *histogram_to_json(const struct histogram *histogram)
{
    json_t *buckets = json_array();
    for (int bucket = 0; histogram->count && bucket < HISTOGRAM_BUCKETS; bucket++)
        if (histogram->buckets[bucket]) {
            json_array_append_new(buckets, json_integer(bucket));
            json_array_append_new(buckets, json_integer((json_int_t)histogram->buckets[bucket]));
        }
    return json_pack("{sI sI sI sf so}", "endless", (json_int_t)histogram->endless, "min",
                     (json_int_t)histogram->min, "max", (json_int_t)histogram->max, "sum", histogram->sum,
                     "buckets", buckets);
}

static bool histogram_from_json(json_t *json, struct histogram *histogram)
{
    json_int_t endless = 0, min = 0, max = 0;
    json_t *buckets = NULL;
    if (json_unpack(json, "{sI sI sI sF so}", "endless", &endless, "min", &min, "max", &max, "sum",
                    &histogram->sum, "buckets", &buckets) ||
        endless < 0 || min < 0 || max < min)
        return false;
    histogram->endless = (uint64_t)endless;
    histogram->min = min;
    histogram->max = max;
    for (size_t i = 0; i < json_array_size(buckets); i += 2) {
        const json_int_t bucket = json_integer_value(json_array_get(buckets, i));
        const json_int_t count = json_integer_value(json_array_get(buckets, i + 1));
        if (bucket < 0 || bucket >= HISTOGRAM_BUCKETS || count <= 0)
            return false;
        histogram->buckets[bucket] += (uint64_t)count;
        histogram->count += (uint64_t)count;
    }
    return true;
}

#define X(constant, name, meaning) #name,
static const char *const TIMING_NAMES[] = {TIMINGS(X)};
#undef X

/* What the timings of release 0.1.0, which have no names, are. */
static const char *const UNNAMED_TIMINGS[] = {"send_lateness", "replica_age", "handoff"};

static json_t *timing_to_json(const struct measures *measures, int timing)
{
    json_t *json = histogram_to_json(&measures->timings[timing]);
    json_object_set_new(json, "name", json_string(TIMING_NAMES[timing]));
    return json;
}

/* A timing that the report lacks stays empty, and one that this release lacks is passed over. */
static bool timings_from_json(const json_t *list, struct measures *measures)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *json = json_array_get(list, i);
        const char *name = i < COUNT_OF(UNNAMED_TIMINGS) ? UNNAMED_TIMINGS[i] : NULL;
        if (json_unpack(json, "{s?s}", "name", &name) || !name)
            return false;
        for (int timing = 0; timing < TIMING_KINDS; timing++)
            if (!strcmp(name, TIMING_NAMES[timing]) && !histogram_from_json(json, &measures->timings[timing]))
                return false;
    }
    return json_is_array(list);
}

static json_t *mean_to_json(struct asr_mean mean)
{
    return json_pack("{sf sI}", "sum", mean.sum, "avatars", (json_int_t)mean.avatars);
}

static bool mean_from_json(json_t *json, struct asr_mean *mean)
{
    json_int_t avatars = 0;
    const bool read = !json_unpack(json, "{sF sI}", "sum", &mean->sum, "avatars", &avatars);
    mean->avatars = (uint64_t)avatars;
    return read;
}

static json_t *round_trips_to_json(const struct round_trips *trips)
{
    return json_pack("{sI so so so}", "server", (json_int_t)trips->server, "mean", mean_to_json(trips->mean),
                     "asr", histogram_to_json(&trips->asr), "last_ack", histogram_to_json(&trips->last_ack));
}

static bool round_trips_from_json(json_t *json, struct round_trips *trips)
{
    json_t *mean = NULL, *asr = NULL, *last_ack = NULL;
    return !json_unpack(json, "{so so so}", "mean", &mean, "asr", &asr, "last_ack", &last_ack) &&
           mean_from_json(mean, &trips->mean) && histogram_from_json(asr, &trips->asr) &&
           histogram_from_json(last_ack, &trips->last_ack);
}

static bool server_trips_from_json(json_t *json, struct measures *measures)
{
    json_int_t server = 0;
    return !json_unpack(json, "{sI}", "server", &server) &&
           round_trips_from_json(json, measures_round_trips(measures, (uint32_t)server));
}

/* Adds nothing if no player was measured. */
static json_t *with_traffic(json_t *owner, const struct player_traffic *traffic)
{
    if (traffic->seconds <= 0)
        return owner;
    json_t *json = json_pack("{sf}", "seconds", traffic->seconds);
    for (int figure = 0; figure < TRAFFIC_FIGURES; figure++)
        json_object_set_new(json, TRAFFIC_NAMES[figure],
                            json_pack("{sI so}", "total", (json_int_t)traffic->totals[figure], "rates",
                                      histogram_to_json(&traffic->rates[figure])));
    json_object_set_new(owner, "traffic", json);
    return owner;
}

static bool traffic_from_json(const json_t *owner, struct player_traffic *traffic)
{
    json_t *json = json_object_get(owner, "traffic"), *rates = NULL;
    traffic->seconds = json_number_value(json_object_get(json, "seconds"));
    for (int figure = 0; json && figure < TRAFFIC_FIGURES; figure++) {
        json_int_t total = 0;
        if (json_unpack(json, "{s{sI so}}", TRAFFIC_NAMES[figure], "total", &total, "rates", &rates) ||
            !histogram_from_json(rates, &traffic->rates[figure]))
            return false;
        traffic->totals[figure] = (uint64_t)total;
    }
    return true;
}

static json_t *class_to_json(const struct class_measures *class)
{
    json_t *counts = json_object();
    for (int counter = 0; counter < COUNTER_KINDS; counter++)
        if (class->counters.measured[counter])
            json_object_set_new(counts, COUNTER_NAMES[counter],
                                json_integer((json_int_t) class->counters.measured[counter]));
    return json_pack("{sI so so so}", "avatars", (json_int_t) class->avatars, "counts", counts, "round_trips",
                     round_trips_to_json(&class->trips), "joins", histogram_to_json(&class->joins));
}

static bool class_from_json(json_t *json, struct measures *measures)
{
    json_int_t avatars = 0;
    json_t *counts = NULL, *trips = NULL, *joins = NULL;
    if (json_unpack(json, "{sI so so so}", "avatars", &avatars, "counts", &counts, "round_trips", &trips,
                    "joins", &joins))
        return false;
    struct class_measures *class = measures_class(measures, (uint32_t)measures->classes.count);
    class->avatars = (uint64_t)avatars;
    for (int counter = 0; counter < COUNTER_KINDS; counter++)
        class->counters.measured[counter] =
            (uint64_t)json_integer_value(json_object_get(counts, COUNTER_NAMES[counter]));
    return round_trips_from_json(trips, &class->trips) && histogram_from_json(joins, &class->joins) &&
           traffic_from_json(json, &class->traffic);
}

static json_t *fault_to_json(const struct fault *fault)
{
    return json_pack("{si si sb sI sI sI}", "server", (int)fault->server, "avatars", (int)fault->avatars,
                     "planned", fault->planned, "began", (json_int_t)fault->began, "detected",
                     (json_int_t)fault->detected, "recovered", (json_int_t)fault->recovered);
}

static bool fault_from_json(json_t *json, struct measures *measures)
{
    int server = 0, avatars = 0, planned = 0;
    json_int_t began = 0, detected = 0, recovered = 0;
    if (json_unpack(json, "{si si sb sI sI sI}", "server", &server, "avatars", &avatars, "planned", &planned,
                    "began", &began, "detected", &detected, "recovered", &recovered))
        return false;
    ARRAY_PUSH(measures->faults) =
        (struct fault){(uint32_t)server, (uint32_t)avatars, planned, began, detected, recovered};
    return true;
}

static json_t *texts_to_json(char *const *texts, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_text(texts[i]));
    return list;
}

static bool action_from_json(json_t *json, struct measures *measures)
{
    if (json_is_string(json))
        ARRAY_PUSH(measures->actions) = g_strdup(json_string_value(json));
    return json_is_string(json);
}

static json_t *problems_to_json(const struct measures *measures)
{
    json_t *list = json_array();
    for (size_t i = 0; i < measures->problems.count; i++) {
        const struct problem *problem = &measures->problems.items[i];
        json_array_append_new(list, json_pack("{ss so}", "cause", PROBLEM_NAMES[problem->cause], "text",
                                              json_text(problem->text)));
    }
    return list;
}

/* In a part of 0.2.0, a problem is its text alone. */
static bool problem_from_json(json_t *json, struct measures *measures)
{
    const char *text = json_string_value(json_is_object(json) ? json_object_get(json, "text") : json);
    if (text)
        measures_add_problem(measures, problem_cause_named(json_string_value(json_object_get(json, "cause"))),
                             "%s", text);
    return text != NULL;
}

json_t *report_to_json(const struct measures *measures, struct usage usage)
{
    const struct sample final = sample_of(measures, 0, usage);
    json_t *columns = json_array(), *timings = json_array(), *trips = json_array(), *faults = json_array();
    for (int column = 0; column < SAMPLE_COLUMNS; column++)
        json_array_append_new(columns, json_integer((json_int_t) final.columns[column]));
    for (int timing = 0; timing < TIMING_KINDS; timing++)
        json_array_append_new(timings, timing_to_json(measures, timing));
    for (size_t i = 0; i < measures->round_trips.count; i++)
        json_array_append_new(trips, round_trips_to_json(measures->round_trips.items[i]));
    for (size_t i = 0; i < measures->faults.count; i++)
        json_array_append_new(faults, fault_to_json(&measures->faults.items[i]));
    json_t *classes = json_array();
    for (size_t i = 0; i < measures->classes.count; i++)
        json_array_append_new(classes, with_traffic(class_to_json(measures->classes.items[i]),
                                                    &measures->classes.items[i]->traffic));
    json_t *report =
        json_pack("{sb sb si si so so so so so so so so}", "started", measures->started, "stopped_early",
                  measures->stopped_early, "servers_seen", (int)measures->servers_seen, "bots_seen",
                  (int)measures->bots_seen, "asr_mean", mean_to_json(measures->asr_mean), "columns", columns,
                  "timings", timings, "round_trips", trips, "classes", classes, "faults", faults, "actions",
                  texts_to_json(measures->actions.items, measures->actions.count), "problems",
                  problems_to_json(measures));
    return with_traffic(report, &measures->traffic);
}

static bool read_list(json_t *report, const char *key, bool (*read)(json_t *, struct measures *),
                      struct measures *measures)
{
    const json_t *list = json_object_get(report, key);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read(json_array_get(list, i), measures))
            return false;
    return json_is_array(list);
}

bool report_from_json(json_t *report, const GArray *known, struct measures *measures, struct sample *final,
                      struct error *error)
{
    int started = 0, stopped_early = 0, servers_seen = 0, bots_seen = 0;
    json_t *mean = NULL, *columns = NULL, *timings = NULL;
    bool sound =
        !json_unpack(report, "{sb sb si si so so so}", "started", &started, "stopped_early", &stopped_early,
                     "servers_seen", &servers_seen, "bots_seen", &bots_seen, "asr_mean", &mean, "columns",
                     &columns, "timings", &timings) &&
        mean_from_json(mean, &measures->asr_mean) && json_array_size(columns) == known->len &&
        timings_from_json(timings, measures) && traffic_from_json(report, &measures->traffic) &&
        read_list(report, "round_trips", server_trips_from_json, measures) &&
        (!json_object_get(report, "classes") || read_list(report, "classes", class_from_json, measures)) &&
        read_list(report, "faults", fault_from_json, measures) &&
        read_list(report, "actions", action_from_json, measures) &&
        read_list(report, "problems", problem_from_json, measures);
    for (size_t column = 0; sound && column < known->len; column++)
        columns_add(known, column, (uint64_t)json_integer_value(json_array_get(columns, column)), final);
    measures->started = started;
    measures->stopped_early = stopped_early;
    measures->servers_seen = (uint32_t)servers_seen;
    measures->bots_seen = (uint32_t)bots_seen;
    return (sound && final->role <= ROLE_CLIENT) || error_input(error, "this is not a daemon's final report");
}
