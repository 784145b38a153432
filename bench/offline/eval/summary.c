#include "bench/offline/eval/summary.h"

#include <glib.h>

#include "common/text/json.h"

enum {
    SUMMARY_FORMAT = 1,
};

static json_t *count_json(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

static json_t *cost_json(const struct eval_cost *cost)
{
    return json_pack("{sfsfsfsfsfsfsf}", "total", cost->total, "time", cost->time, "data", cost->data,
                     "update", cost->update, "assign", cost->assign, "overfull", cost->overfull, "avoidable",
                     cost->avoidable);
}

static json_t *figures_json(const struct eval_figures *figures)
{
    return json_pack("{sososo}", "interserver_links", count_json(figures->interserver_links),
                     "intraserver_links", count_json(figures->intraserver_links), "overfull_clients",
                     count_json(figures->overfull_clients));
}

static json_t *bound_json(const struct eval_result *result)
{
    const double avoidable = result->lower_bound - (result->cost.total - result->cost.avoidable);
    return json_pack("{soso}", "total", json_number_or_null(result->lower_bound), "avoidable",
                     json_number_or_null(avoidable < 0 ? 0 : avoidable));
}

json_t *capacities_json(const struct capacities *capacities)
{
    g_autofree char *text = capacities_text(capacities);
    return capacities->last ? json_string(text) : json_integer(capacities->items[0]);
}

json_t *eval_result_json(const struct eval_result *result)
{
    json_t *document = json_pack("{si}", "format", SUMMARY_FORMAT);
    json_object_set_new(document, "clients", count_json(result->clients));
    json_object_set_new(document, "servers", count_json(result->servers));
    json_object_set_new(document, "updates", count_json(result->updates));
    json_object_set_new(document, "unserved", count_json(result->unserved));
    json_object_set_new(document, "assignments", count_json(result->assignments));
    json_object_set_new(document, "migrations", count_json(result->migrations));
    json_object_set_new(document, "deliveries", count_json(result->deliveries));
    json_object_set_new(document, "interserver_deliveries", count_json(result->interserver_deliveries));
    json_object_set_new(document, "load",
                        json_pack("{so}", "imbalance", json_number_or_null(result->imbalance)));
    json_object_set_new(document, "cost", cost_json(&result->cost));
    json_object_set_new(json_object_get(document, "cost"), "path", json_real(result->cost.path));
    json_object_set_new(document, "path_ms",
                        json_pack("{soso}", "mean", json_number_or_null(result->path_mean_ms), "p95",
                                  json_number_or_null(result->path_p95_ms)));
    json_object_set_new(document, "final", figures_json(&result->final));
    json_object_set_new(document, "lower_bound", bound_json(result));
    return document;
}

static json_t *settings_json(const struct eval_settings *settings)
{
    g_autofree char *neighbours = neighbourhood_to_text(&settings->neighbourhood);
    json_t *params = json_array();
    for (char *const *param = settings->params; param && *param; param++)
        json_array_append_new(params, json_text(*param));
    return json_pack(
        "{sssssososososososs}", "neighbours", neighbours, "estimator",
        settings->estimator ? settings->estimator->name : "none", "from",
        json_number_or_null(settings->from == INT64_MIN ? NAN : nanos_to_seconds(settings->from)), "to",
        json_number_or_null(settings->to == NEVER ? NAN : nanos_to_seconds(settings->to)), "servers",
        settings->servers ? json_integer(settings->servers) : json_null(), "capacity",
        settings->servers ? capacities_json(&settings->capacity) : json_null(), "seed",
        count_json(settings->seed), "params", params, "version", DVE_VERSION);
}

json_t *eval_allocation_json(const struct eval_settings *settings, const struct eval_result *results,
                             size_t allocation)
{
    json_t *document = eval_result_json(&results[allocation]);
    json_object_set_new(document, "alloc",
                        settings->strategy_count ? json_text(settings->strategies[allocation]) : json_null());
    json_object_set_new(document, "settings", settings_json(settings));
    return document;
}

static json_t *allocations_json(const struct eval_settings *settings, const struct eval_result *results)
{
    json_t *allocations = json_array();
    for (size_t i = 0; i < MAX(settings->strategy_count, 1); i++)
        json_array_append_new(allocations, eval_allocation_json(settings, results, i));
    return allocations;
}

json_t *eval_outline(const struct eval_settings *settings)
{
    g_autofree struct eval_result *nothing = g_new0(struct eval_result, MAX(settings->strategy_count, 1));
    struct eval_settings whole = *settings;
    whole.neighbourhood = neighbourhood_circle(1);
    return allocations_json(&whole, nothing);
}

json_t *eval_summary_json(const struct eval_settings *settings, const struct eval_result *results)
{
    if (settings->strategy_count <= 1)
        return eval_allocation_json(settings, results, 0);
    return json_pack("{sisoso}", "format", SUMMARY_FORMAT, "allocations", allocations_json(settings, results),
                     "lower_bound", bound_json(results));
}
