/* Runs the live cases. Within a load they go seed by seed, so that drift in the machine falls on all alike.
 */
#include "bench/papers/sync_live.h"

#include "bench/pages/report/columns.h"
#include "bench/run/results/figures.h"
#include "bench/run/verdict/verdict.h"
#include "bench/study/trials/trial.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/folder.h"
#include "common/movement/resolve.h"
#include "common/text/units.h"

/* With a core each, this puts the servers at about the paper's 50% CPU for uniform avatars. */
#define WORK_PER_CORE (2 * MILLISECOND)
#define WORK_STEP (10 * MICROSECOND)
#define START_AND_END (300 * MILLISECOND)

enum {
    ATTEMPTS = 3, /* for a valid run */
    FIGURE_PERIODS = 2,
    LARGEST_SERVERS = 9,
};

const char *const LOAD_NAMES[LOADS_TRIED] = {"paper", "loaded"};

struct series {
    const struct paper_sync_settings *settings;
    const char *folder;
    json_t *summary, *live;
    struct cells cells;
    struct progress *progress;
    size_t runs_done;
};

static void list_cells(const struct paper_sync_settings *settings, struct cells *cells)
{
    g_autoptr(GPtrArray) techniques = sync_techniques(settings, true);
    for (enum load load = 0; load < LOADS_TRIED; load++) {
        const struct sync_case *drawn = NULL;
        for (const struct sync_case *which = SYNC_CASES; which < SYNC_CASES + SYNC_CASE_COUNT; which++) {
            if (!which->table || !sync_case_is_wanted(settings, which))
                continue;
            for (guint i = 0; i < techniques->len; i++)
                ARRAY_PUSH(cells->all) = (struct cell){load, which, techniques->pdata[i], i};
            if (!drawn && which->servers == LARGEST_SERVERS)
                drawn = which;
        }
        ARRAY_PUSH(cells->all) = (struct cell){load, drawn, "t1", T1, 3};
        ARRAY_PUSH(cells->all) = (struct cell){load, drawn, "t1", T1, 4};
    }
}

static struct scenario *cell_scenario(const struct paper_sync_settings *settings, const struct cell *cell,
                                      struct error *error)
{
    g_autoptr(scenario_draft) draft = sync_case_draft(settings, cell->which, cell->sync, true, error);
    if (!draft || (cell->figure && !draft_set(draft, "pacing", figure_pacing(cell->figure), error)))
        return NULL;
    struct scenario *scenario = scenario_resolve(draft, error);
    if (scenario && cell->figure)
        scenario->duration = nanos_max(scenario->duration, FIGURE_PERIODS * scenario->sync_period);
    return scenario;
}

double paper_sync_live_seconds(const struct paper_sync_settings *settings)
{
    struct cells cells = {0};
    list_cells(settings, &cells);
    double seconds = 0;
    for (size_t i = 0; i < cells.all.count; i++) {
        struct error ignored;
        struct scenario *scenario = cell_scenario(settings, &cells.all.items[i], &ignored);
        seconds += scenario ? nanos_to_seconds(scenario_window(scenario).end + START_AND_END) : NAN;
        scenario_free(scenario);
    }
    free(cells.all.items);
    return seconds * settings->runs;
}

/* The least share of a core that a server has, where each host keeps one for any other daemons. */
static double core_share(const json_t *hosts)
{
    double share = 1;
    for_each_item (host, hosts) {
        double servers = 0, reserved = 0;
        for_each_item (daemon, field_at(host, "daemons"))
            if (json_string_value(daemon)[0] == 's')
                servers++;
            else
                reserved = 1;
        if (servers > 0)
            share = fmin(share, fmax(field_number(host, "cores") - reserved, 0.5) / servers);
    }
    return share;
}

static bool choose_work(struct series *series, struct error *error)
{
    const char *given = draft_given(series->settings->options, "work");
    const double work = (double)WORK_PER_CORE * core_share(field_at(series->live, "hosts"));
    series->cells.work = (nanos)(work / (double)WORK_STEP) * WORK_STEP;
    return !given || units_parse_time(given, &series->cells.work, error);
}

struct cpu_series {
    struct window window;
    json_t *times, *values;
};

static void take_sample(void *context, const double *values)
{
    const struct cpu_series *collected = context;
    const double time = values[0], server = values[1], cpu_percent = values[2];
    if (server != 0 || time <= nanos_to_seconds(collected->window.start) ||
        time > nanos_to_seconds(collected->window.end))
        return;
    json_array_append_new(collected->times, figure_json(time));
    json_array_append_new(collected->values, figure_json(cpu_percent));
}

