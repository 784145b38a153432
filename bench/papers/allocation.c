#include "bench/papers/allocation.h"

#include <glib.h>

#include "bench/offline/gen/generate.h"
#include "bench/papers/allocation_trials.h"
#include "bench/papers/pool.h"
#include "common/base/memory.h"
#include "common/movement/resolve.h"
#include "common/movement/station_set.h"
#include "common/part/report.h"

const char *const STATION_SET_NAMES[STATION_SETS] = {"city", "wells10", "wells50"};
const uint32_t LOADS[PAPER_LOADS] = {16, 24, 32, 36};
static const uint32_t CLIENTS[] = {100, 200, 500, 1000, 2000};
static const double RADII[] = {0.1, 0.15, 0.2}; /* times the station set's width */
static const uint32_t NEAREST[] = {5, 10};

static const char *const CALIBRATED[] = {
    "The three station layouts, which the paper only describes in words. wells50 is the layout, of several "
    "tried, whose overfull share came nearest to the paper's, so that share is a fit and not a confirmation.",
    "Speed (0.025 arena widths a second), waits (10 to 30 s), wander (0.015) and one update a second.",
    "The cost coefficients: 1 for each term that the paper names, and 30 a second for an overfull client. "
    "Comparisons of total cost depend on the last.",
};

enum {
    TRIALS_PER_STATE = PAPER_LOADS * (COUNT_OF(RADII) + COUNT_OF(NEAREST)),
};

/* One client state logfile. */
struct state {
    ARRAY(struct event) events;
};

struct experiment {
    const struct paper_allocation_settings *settings;
    struct trials trials;
    struct state states[STATION_SETS * COUNT_OF(CLIENTS)]; /* each serves TRIALS_PER_STATE trials in a row */
    double work, work_done;                                /* in clients */
};

static void list_strategies(const struct paper_allocation_settings *settings, struct trials *trials)
{
    GPtrArray *names = g_ptr_array_new();
    g_ptr_array_add(names, "random");
    g_ptr_array_add(names, "cellular");
    for (char *const *name = settings->contestants; name && *name; name++)
        if (!g_ptr_array_find_with_equal_func(names, *name, g_str_equal, NULL))
            g_ptr_array_add(names, *name);
    trials->strategy_count = names->len;
    trials->strategies = (const char **)g_ptr_array_free(names, FALSE);
    /* The paper's strategies have no hysteresis. The user's setting wins. */
    g_autoptr(GStrvBuilder) params = g_strv_builder_new();
    g_strv_builder_add(params, "hysteresis=0");
    for (char *const *param = settings->params; param && *param; param++)
        g_strv_builder_add(params, *param);
    trials->params = g_strv_builder_end(params);
}

static struct eval_settings settings_for(const struct paper_allocation_settings *paper,
                                         const struct trials *trials, const struct trial *trial)
{
    static const struct bounds ARENA = {{0, 0}, {1, 1}};
    struct eval_settings settings = eval_settings_default(trial->neighbourhood);
    settings.estimator = paper->estimator;
    settings.servers = trial->servers;
    settings.capacity.items[0] = PAPER_CAPACITY;
    settings.strategies = trials->strategies;
    settings.strategy_count = trials->strategy_count;
    settings.params = trials->params;
    settings.seed = paper->seed;
    settings.bounds = &ARENA;
    return settings;
}

bool paper_allocation_check(const struct paper_allocation_settings *settings, struct error *error)
{
    if (settings->most_clients < CLIENTS[0])
        return error_input(error, "the smallest scenario has %u clients", CLIENTS[0]);
    struct trials trials = {0};
    list_strategies(settings, &trials);
    const struct trial lone = {.servers = 1, .neighbourhood = neighbourhood_nearest(1)};
    const struct eval_settings lone_settings = settings_for(settings, &trials, &lone);
    g_autofree struct eval_result *results = g_new(struct eval_result, trials.strategy_count);
    const bool valid =
        eval_events(&lone_settings, &(struct event){.type = EVENT_CLIENT_CREATE}, 1, results, error);
    g_free(trials.strategies);
    g_strfreev(trials.params);
    return valid;
}

static bool keep_event(void *context, const struct event *event, struct error *error)
{
    (void)error;
    struct state *state = context;
    ARRAY_PUSH(state->events) = *event;
    return true;
}

static bool generate(struct state *state, enum station_set_name stations, uint32_t clients, uint64_t seed,
                     struct error *error)
{
    g_autofree char *clients_text = g_strdup_printf("%u", clients);
    g_autofree char *seed_text = g_strdup_printf("%" G_GUINT64_FORMAT, seed);
    const char *const options[][2] = {
        {"movement", "stations"},  {"stations", STATION_SET_NAMES[stations]},
        {"avatars", clients_text}, {"seed", seed_text},
        {"duration", "150s"},      {"move-period", "1s"},
        {"log-resolution", "10s"},
    };
    g_autoptr(scenario_draft) draft = draft_new();
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (!draft_set(draft, options[i][0], options[i][1], error))
            return false;
    struct scenario *scenario = scenario_resolve(draft, error);
    if (!scenario)
        return false;
    const bool done = generate_state(scenario, keep_event, state, error);
    scenario_free(scenario);
    return done;
}

static bool measure_width(enum station_set_name stations, double *width, struct error *error)
{
    struct station_set *set = station_set_load(STATION_SET_NAMES[stations], 1, error);
    if (!set)
        return false;
    double left = INFINITY, right = -INFINITY;
    for (size_t i = 0; i < set->positions.count; i++) {
        left = fmin(left, set->positions.items[i].x);
        right = fmax(right, set->positions.items[i].x);
    }
    *width = right - left;
    station_set_free(set);
    return true;
}

