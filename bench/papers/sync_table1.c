/* Table 1: every case under every technique and seed, simulated by a pool of threads. */
#include "bench/papers/pool.h"
#include "bench/papers/sync_cases.h"
#include "bench/run/results/figures.h"
#include "bench/run/sim/census.h"
#include "bench/support/progress/progress.h"
#include "common/base/memory.h"
#include "common/part/cores.h"

enum measure {
    UPDATES,
    REQUESTS,
    FORWARDED,
    RECORDS,
    BYTES,
    FIRST_OF_AWARENESS, /* those before are per sync period, and the rest are counts */
    EXPECTED = FIRST_OF_AWARENESS,
    MISSED,
    RACING,
    MEASURES,
};

static const char *const MEASURE_NAMES[MEASURES] = {"updates", "requests", "moves",  "records",
                                                    "bytes",   "expected", "missed", "racing"};

/* One case under one technique. */
struct row {
    const struct sync_case *which;
    guint technique;
    struct scenario *scenario; /* with the first seed */
    double *values[MEASURES];  /* by seed */
};

struct table {
    const struct paper_sync_settings *settings;
    const char *folder;
    GPtrArray *techniques;
    ARRAY(struct row) rows;
    struct progress *progress;
    size_t done; /* simulations go seed by seed, so that a table cut short is still whole */
};

static bool add_rows(struct table *table, struct error *error)
{
    for (const struct sync_case *which = SYNC_CASES; which < SYNC_CASES + SYNC_CASE_COUNT; which++)
        for (guint i = 0; sync_case_is_wanted(table->settings, which) && i < table->techniques->len; i++) {
            struct row row = {
                which, i,
                sync_case_scenario(table->settings, which, table->techniques->pdata[i], false, error)};
            if (!row.scenario)
                return false;
            for (enum measure measure = 0; measure < MEASURES; measure++)
                row.values[measure] = g_new(double, table->settings->seeds);
            ARRAY_PUSH(table->rows) = row;
        }
    return true;
}

static bool simulate(void *context, size_t task, struct error *error)
{
    const struct table *table = context;
    const struct row *row = &table->rows.items[task % table->rows.count];
    const size_t seed = task / table->rows.count;
    struct scenario scenario = *row->scenario;
    scenario.seed += seed;
    struct census census;
    if (!census_take(&scenario, table->folder, &census, error))
        return error_context(error, "%u %s avatars on %u servers under %s, seed %ju", scenario.avatars,
                             scenario.distribution, scenario.servers, scenario.sync,
                             (uintmax_t)scenario.seed);
    const struct window whole = window_whole_periods(scenario_window(&scenario), scenario.sync_period);
    const double per_whole = (double)scenario.sync_period / (double)(whole.end - whole.start);
    const double per_period = (double)scenario.sync_period / (double)scenario.duration;
    row->values[UPDATES][seed] = (double)census.counts[COUNT_SYNC_UPDATES] * per_whole;
    row->values[REQUESTS][seed] = (double)census.counts[COUNT_SYNC_REQUESTS] * per_whole;
    row->values[FORWARDED][seed] = (double)census.counts[COUNT_FORWARDED_MOVES] * per_period;
    row->values[RECORDS][seed] = (double)census.counts[COUNT_MESH_RECORDS] * per_period;
    row->values[BYTES][seed] = (double)census.counts[COUNT_MESH_BYTES] * per_period;
    row->values[EXPECTED][seed] = (double)census.awareness.expected;
    row->values[MISSED][seed] = (double)census.awareness.missed;
    row->values[RACING][seed] = (double)census.awareness.racing;
    return true;
}

static void count_simulation(void *context, size_t task)
{
    (void)task;
    struct table *table = context;
    progress_update(table->progress,
                    (double)++table->done / (double)(table->rows.count * table->settings->seeds), NULL);
}

static bool simulate_all(struct table *table, struct error *error)
{
    const struct pool pool = {table->rows.count * table->settings->seeds, table->settings->jobs, simulate,
                              count_simulation, table};
    table->progress = progress_new("Table 1");
    const bool done = pool_run(&pool, error);
    progress_free(table->progress);
    return done;
}

/* Over the seeds: the mean of a rate, or the sum of a count. */
static double overall(const struct row *row, enum measure measure, size_t seeds)
{
    double sum = 0;
    for (size_t seed = 0; seed < seeds; seed++)
        sum += row->values[measure][seed];
    return measure < FIRST_OF_AWARENESS ? sum / (double)seeds : sum;
}

