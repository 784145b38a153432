#include <signal.h>

#include "bench/cli/args.h"
#include "bench/cli/commands.h"
#include "bench/eval/record.h"
#include "bench/eval/summary.h"
#include "bench/output/folder.h"
#include "bench/progress/progress.h"
#include "bench/report/eval_replay.h"
#include "common/alloc/allocator.h"
#include "common/scenario/scenario.h"
#include "common/text/units.h"

enum {
    STAND_IN_SERVER_LIMIT = 1000000,
    STRATEGY_LIMIT = 64,
};

#define LONGEST_SERIES_PERIOD (86400 * SECOND)

struct eval_flags {
    char *neighbours, *estimator, *servers, *capacity, *seed, *from, *to, *series_period, *out;
    char **allocs, **params, **paths;
    gboolean json;
};

/* The settings, and what they point to. */
struct eval_request {
    struct eval_settings settings;
    char **strategies;
    struct bounds bounds;
};

static volatile sig_atomic_t interrupted;

static bool parse_flags(int argc, char **argv, struct eval_flags *flags, struct error *error)
{
    const GOptionEntry entries[] = {
        {"neighbours", 0, 0, G_OPTION_ARG_STRING, &flags->neighbours,
         "circle:R, nearest:U or hybrid:U:R (default: a run folder's aoi)", "KIND"},
        {"alloc", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->allocs,
         "Strategies to run side by side, in place of the allocation logfile", "A,B,..."},
        {"param", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->params, "A strategy's parameter; repeatable",
         "NAME=VALUE"},
        {"seed", 0, 0, G_OPTION_ARG_STRING, &flags->seed,
         "For the strategies (default: a run folder's, or 1)", "N"},
        {"servers", 0, 0, G_OPTION_ARG_STRING, &flags->servers,
         "Servers with the default costs, in place of the architecture logfile", "N"},
        {"capacity", 0, 0, G_OPTION_ARG_STRING, &flags->capacity, "Clients that each of those servers holds",
         "C"},
        {"estimator", 0, 0, G_OPTION_ARG_STRING, &flags->estimator,
         "linear turns MISSING back into updates (default: none)", "NAME"},
        {"from", 0, 0, G_OPTION_ARG_STRING, &flags->from, "Charge and count from this time, such as 5s",
         "TIME"},
        {"to", 0, 0, G_OPTION_ARG_STRING, &flags->to, "Charge and count up to, but not at, this time",
         "TIME"},
        {"series-period", 0, 0, G_OPTION_ARG_STRING, &flags->series_period,
         "Time between the rows of series.csv (default: 1s)", "TIME"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &flags->out,
         "A new or empty folder (default: a new one under runs/)", "DIR"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &flags->json, "Print summary.json instead of a table", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->paths, NULL, NULL},
        {0},
    };
    g_autofree char *strategies = allocator_help();
    g_autofree char *summary = g_strconcat("Replays logfiles, or a folder of them, and reports what the "
                                           "allocation of clients to servers costs.\n\n",
                                           g_strchomp(strategies), NULL);
    g_autoptr(GOptionContext) context = args_new(
        "eval", "DIR|LOG...", summary,
        "dve eval state.log --servers 4 --capacity 32 --neighbours circle:2 --alloc cellular,refine");
    g_option_context_add_main_entries(context, entries, NULL);
    return args_parse(context, &argc, &argv, error) &&
           (flags->paths ||
            error_input(error, "name a folder or logfiles; `dve eval --help` has an example"));
}

static void flags_clear(struct eval_flags *flags)
{
    char *texts[] = {flags->neighbours, flags->estimator, flags->servers,       flags->capacity, flags->seed,
                     flags->from,       flags->to,        flags->series_period, flags->out};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(flags->allocs);
    g_strfreev(flags->params);
    g_strfreev(flags->paths);
}

