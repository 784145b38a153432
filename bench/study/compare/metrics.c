#include "bench/study/compare/metrics.h"

#include <math.h>

#include "bench/run/results/results.h"
#include "bench/support/output/fields.h"
#include "common/stats/histogram.h"
#include "common/text/suggest.h"

/* A few missed deliveries shift it by less, and should not stand in the way of a winner. */
#define IMBALANCE_GRAIN 0.001
/* Likewise for the errors of pictures, which are taken from a sample. */
#define ERROR_GRAIN 0.01

static double add(double a, double b)
{
    return a + b;
}

static const struct reduction {
    const char *name;
    double (*fold)(double so_far, double value);
    bool divides;
} REDUCTIONS[] = {{"mean", add, true}, {"max", fmax, false}, {"min", fmin, false}, {"sum", add, false}};

enum {
    LIVE = 1 << COMPARE_LIVE,
    WORLD = LIVE | 1 << COMPARE_SIM,
    EVAL = 1 << COMPARE_EVAL,
    TARGET = EVAL << 1, /* under --driver, with a target to measure */
    DRIVEN = EVAL << 2, /* under --driver */
    FORWARDING = 1 << REPLICATION_FORWARD,
    SNAPSHOTS = 1 << REPLICATION_SNAPSHOT,
};

static const struct usual {
    const char *name, *title;
    unsigned modes;
    unsigned features; /* one of which some variant must have; 0 for any */
} USUAL[] = {
    {"servers.cpu_percent", "Server CPU, mean (%)", LIVE | TARGET},
    {"max:servers.cpu_peak_percent", "Server CPU, peak (%)", LIVE | TARGET},
    {"asr_ms.mean", "ASR, mean (ms)", WORLD, FORWARDING},
    {"last_ack_ms.p99", "Last ACK, p99 (ms)", WORLD, FORWARDING},
    {"response_ms.mean", "Response, mean (ms)", WORLD, SNAPSHOTS},
    {"response_ms.p99", "Response, p99 (ms)", WORLD, SNAPSHOTS},
    {"sum:servers.client_bytes_per_s", "Bytes to clients a second", WORLD, SNAPSHOTS},
    {"per_client.down_bytes_per_s.mean", "Bytes to a player a second", WORLD, FEATURE_SNAPSHOTS_PER_CLIENT},
    {"per_client.down_bytes_per_s.mean", "Bytes to a player a second", DRIVEN},
    {"per_client.up_bytes_per_s.mean", "Bytes from a player a second", DRIVEN},
    {"load.imbalance", "Load imbalance", WORLD},
    {"load.servers_over_capacity", "Servers over capacity", WORLD},
    {"load.servers.mean", "Servers, mean", WORLD, FEATURE_AUTOSCALE},
    {"load.servers.most", "Servers, most", WORLD, FEATURE_AUTOSCALE},
    {"interserver.records", "Inter-server records", WORLD},
    {"interserver.total_bytes", "Inter-server bytes", WORLD},
    {"interserver.deliveries", "Inter-server deliveries", 1 << COMPARE_SIM, FORWARDING},
    {"sync.updates_per_period", "Sync updates a period", WORLD},
    {"awareness.missed_share", "Share of deliveries missed", WORLD, FORWARDING},
    {"view.position_error.mean", "Position error, mean", WORLD | DRIVEN},
    {"view.weighted_error", "Weighted error", WORLD | DRIVEN},
    {"view.known_share", "Share of neighbours known", WORLD | DRIVEN},
    {"cost.total", "Total cost", EVAL},
    {"cost.avoidable", "Avoidable cost", EVAL},
    {"cost.overfull", "Overfull cost", EVAL},
    {"interserver_deliveries", "Inter-server deliveries", EVAL},
    {"migrations", "Migrations", EVAL},
    {"load.imbalance", "Load imbalance", EVAL},
};

/* Counts that are one ingredient of a cost are left out: a technique may send fewer sync updates only because
 * it sends requests, and fewer deliveries cross servers when some are missed. */
static bool is_cost(const char *path)
{
    return g_regex_match_simple("^(?!.*samples$)(.*(_ms|cpu_|busy_|bytes|records|missed|spurious|unserved|_"
                                "error|ghost|skipped|drops\\.).*"
                                "|cost\\.(total|avoidable)|load\\.(imbalance|servers_over_capacity))$",
                                path, 0, 0);
}

static bool add_metric(metrics *all, const char *name, struct error *error)
{
    struct metric *metric = &ARRAY_PUSH(*all);
    *metric = (struct metric){.name = g_utf8_make_valid(name, -1), .reduction = REDUCTIONS};
    const char *colon = strchr(metric->name, ':');
    metric->path = path_tidy(colon ? colon + 1 : metric->name);
    metric->is_cost = is_cost(metric->path);
    if (g_regex_match_simple("_ms\\.p\\d+$", metric->path, 0, 0))
        metric->grain = 1.0 / (1 << HISTOGRAM_PRECISION_BITS);
    if (!strcmp(metric->path, "load.imbalance"))
        metric->grain = IMBALANCE_GRAIN;
    if (strstr(metric->path, "view.") && strstr(metric->path, "_error"))
        metric->grain = ERROR_GRAIN;
    metric->title = metric->name;
    for (const struct usual *usual = USUAL; usual < USUAL + COUNT_OF(USUAL); usual++)
        if (!strcmp(usual->name, name))
            metric->title = usual->title;
    if (!colon)
        return true;
    g_autofree char *word = g_strndup(metric->name, (size_t)(colon - metric->name));
    metric->reduction = FIND_ROW(REDUCTIONS, "way to combine servers", word, error);
    return metric->reduction || error_context(error, "--metric %s", metric->name);
}

