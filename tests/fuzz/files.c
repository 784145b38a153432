/* The parsers of files. Each refuses with a message, or gives something that is sound. */
#include <unistd.h>

#include "bench/offline/eval/eval.h"
#include "bench/offline/import/import.h"
#include "bench/run/launch/hosts.h"
#include "common/alloc/region_file.h"
#include "common/log/reader.h"
#include "common/movement/station_set.h"
#include "common/movement/trace.h"
#include "common/scenario/scenario.h"
#include "common/scenario/site_table.h"
#include "tests/fuzz/targets.h"

static bool plays(const char *path, struct error *error)
{
    struct trace *trace = trace_read(path, 0, 10 * SECOND, error);
    if (!trace)
        return false;
    trace_attendance(trace, trace->first, trace->last);
    trace_free(trace);
    return true;
}

bool fuzz_logfile(struct bytes input)
{
    const char *path = file_of(input);
    struct error error = {0};
    struct event event;
    struct log_reader *reader = log_reader_open(path, LOG_PART, &error);
    while (log_reader_next(reader, &event, &error) == READ_OK) {
    }
    log_reader_close(reader);
    const bool played = judged(plays(path, &error), &error);
    const struct eval_settings settings = eval_settings_default(neighbourhood_circle(1));
    struct eval_result result;
    if (!judged(eval_paths(&settings, &path, 1, &result, &error), &error))
        return played;
    assert_true(isfinite(result.cost.total));
    assert_true(result.interserver_deliveries <= result.deliveries);
    return true;
}

static bool import_as(const char *format, struct bytes input, nanos sample_period)
{
    static const char *output;
    output = output ? output : scratch_path("imported.log");
    char *const inputs[] = {(char *)file_of(input), NULL};
    const struct import_options options = {inputs, output, format, .sample_period = sample_period};
    struct import_summary summary;
    struct error error = {0};
    const bool imported = judged(import_trace(&options, &summary, &error), &error);
    import_summary_free(&summary);
    if (imported && !plays(output, &error))
        fail_msg("the import does not play: %s", error.message);
    assert_int_equal(!unlink(output), imported);
    return imported;
}

/* Paths can last for years, and are sampled all the way. */
#define RARELY (100000000 * SECOND)

bool fuzz_table(struct bytes input)
{
    return import_as("table", input, 0);
}

bool fuzz_wide(struct bytes input)
{
    import_as("table", input, 0);
    return import_as("wide", input, 0);
}

bool fuzz_gpx(struct bytes input)
{
    return import_as("gpx", input, 0);
}

bool fuzz_fcd(struct bytes input)
{
    return import_as("fcd", input, 0);
}

bool fuzz_ns2(struct bytes input)
{
    import_as("sumo-ns2", input, 0);
    return import_as("ns2", input, RARELY);
}

bool fuzz_bonnmotion(struct bytes input)
{
    return import_as("bonnmotion", input, RARELY);
}

/* Guessing the format is tried here too. */
bool fuzz_one(struct bytes input)
{
    import_as(NULL, input, RARELY);
    return import_as("one", input, 0);
}

bool fuzz_stations(struct bytes input)
{
    struct error error = {0};
    struct station_set *set = station_set_load(file_of(input), 1, &error);
    if (!judged(set, &error))
        return false;
    for (size_t i = 0; i < set->stations.count; i++) {
        const struct station *station = &set->stations.items[i];
        assert_true(0 <= station->min_wait && station->min_wait <= station->max_wait);
        assert_true(station->wander >= 0 && point_is_valid(set->positions.items[i]));
        for (size_t edge = 0; edge < station->edges.count; edge++)
            assert_true(station->edges.items[edge] < set->stations.count);
    }
    station_set_free(set);
    return true;
}

/* NULL if it is refused. No file that it names is opened. */
static char *resaved(const char *text, struct error *error)
{
    struct scenario *scenario = scenario_from_text(text, error);
    char *saved = scenario ? scenario_to_text(scenario) : NULL;
    scenario_free(scenario);
    return saved;
}

bool fuzz_scenario(struct bytes input)
{
    struct error error = {0};
    g_autofree char *text = memory_text(input.data, input.size);
    g_autofree char *once = resaved(text, &error);
    if (!judged(once, &error))
        return false;
    g_autofree char *twice = resaved(once, &error);
    assert_string_equal(once, twice ? twice : error.message);
    return true;
}

static char *resaved_regions(struct bytes input, struct error *error)
{
    size_t count = 0;
    g_autofree struct dve_region *regions = region_file_read(file_of(input), &count, error);
    return regions ? region_file_text(regions, count) : NULL;
}

bool fuzz_regions(struct bytes input)
{
    struct error error = {0};
    g_autofree char *once = resaved_regions(input, &error);
    if (!judged(once, &error))
        return false;
    g_autofree char *twice = resaved_regions((struct bytes){(uint8_t *)once, strlen(once)}, &error);
    assert_string_equal(once, twice ? twice : error.message);
    return true;
}

/* The names are only read, never looked up or called. */
bool fuzz_hosts(struct bytes input)
{
    struct error error = {0};
    g_autoptr(GPtrArray) hosts = hosts_new();
    if (!judged(hosts_read(hosts, file_of(input), &error), &error))
        return false;
    assert_in_range(hosts->len, 1, HOST_LIMIT);
    for (unsigned i = 0; i < hosts->len; i++) {
        const struct host *host = hosts->pdata[i];
        assert_true(*host->name && *host->name != '-');
    }
    return true;
}

bool fuzz_sites(struct bytes input)
{
    struct error error = {0};
    struct site_table *table = site_table_read(file_of(input), &error);
    if (!judged(table, &error))
        return false;
    for (uint32_t site = 0, found = 0; site < table->count; site++) {
        assert_true(site_table_find(table, table->names[site], &found, &error) && found == site);
        assert_true(site_table_one_way(table, site, site) >= 0);
    }
    site_table_free(table);
    return true;
}
