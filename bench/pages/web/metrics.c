/* Every counter and gauge of every running daemon, for Prometheus. */
#include "bench/pages/web/monitor.h"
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

static void append_family(GString *text, const struct monitor *monitor, const struct family *family)
{
    g_autofree char *name = g_strconcat("dve_", family->name, family->suffix, NULL);
    g_string_append_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name, family->meaning, name, family->type);
    for (guint i = 0; i < monitor->pairs->len; i++) {
        const struct sample_pair *pair = &g_array_index(monitor->pairs, struct sample_pair, i);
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