static json_t *row_json(const struct row *row, size_t seeds)
{
    const double published = row->technique <= T2 ? row->which->updates[row->technique] : NAN;
    json_t *object = sync_case_json(row->which, row->scenario->sync);
    json_object_set_new(object, "published", count_json(published));
    json_object_set_new(object, "off_by", figure_json(overall(row, UPDATES, seeds) / published - 1));
    for (enum measure measure = 0; measure < MEASURES; measure++)
        json_object_set_new(object, MEASURE_NAMES[measure],
                            measure < FIRST_OF_AWARENESS ? scatter_json(row->values[measure], seeds)
                                                         : count_json(overall(row, measure, seeds)));
    return object;
}

static double total(const struct table *table, guint technique, enum measure measure, size_t seeds)
{
    double sum = 0;
    for (size_t i = technique; i < table->rows.count; i += table->techniques->len)
        sum += overall(&table->rows.items[i], measure, seeds);
    return sum;
}

static json_t *total_json(const struct table *table, guint technique, size_t seeds)
{
    json_t *object = json_pack("{ss}", "sync", table->techniques->pdata[technique]);
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        const double sum = total(table, technique, measure, seeds);
        json_object_set_new(object, MEASURE_NAMES[measure],
                            measure < FIRST_OF_AWARENESS ? figure_json(sum) : count_json(sum));
    }
    const double records = total(table, technique, RECORDS, seeds);
    json_object_set_new(object, "records_over_t1", figure_json(records / total(table, T1, RECORDS, seeds)));
    json_object_set_new(object, "records_over_t2", figure_json(records / total(table, T2, RECORDS, seeds)));
    json_object_set_new(object, "bytes_over_t1",
                        figure_json(total(table, technique, BYTES, seeds) / total(table, T1, BYTES, seeds)));
    return object;
}

static json_t *table_json(const struct table *table, size_t seeds)
{
    const struct scenario *scenario = table->rows.items[0].scenario;
    json_t *rows = json_array(), *totals = json_array();
    for (size_t i = 0; i < table->rows.count; i++)
        json_array_append_new(rows, row_json(&table->rows.items[i], seeds));
    for (guint i = 0; i < table->techniques->len; i++)
        json_array_append_new(totals, total_json(table, i, seeds));
    return json_pack("{sI si sf sf sf so so}", "first_seed", (json_int_t)scenario->seed, "seeds", (int)seeds,
                     "warmup_s", nanos_to_seconds(scenario->warmup), "duration_s",
                     nanos_to_seconds(scenario->duration), "period_s",
                     nanos_to_seconds(scenario->sync_period), "rows", rows, "totals", totals);
}

void sync_add_table1(const struct paper_sync_settings *settings, const char *folder, json_t *summary)
{
    struct table table = {settings, folder, sync_techniques(settings, false)};
    struct error error;
    if (!add_rows(&table, &error) || !simulate_all(&table, &error))
        sync_remark(summary, "problems", "%s", error.message);
    else if (table.rows.count && table.done >= table.rows.count)
        json_object_set_new(summary, "table1", table_json(&table, table.done / table.rows.count));
    for (size_t i = 0; i < table.rows.count; i++) {
        scenario_free(table.rows.items[i].scenario);
        for (enum measure measure = 0; measure < MEASURES; measure++)
            g_free(table.rows.items[i].values[measure]);
    }
    free(table.rows.items);
    g_ptr_array_unref(table.techniques);
}

double paper_sync_simulated_seconds(const struct paper_sync_settings *settings)
{
    static const struct sync_case *const MIDDLING = &SYNC_CASES[5];
    struct error ignored;
    struct scenario *scenario = sync_case_scenario(settings, MIDDLING, "t2", false, &ignored);
    if (!scenario)
        return NAN;
    const double seconds_each = nanos_to_seconds(scenario_window(scenario).end);
    scenario->warmup = 0;
    scenario->duration = 20 * SECOND;
    struct census census;
    const gint64 began = g_get_monotonic_time();
    census_take(scenario, g_get_tmp_dir(), &census, &ignored);
    const double pace = (double)(g_get_monotonic_time() - began) / 1e6 / nanos_to_seconds(scenario->duration);
    scenario_free(scenario);
    g_autoptr(GPtrArray) techniques = sync_techniques(settings, false);
    double simulations = 0;
    for (size_t i = 0; i < SYNC_CASE_COUNT; i++)
        simulations += sync_case_is_wanted(settings, &SYNC_CASES[i]) * techniques->len * settings->seeds;
    return simulations * seconds_each * pace / MIN(settings->jobs, cores_usable());
}
