#include "bench/offline/eval/request.h"

#include <glib.h>

#include "bench/support/output/folder.h"
#include "common/scenario/scenario.h"
#include "common/text/units.h"

enum {
    STAND_IN_SERVER_LIMIT = 1000000,
    STRATEGY_LIMIT = 64,
};

#define LONGEST_SERIES_PERIOD (86400 * SECOND)

void eval_options_clear(struct eval_options *options)
{
    char *texts[] = {options->neighbours, options->estimator, options->servers, options->capacity,
                     options->seed,       options->from,      options->to,      options->series_period};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(options->allocs);
    g_strfreev(options->params);
    g_strfreev(options->paths);
}

static bool read_strategies(const struct eval_options *options, struct eval_request *request,
                            struct error *error)
{
    request->settings.params = options->params;
    if (!options->allocs)
        return true;
    g_autofree char *list = g_strjoinv(",", options->allocs);
    request->strategies = g_strsplit(list, ",", -1);
    for (char **name = request->strategies; *name; name++)
        g_strstrip(*name);
    request->settings.strategies = (const char *const *)request->strategies;
    request->settings.strategy_count = g_strv_length(request->strategies);
    if (!*list || g_strv_contains(request->settings.strategies, ""))
        return error_input(error, "--alloc has an empty name in '%s'", list);
    return request->settings.strategy_count <= STRATEGY_LIMIT ||
           error_input(error, "--alloc takes at most %d strategies", STRATEGY_LIMIT);
}

static bool read_stand_in(const struct eval_options *options, struct eval_settings *settings,
                          struct error *error)
{
    uint64_t servers;
    if (!options->servers && !options->capacity)
        return true;
    if (!options->servers || !options->capacity)
        return error_input(error, "--servers and --capacity go together");
    if (!units_parse_count(options->servers, 1, STAND_IN_SERVER_LIMIT, &servers, error))
        return error_context(error, "--servers");
    if (!capacities_parse(options->capacity, 0, &settings->capacity, error))
        return error_context(error, "--capacity");
    settings->servers = (uint32_t)servers;
    return true;
}

static bool read_window(const struct eval_options *options, struct eval_settings *settings,
                        struct error *error)
{
    if (options->from && !units_parse_instant(options->from, &settings->from, error))
        return error_context(error, "--from");
    if (options->to && !units_parse_instant(options->to, &settings->to, error))
        return error_context(error, "--to");
    return settings->from < settings->to || error_input(error, "--from must be earlier than --to");
}

static bool read_series_period(const char *text, nanos *period, struct error *error)
{
    if (text && !units_parse_time(text, period, error))
        return error_context(error, "--series-period");
    return (*period >= MILLISECOND && *period <= LONGEST_SERIES_PERIOD) ||
           error_input(error, "--series-period must be from 1ms to 24h");
}

/* From the first folder that has a scenario.ini. */
static bool read_run_defaults(char *const *folders, struct eval_request *request, struct error *error)
{
    for (; *folders; folders++) {
        g_autofree char *path = g_build_filename(*folders, "scenario.ini", NULL);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        struct scenario *scenario = folder_read_scenario(*folders, error);
        if (!scenario)
            return false;
        request->settings.neighbourhood = neighbourhood_circle(scenario->aoi);
        request->settings.seed = scenario->seed;
        request->bounds.max = (struct point){scenario->world, scenario->world};
        request->settings.bounds = scenario->trace ? NULL : &request->bounds;
        scenario_free(scenario);
        break;
    }
    return true;
}

bool eval_request_read(const struct eval_options *options, struct eval_request *request, struct error *error)
{
    struct eval_settings *settings = &request->settings;
    *settings = eval_settings_default((struct neighbourhood){0});
    if ((!options->neighbours || options->allocs) && !read_run_defaults(options->paths, request, error))
        return false;
    if (options->neighbours && !neighbourhood_parse(options->neighbours, &settings->neighbourhood, error))
        return error_context(error, "--neighbours");
    if (options->seed && !units_parse_count(options->seed, 0, UINT64_MAX, &settings->seed, error))
        return error_context(error, "--seed");
    return (!options->estimator || estimator_find(options->estimator, &settings->estimator, error)) &&
           read_strategies(options, request, error) && read_stand_in(options, settings, error) &&
           read_window(options, settings, error) &&
           read_series_period(options->series_period, &settings->sample_period, error);
}

void eval_request_clear(struct eval_request *request)
{
    g_clear_pointer(&request->strategies, g_strfreev);
}

struct event_source *eval_request_open(const struct eval_settings *settings,
                                       const struct eval_options *options, struct error *error)
{
    struct event_source *source =
        source_from_paths((const char *const *)options->paths, g_strv_length(options->paths),
                          eval_needed_logfiles(settings), error);
    if (!source || settings->neighbourhood.kind)
        return source;
    source_close(source);
    error_set(error, STATUS_BAD_INPUT,
              "no scenario.ini gives an aoi, so --neighbours is needed: "
              "circle:R, nearest:U or hybrid:U:R");
    return NULL;
}
