#include "bench/study/compare/evaluation.h"

#include "bench/offline/eval/summary.h"
#include "bench/offline/gen/files.h"
#include "bench/run/check/check.h"
#include "bench/run/verdict/source_run.h"
#include "bench/support/interrupts/interrupts.h"
#include "bench/support/output/folder.h"
#include "common/movement/resolve.h"
#include "common/scenario/settings.h"

#define AS_LOGGED "logged" /* in place of a strategy: follow the given allocation logfile */

static const char *const EVALUATOR_KEYS[] = {"alloc", "param",      "servers",   "capacity", "seed",
                                             "aoi",   "neighbours", "estimator", "scenario", NULL};
static const char *const MOVEMENT_KEYS[] = {
    "avatars",  "duration", "world",       "scale",       "distribution",   "movement",  "stations", "speed",
    "lifetime", "trace",    "trace-start", "move-period", "log-resolution", "partition", "at",       "class",
    "group",    "ramp",     NULL};

bool evaluation_heeds(const struct compare_request *request, const char *key, struct error *error)
{
    if (g_strv_contains(EVALUATOR_KEYS, key))
        return true;
    if (!g_strv_contains(MOVEMENT_KEYS, key))
        return error_input(error, "the evaluator has no model of %s; compare it with --sim, or live", key);
    return !request->eval.paths || error_input(error, "the given logfiles already decide %s", key);
}

struct scenario *evaluation_scenario(const struct compare_request *request, scenario_draft *draft,
                                     struct error *error)
{
    if (!request->eval.paths)
        return draft_set(draft, "warmup", "0", error) ? scenario_resolve(draft, error) : NULL;
    for (size_t i = 0; i < SCENARIO_OPTION_COUNT; i++) {
        const struct setting *setting = draft_setting(draft, SCENARIO_OPTIONS[i].name);
        if (setting && setting->layer == LAYER_FLAG &&
            !evaluation_heeds(request, setting->option->name, error))
            return NULL;
    }
    return scenario_assemble(draft, error);
}

static char **list_of(const char *only)
{
    return only ? g_strdupv((char *[]){(char *)only, NULL}) : NULL;
}

static bool take_logfiles(const struct compare_request *request, struct variant *variant, struct error *error)
{
    struct eval_options *options = &variant->eval;
    const char *alloc = draft_given(variant->draft, "alloc"), *aoi = draft_given(variant->draft, "aoi");
    options->paths = g_strdupv(request->eval.paths);
    options->allocs = list_of(g_strcmp0(alloc, AS_LOGGED) ? alloc : NULL);
    options->servers = g_strdup(draft_given(variant->draft, "servers"));
    options->capacity = g_strdup(draft_given(variant->draft, "capacity"));
    options->seed = g_strdup(draft_given(variant->draft, "seed"));
    if (aoi && !options->neighbours)
        options->neighbours = g_strconcat("circle:", aoi, NULL);
    for (char **path = options->paths; *path; path++)
        if (g_file_test(*path, G_FILE_TEST_EXISTS) &&
            !g_file_test(*path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
            return error_input(error, "%s can be read only once; save it to a file", *path);
    return true;
}

static bool take_scenario(struct variant *variant, struct error *error)
{
    const struct scenario *scenario = variant->scenario;
    variant->eval.paths = g_new0(char *, 1);
    variant->eval.allocs = list_of(scenario->partition ? NULL : scenario->alloc);
    return scenario_check(scenario, error);
}

/* An evaluation of no events starts the strategy, and so checks it and its params. */
static bool rehearse(const struct variant *variant, struct eval_request *request, struct error *error)
{
    struct eval_settings *settings = &request->settings;
    if (!eval_request_read(&variant->eval, request, error))
        return false;
    if (settings->strategy_count > 1)
        return error_input(error, "a variant has one strategy; to compare several, use --vary alloc=A,B");
    if (*variant->eval.paths) {
        struct event_source *source = eval_request_open(settings, &variant->eval, error);
        if (!source)
            return false;
        source_close(source);
    } else if (!settings->neighbourhood.kind) {
        settings->neighbourhood = neighbourhood_circle(variant->scenario->aoi);
    }
    struct eval_result result;
    return eval_events(settings, &(struct event){0}, 0, &result, error);
}

bool evaluation_prepare(const struct compare_request *request, struct variant *variant, struct error *error)
{
    variant->eval.from = g_strdup(request->eval.from);
    variant->eval.to = g_strdup(request->eval.to);
    variant->eval.params = g_strdupv(variant->scenario->params);
    struct eval_request rehearsal = {0};
    const bool sound =
        (request->eval.paths ? take_logfiles(request, variant, error) : take_scenario(variant, error)) &&
        rehearse(variant, &rehearsal, error);
    eval_request_clear(&rehearsal);
    return sound;
}

static bool on_progress(void *progress, double done)
{
    trial_progress_update(progress, done);
    return !interrupts_count();
}

static json_t *evaluate(const struct eval_options *options, unsigned seed_step,
                        struct trial_progress *progress, struct error *error)
{
    struct eval_request request = {0};
    struct eval_result result;
    json_t *summary = NULL;
    if (eval_request_read(options, &request, error)) {
        request.settings.seed += seed_step;
        request.settings.observer = (struct eval_observer){.context = progress, .progress = on_progress};
        if (eval_paths(&request.settings, (const char *const *)options->paths, g_strv_length(options->paths),
                       &result, error))
            summary = eval_summary_json(&request.settings, &result);
    }
    eval_request_clear(&request);
    return summary;
}

/* The movement is large, and `dve gen` makes it again from the scenario.ini that stays. */
static json_t *generate_and_evaluate(const struct variant *variant, unsigned repeat, char *folder,
                                     struct trial_progress *progress, struct error *error)
{
    struct scenario scenario = *variant->scenario;
    struct eval_options options = variant->eval;
    struct generated counts;
    scenario.seed += repeat;
    options.paths = (char *[]){folder, scenario.partition, NULL};
    json_t *summary =
        generate_files(&scenario, folder, &counts, error) ? evaluate(&options, 0, progress, error) : NULL;
    g_autofree char *state = logfile_path(folder, LOGFILE_STATE);
    remove(state);
    return summary;
}

json_t *evaluation_run(const struct variant *variant, unsigned repeat, const char *folder,
                       struct trial_progress progress, struct error *error)
{
    g_autofree char *made = folder_create(folder, "eval", error);
    if (!made)
        return NULL;
    json_auto_t *summary = *variant->eval.paths
                               ? evaluate(&variant->eval, repeat, &progress, error)
                               : generate_and_evaluate(variant, repeat, made, &progress, error);
    json_t *source_run = summary ? source_run_faults((const char *const *)variant->eval.paths) : NULL;
    if (source_run) {
        json_object_set_new(summary, "notes", json_pack("[O]", json_object_get(source_run, "warning")));
        json_object_set_new(summary, "source_run", source_run);
    }
    return summary && folder_write_json(made, "summary.json", summary, error) ? json_incref(summary) : NULL;
}