static bool read_cpu_series(struct cell *cell, const struct scenario *scenario, const char *folder,
                            struct error *error)
{
    static const char *const COLUMNS[] = {"time_s", "server", "cpu_percent", NULL};
    struct cpu_series collected = {scenario_window(scenario), json_array(), json_array()};
    cell->cpu_series = json_pack("{so so}", "time_s", collected.times, "cpu_percent", collected.values);
    return columns_read(folder, "series.csv", COLUMNS, take_sample, &collected, error);
}

static char *run_name(const struct cell *cell, const struct scenario *scenario)
{
    return g_strdup_printf("%s-%u-%s-%s-seed%ju", LOAD_NAMES[cell->load], scenario->avatars,
                           scenario->distribution, cell->figure ? figure_pacing(cell->figure) : cell->sync,
                           (uintmax_t)scenario->seed);
}

/* The summary of a valid run, or JSON's null; NULL if the experiment cannot go on. Only the folders of the
 * first seed and of invalid runs stay. */
static json_t *attempt(struct series *series, struct cell *cell, const struct scenario *scenario, int number,
                       struct error *error)
{
    g_autofree char *name = run_name(cell, scenario);
    g_autofree char *suffix = number > 1 ? g_strdup_printf("-try%d", number) : NULL;
    g_autofree char *folder = g_strconcat(series->folder, "/runs/", name, suffix, NULL);
    const double all = (double)series->cells.all.count * series->settings->runs,
                 done = (double)series->runs_done;
    json_auto_t *run =
        trial_run(&(struct trial_request){scenario,
                                          series->settings->launch,
                                          folder,
                                          {series->progress, done / all, (done + 1) / all, name}},
                  error);
    if (!run) {
        error_context(error, "%s", name);
        return NULL;
    }
    if (scenario->servers == LARGEST_SERVERS)
        json_object_set(series->live, "hosts", field_at(run, "hosts"));
    const struct run_verdict verdict = verdict_read(run);
    if (!verdict.valid) {
        sync_remark(series->summary, "notes", "%s was invalid and is left out: %s", strrchr(folder, '/') + 1,
                    verdict.problem);
        return json_null();
    }
    if (cell->figure && !cell->cpu_series && !read_cpu_series(cell, scenario, folder, error))
        return NULL;
    if (json_array_size(cell->runs))
        tree_remove(folder);
    return json_incref(run);
}

static bool run_cell(struct series *series, struct cell *cell, struct error *error)
{
    struct scenario *scenario = cell_scenario(series->settings, cell, error);
    if (!scenario)
        return false;
    scenario->seed += json_array_size(cell->runs);
    scenario->work = cell->load == LOAD_WORK ? series->cells.work : 0;
    if (!cell->figure) {
        json_object_set_new(series->live, "duration_s", json_real(nanos_to_seconds(scenario->duration)));
        json_object_set_new(series->live, "hold_ms", json_real(nanos_to_ms(scenario->hold)));
    }
    json_t *run = json_null();
    for (int number = 1; number <= ATTEMPTS && json_is_null(run); number++)
        run = attempt(series, cell, scenario, number, error);
    scenario_free(scenario);
    series->runs_done++;
    return run && !json_array_append_new(cell->runs, run);
}

static bool run_load(struct series *series, enum load load, struct error *error)
{
    for (uint32_t run = 0; run < series->settings->runs; run++)
        for (size_t i = 0; i < series->cells.all.count; i++)
            if (series->cells.all.items[i].load == load &&
                !run_cell(series, &series->cells.all.items[i], error))
                return false;
    return true;
}

static bool has_only_invalid_runs(const struct cell *cell)
{
    for_each_item (run, cell->runs)
        if (!json_is_null(run))
            return false;
    return json_array_size(cell->runs);
}

void sync_add_live(const struct paper_sync_settings *settings, const char *folder, json_t *summary)
{
    struct series series = {settings, folder, summary, json_pack("{si}", "runs", (int)settings->runs),
                            .progress = progress_new("Live")};
    struct cells *cells = &series.cells;
    list_cells(settings, cells);
    for (size_t i = 0; i < cells->all.count; i++)
        cells->all.items[i].runs = json_array();
    struct error error;
    const bool done = run_load(&series, LOAD_PAPER, &error) && choose_work(&series, &error) &&
                      run_load(&series, LOAD_WORK, &error);
    progress_free(series.progress);
    if (!done && error.status != STATUS_INTERRUPTED)
        sync_remark(summary, "problems", "%s", error.message);
    cells_summarise(cells, series.live);
    json_object_set_new(summary, "live", series.live);
    size_t empty = 0;
    for (size_t i = 0; i < cells->all.count; i++) {
        empty += has_only_invalid_runs(&cells->all.items[i]);
        json_decref(cells->all.items[i].runs);
        json_decref(cells->all.items[i].cpu_series);
    }
    if (empty)
        sync_remark(summary, "problems", "%zu of the live cases had no valid run; the notes say why", empty);
    free(cells->all.items);
}