static bool read_strategies(const struct eval_flags *flags, struct eval_request *request, struct error *error)
{
    request->settings.params = flags->params;
    if (!flags->allocs)
        return true;
    g_autofree char *list = g_strjoinv(",", flags->allocs);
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

static bool read_stand_in(const struct eval_flags *flags, struct eval_settings *settings, struct error *error)
{
    uint64_t servers, capacity;
    if (!flags->servers && !flags->capacity)
        return true;
    if (!flags->servers || !flags->capacity)
        return error_input(error, "--servers and --capacity go together");
    if (!units_parse_count(flags->servers, 1, STAND_IN_SERVER_LIMIT, &servers, error))
        return error_context(error, "--servers");
    if (!units_parse_count(flags->capacity, 0, UINT32_MAX, &capacity, error))
        return error_context(error, "--capacity");
    settings->servers = (uint32_t)servers;
    settings->capacity = (uint32_t)capacity;
    return true;
}

static bool read_window(const struct eval_flags *flags, struct eval_settings *settings, struct error *error)
{
    if (flags->from && !units_parse_instant(flags->from, &settings->from, error))
        return error_context(error, "--from");
    if (flags->to && !units_parse_instant(flags->to, &settings->to, error))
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

static bool read_request(const struct eval_flags *flags, struct eval_request *request, struct error *error)
{
    struct eval_settings *settings = &request->settings;
    *settings = eval_settings_default((struct neighbourhood){0});
    if ((!flags->neighbours || flags->allocs) && !read_run_defaults(flags->paths, request, error))
        return false;
    if (flags->neighbours && !neighbourhood_parse(flags->neighbours, &settings->neighbourhood, error))
        return error_context(error, "--neighbours");
    if (flags->seed && !units_parse_count(flags->seed, 0, UINT64_MAX, &settings->seed, error))
        return error_context(error, "--seed");
    return (!flags->estimator || estimator_find(flags->estimator, &settings->estimator, error)) &&
           read_strategies(flags, request, error) && read_stand_in(flags, settings, error) &&
           read_window(flags, settings, error) &&
           read_series_period(flags->series_period, &settings->sample_period, error);
}

static void on_signal(int number)
{
    (void)number;
    interrupted = true;
}

static bool on_progress(void *progress, double done)
{
    progress_update(progress, done, NULL);
    return !interrupted;
}

/* The first signal stops at the next report of progress and tidies up; a second one does not wait. */
static json_t *record_with_progress(struct eval_settings *settings, struct event_source *source,
                                    const char *out, char **folder, struct error *error)
{
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct progress *progress = progress_new("evaluating");
    settings->observer = (struct eval_observer){.context = progress, .progress = on_progress};
    json_t *summary = eval_record(settings, source, out, folder, error);
    progress_free(progress);
    if (!summary && interrupted)
        error_set(error, STATUS_INTERRUPTED, "interrupted");
    return summary;
}

static bool evaluate(const struct eval_flags *flags, struct eval_settings *settings, struct error *error)
{
    struct event_source *source =
        source_from_paths((const char *const *)flags->paths, g_strv_length(flags->paths),
                          eval_needed_logfiles(settings), error);
    if (!source)
        return false;
    g_autofree char *folder = NULL;
    json_auto_t *summary = NULL;
    if (settings->neighbourhood.kind)
        summary = record_with_progress(settings, source, flags->out, &folder, error);
    else
        error_set(error, STATUS_BAD_INPUT,
                  "no scenario.ini gives an aoi, so --neighbours is needed: "
                  "circle:R, nearest:U or hybrid:U:R");
    source_close(source);
    if (!summary)
        return false;
    if (flags->json)
        print_json(summary);
    else
        eval_summary_print(summary, stdout);
    fflush(stdout);
    fprintf(stderr, "Results are in %s\n", folder);
    return eval_replay_write(settings, (const char *const *)flags->paths, g_strv_length(flags->paths),
                             summary, folder, error) &&
           report_and_tell(folder, error);
}

int command_eval(int argc, char **argv)
{
    struct eval_flags flags = {0};
    struct eval_request request = {0};
    struct error error;
    const bool done = parse_flags(argc, argv, &flags, &error) && read_request(&flags, &request, &error) &&
                      evaluate(&flags, &request.settings, &error);
    g_strfreev(request.strategies);
    flags_clear(&flags);
    return done ? STATUS_DONE : error_report(&error);
}
