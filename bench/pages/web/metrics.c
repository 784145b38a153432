/* The verdict so far, the current round trips, and every counter and gauge of every running daemon, for
 * Prometheus. */
#include "bench/pages/web/monitor.h"
#include "bench/run/verdict/verdict.h"
#include "common/text/numbers.h"

#define X(constant, name, meaning) meaning,
static const char *const COUNTER_MEANINGS[] = {COUNTERS(X)};
static const char *const GAUGE_MEANINGS[] = {GAUGES(X)};
#undef X

struct family {
    const char *name, *suffix, *type, *meaning;
    size_t offset; /* of its 64-bit count in a sample */
    double divisor;
};

static void append_heading(GString *text, const char *name, const char *type, const char *meaning)
{
    g_string_append_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name, meaning, name, type);
}

static void append_verdict(GString *text, const struct monitor *monitor)
{
    const struct run_verdict verdict = verdict_read(monitor->verdict);
    append_heading(text, "dve_valid", "gauge", "1 if the run is valid so far");
    g_string_append_printf(text, "dve_valid %d\n", verdict.valid);
    append_heading(text, "dve_overloaded", "gauge", "1 if servers have dropped work in the measured window");
    g_string_append_printf(text, "dve_overloaded %d\n", verdict.overloaded);
    append_heading(text, "dve_predicted", "gauge", "1 if busy time and round trips come from a machine file");
    g_string_append_printf(text, "dve_predicted %d\n", monitor->machine != NULL);
}

static void append_round_trips(GString *text, const struct current_trips *trips, bool is_p99)
{
    const char *name = is_p99 ? "dve_round_trip_p99_seconds" : "dve_round_trip_mean_seconds";
    append_heading(text, name, "gauge", "current ASR, or response time under snapshots");
    for (unsigned id = 0; id <= SERVER_LIMIT; id++) {
        const struct round_trip trip = id < SERVER_LIMIT ? trips->by_server[id] : trips->overall;
        if (!isnan(trip.mean_ms))
            g_string_append_printf(
                text, "%s{server=\"%s\"} %s\n", name,
                id < SERVER_LIMIT ? daemon_name(ROLE_SERVER, id).text : "all",
                number_text(round(1e6 * (is_p99 ? trip.p99_ms : trip.mean_ms)) / 1e9).text);
    }
}

static void append_family(GString *text, const struct monitor *monitor, const struct family *family)
{
    g_autofree char *name = g_strconcat("dve_", family->name, family->suffix, NULL);
    append_heading(text, name, family->type, family->meaning);
    for (guint i = 0; i < monitor->pairs->len; i++) {
        const struct sample_pair *pair = monitor_pair(monitor, i);
        const uint64_t count = pair->latest.columns[family->offset / sizeof(uint64_t)];
        const double value = (double)count / family->divisor;
        if (monitor_is_running(monitor, pair))
            g_string_append_printf(text, "%s{daemon=\"%s\"} %s\n", name, pair->name, number_text(value).text);
    }
}

static void append_gauge(GString *text, const struct monitor *monitor, size_t gauge)
{
    const bool is_time = g_str_has_suffix(GAUGE_NAMES[gauge], "_ns");
    g_autofree char *name =
        g_strndup(GAUGE_NAMES[gauge], strlen(GAUGE_NAMES[gauge]) - (is_time ? strlen("_ns") : 0));
    append_family(text, monitor,
                  &(struct family){name, is_time ? "_seconds" : "", "gauge", GAUGE_MEANINGS[gauge],
                                   offsetof(struct sample, gauges) + gauge * sizeof(int64_t),
                                   is_time ? 1e9 : 1});
}

char *monitor_metrics(const struct monitor *monitor)
{
    static const struct family TIME = {"run_time",
                                       "_seconds",
                                       "gauge",
                                       "run time of the daemon's latest sample",
                                       offsetof(struct sample, time),
                                       1e9};
    static const struct family USAGE[] = {
        {"cpu", "_seconds_total", "counter", "user and system time", offsetof(struct sample, usage.cpu), 1e9},
        {"rss", "_bytes", "gauge", "resident memory", offsetof(struct sample, usage.rss_bytes), 1},
    };
    GString *text = g_string_new(NULL);
    if (monitor->verdict)
        append_verdict(text, monitor);
    append_round_trips(text, &monitor->trips, false);
    append_round_trips(text, &monitor->trips, true);
    append_family(text, monitor, &TIME);
    for (size_t i = 0; !monitor->simulated && i < G_N_ELEMENTS(USAGE); i++)
        append_family(text, monitor, &USAGE[i]);
    for (size_t gauge = 0; gauge < GAUGE_KINDS; gauge++)
        append_gauge(text, monitor, gauge);
    for (size_t counter = 0; counter < COUNTER_KINDS; counter++)
        append_family(text, monitor,
                      &(struct family){COUNTER_NAMES[counter], "_total", "counter", COUNTER_MEANINGS[counter],
                                       offsetof(struct sample, total) + counter * sizeof(uint64_t), 1});
    return g_string_free(text, FALSE);
}