static void add_trials(struct trials *trials, enum station_set_name stations, uint32_t clients, double width)
{
    for (size_t load = 0; load < PAPER_LOADS; load++)
        for (size_t i = 0; i < COUNT_OF(RADII) + COUNT_OF(NEAREST); i++)
            trials->items[trials->count++] = (struct trial){
                .stations = stations,
                .clients = clients,
                .load = LOADS[load],
                .servers = (clients + LOADS[load] - 1) / LOADS[load],
                .neighbourhood = i < COUNT_OF(RADII)
                                     ? neighbourhood_circle(round(RADII[i] * width * 1e9) / 1e9)
                                     : neighbourhood_nearest(NEAREST[i - COUNT_OF(RADII)]),
                .results = g_new0(struct eval_result, trials->strategy_count),
                .curves = i ? NULL : g_new0(struct curves, trials->strategy_count),
            };
}

static bool prepare(struct experiment *experiment, struct error *error)
{
    struct trials *trials = &experiment->trials;
    list_strategies(experiment->settings, trials);
    trials->items = g_new0(struct trial, COUNT_OF(experiment->states) * TRIALS_PER_STATE);
    for (enum station_set_name stations = 0; stations < STATION_SETS; stations++) {
        double width;
        if (!measure_width(stations, &width, error))
            return false;
        for (size_t i = 0; i < COUNT_OF(CLIENTS) && CLIENTS[i] <= experiment->settings->most_clients; i++) {
            struct state *state = &experiment->states[trials->count / TRIALS_PER_STATE];
            if (!generate(state, stations, CLIENTS[i], experiment->settings->seed, error))
                return false;
            add_trials(trials, stations, CLIENTS[i], width);
            experiment->work += (double)CLIENTS[i] * TRIALS_PER_STATE;
        }
    }
    return true;
}

static void keep_sample(void *context, size_t strategy, const struct eval_sample *sample)
{
    struct curves *curves = (struct curves *)context + strategy;
    const nanos step = PAPER_SAMPLE_SECONDS * SECOND;
    if (sample->time % step || sample->time / step >= PAPER_SAMPLES || !sample->clients)
        return;
    curves->total_cost[sample->time / step] = sample->total_cost;
    curves->overfull_percent[sample->time / step] =
        100.0 * (double)sample->figures.overfull_clients / (double)sample->clients;
}

static bool run_trial(void *context, size_t index, struct error *error)
{
    const struct experiment *experiment = context;
    const struct trial *trial = &experiment->trials.items[index];
    const struct state *state = &experiment->states[index / TRIALS_PER_STATE];
    struct eval_settings settings = settings_for(experiment->settings, &experiment->trials, trial);
    if (trial->curves)
        settings.observer = (struct eval_observer){.context = trial->curves, .sample = keep_sample};
    return eval_events(&settings, state->events.items, state->events.count, trial->results, error);
}

static void show_progress(void *context, size_t index)
{
    struct experiment *experiment = context;
    const struct paper_allocation_settings *settings = experiment->settings;
    experiment->work_done += experiment->trials.items[index].clients;
    if (settings->progress)
        settings->progress(settings->context, experiment->work_done / experiment->work);
}

static bool run_trials(struct experiment *experiment, struct error *error)
{
    const struct pool pool = {experiment->trials.count, experiment->settings->jobs, run_trial, show_progress,
                              experiment};
    return pool_run(&pool, error);
}

static json_t *scenarios_json(const struct trials *trials)
{
    json_t *scenarios = json_array();
    for (const struct trial *trial = trials->items; trial < trials->items + trials->count; trial++) {
        g_autofree char *neighbours = neighbourhood_to_text(&trial->neighbourhood);
        for (size_t i = 0; i < trials->strategy_count; i++) {
            json_t *scenario =
                json_pack("{ss si ss so}", "stations", STATION_SET_NAMES[trial->stations], "load",
                          (int)trial->load, "neighbours", neighbours, "alloc", trials_name(trials, i));
            json_object_update_new(scenario, eval_result_json(&trial->results[i]));
            json_object_del(scenario, "format");
            json_array_append_new(scenarios, scenario);
        }
    }
    return scenarios;
}

static json_t *summarise(const struct experiment *experiment)
{
    const struct paper_allocation_settings *settings = experiment->settings;
    const struct trials *trials = &experiment->trials;
    json_t *calibrated = json_array(), *params = json_array();
    for (size_t i = 0; i < COUNT_OF(CALIBRATED); i++)
        json_array_append_new(calibrated, json_string(CALIBRATED[i]));
    for (char *const *param = settings->params; param && *param; param++)
        json_array_append_new(params, json_text(*param));
    return json_pack("{si ss ss sI ss so so so so so so}", "format", 1, "kind", "paper-allocation", "version",
                     DVE_VERSION, "seed", (json_int_t)settings->seed, "estimator",
                     settings->estimator ? settings->estimator->name : "none", "params", params, "strategies",
                     trials_ranking(trials), "findings", trials_findings(trials), "calibrated", calibrated,
                     "figures", trials_figures(trials), "scenarios", scenarios_json(trials));
}

json_t *paper_allocation_run(const struct paper_allocation_settings *settings, struct error *error)
{
    struct experiment experiment = {.settings = settings};
    json_t *summary =
        prepare(&experiment, error) && run_trials(&experiment, error) ? summarise(&experiment) : NULL;
    for (size_t i = 0; i < experiment.trials.count; i++) {
        g_free(experiment.trials.items[i].results);
        g_free(experiment.trials.items[i].curves);
    }
    for (size_t i = 0; i < COUNT_OF(experiment.states); i++)
        free(experiment.states[i].events.items);
    g_free(experiment.trials.items);
    g_free(experiment.trials.strategies);
    g_strfreev(experiment.trials.params);
    return summary;
}