/* The count, if it is not there. */
static size_t position_of(const metrics *all, const char *name)
{
    size_t position = 0;
    while (position < all->count && strcmp(all->items[position].name, name) != 0)
        position++;
    return position;
}

bool metrics_add(metrics *all, const char *name, struct error *error)
{
    return position_of(all, name) < all->count || add_metric(all, name, error);
}

bool metrics_choose(const struct compare_request *request, unsigned features, bool predicts_cpu, metrics *all,
                    struct error *error)
{
    const unsigned modes = request->launch.driver
                               ? DRIVEN | (launch_has_target(&request->launch) ? TARGET : 0)
                               : 1u << request->mode | (predicts_cpu ? LIVE : 0);
    for (const struct usual *usual = USUAL; !request->metrics && usual < USUAL + COUNT_OF(USUAL); usual++)
        if (usual->modes & modes && (!usual->features || usual->features & features) &&
            !add_metric(all, usual->name, error))
            return false;
    g_autofree char *list = request->metrics ? g_strjoinv(",", request->metrics) : g_strdup("");
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (char **name = names; *name; name++)
        if (!metrics_add(all, g_strstrip(*name), error))
            return false;
    for (struct metric *metric = all->items; predicts_cpu && metric < all->items + all->count; metric++) {
        g_autofree char *title = g_strconcat(metric->title, ", predicted", NULL);
        if (strstr(metric->path, "cpu_") || strstr(metric->path, "busy_"))
            metric->title = g_intern_string(title);
    }
    return all->count || error_input(error, "--metric needs a path");
}

bool metrics_add_class(metrics *all, const char *name, bool has_snapshots, struct error *error)
{
    g_autofree char *path =
        g_strdup_printf("classes.%s.%s_ms.mean", name, has_snapshots ? "response" : "asr");
    g_autofree char *title = g_strdup_printf("%s of %s, mean (ms)", has_snapshots ? "Response" : "ASR", name);
    if (!add_metric(all, path, error))
        return false;
    all->items[all->count - 1].title = g_intern_string(title);
    return true;
}

bool metrics_plot(const struct compare_request *request, unsigned features, metrics *all, plots *drawn,
                  struct error *error)
{
    static char *const ERROR_FOR_BYTES[] = {"view.position_error.mean,sum:servers.client_bytes_per_s", NULL};
    const bool is_usual =
        !request->metrics && request->mode != COMPARE_EVAL && !request->launch.driver && features & SNAPSHOTS;
    for (char *const *text = request->plots ?: is_usual ? ERROR_FOR_BYTES : NULL; text && *text; text++) {
        g_autofree char *valid = g_utf8_make_valid(*text, -1);
        g_auto(GStrv) names = g_strsplit(valid, ",", -1);
        if (g_strv_length(names) != 2)
            return error_input(error, "--plot %s: name two metrics, Y,X, as in %s", valid, *ERROR_FOR_BYTES);
        if (!metrics_add(all, g_strstrip(names[0]), error) || !metrics_add(all, g_strstrip(names[1]), error))
            return false;
        ARRAY_PUSH(*drawn) = (struct plot){position_of(all, names[0]), position_of(all, names[1])};
    }
    return true;
}

void metrics_clear(metrics *all)
{
    for (size_t i = 0; i < all->count; i++) {
        g_free(all->items[i].name);
        g_free(all->items[i].path);
    }
    free(all->items);
}

enum better metric_better(const struct metric *metric, bool alone)
{
    static const char GAINS[] = "(known_share|done_share|moves\\.complete|receive_buffer_bytes)$";
    static const char INGREDIENTS[] = "(^|\\.)cost\\.|interserver|_per_period$|(migrations|stand_ins|shed|"
                                      "drops|unsent|_lost|lost_share|overloaded|"
                                      "aborted|doubled|overfull_clients|dropped_log_events)$";
    if (g_regex_match_simple(GAINS, metric->path, 0, 0))
        return BETTER_HIGHER;
    return metric->is_cost || (alone && g_regex_match_simple(INGREDIENTS, metric->path, 0, 0))
               ? BETTER_LOWER
               : BETTER_NEITHER;
}

double metric_value(const struct metric *metric, const json_t *summary)
{
    g_autoptr(GArray) readings = readings_at(summary, metric->path);
    const struct reading *items = (const struct reading *)(void *)readings->data;
    double value = items[0].value;
    for (guint i = 1; i < readings->len && !isnan(value); i++)
        value = isnan(items[i].value) ? NAN : metric->reduction->fold(value, items[i].value);
    /* As in a run's table, a server that came late or left early counts for its time. */
    const bool adds_servers =
        readings->len > 1 && metric->reduction->fold == add && g_str_has_prefix(metric->path, "servers.");
    if (adds_servers && !isnan(value))
        return results_overall(summary, strchr(metric->path, '.') + 1,
                               metric->reduction->divides ? OVERALL_MEAN : OVERALL_SUM);
    return metric->reduction->divides ? value / readings->len : value;
}

double metric_step(const struct metric *metric, const json_t *summary)
{
    /* The ending of a count's quotient, and its divisor. */
    static const char *const QUOTIENTS[][2] = {{"missed_share", "awareness.expected"},
                                               {"_per_period", "sync.periods"},
                                               {"_per_s", "window.seconds"}};
    g_autoptr(GArray) readings = readings_at(summary, metric->path);
    double step = g_array_index(readings, struct reading, 0).is_count;
    for (size_t i = 0; i < COUNT_OF(QUOTIENTS); i++)
        if (g_str_has_suffix(metric->path, QUOTIENTS[i][0]) && field_number(summary, QUOTIENTS[i][1]) > 0)
            step = 1 / field_number(summary, QUOTIENTS[i][1]);
    return metric->reduction->divides ? step / readings->len : step;
}
