#include "bench/study/calibrate/calibrate.h"

#include <math.h>

#include "bench/run/costs/costs.h"
#include "bench/run/verdict/verdict.h"
#include "bench/study/calibrate/model.h"
#include "bench/study/calibrate/probes.h"
#include "bench/support/interrupts/interrupts.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/folder.h"
#include "bench/support/output/readable.h"
#include "bench/support/output/sheet.h"

#define LIVE_PART 0.85 /* of the time; simulating the probes takes the rest */
#define LEAST_DONE_SHARE 0.99
#define MOST_FAILED_SHARE 0.25
/* Nearer saturation, CPU time says more about the length of the window than about the work. */
#define MOST_BUSY_PERCENT 85

enum {
    MOST_SLOWDOWN = 4,
};

struct calibration {
    const struct calibrate_request *request;
    char *folder; /* holds the one run in hand */
    json_t *probes, *hardware;
};

/* Why the run's CPU time is not that of the work that its scenario names; NULL if it is. Bots that were late
 * spoil the round trips, but not that. */
static const char *objection(const json_t *run)
{
    const struct run_verdict verdict = verdict_read(run);
    if (!verdict.valid && verdict.cause != PROBLEM_BOTS)
        return verdict.problem;
    if (verdict.overloaded || verdict.done_share < LEAST_DONE_SHARE ||
        results_overall(run, "cpu_percent", OVERALL_MOST) > MOST_BUSY_PERCENT)
        return "the servers or the bots could not keep up";
    return results_overall(run, "cpu_percent", OVERALL_MEAN) > 0 ? NULL : "no CPU time was measured";
}

static bool runs_daemon(const json_t *host, const char *prefix)
{
    for_each_item (daemon, field_at(host, "daemons"))
        if (g_str_has_prefix(json_string_value(daemon), prefix))
            return true;
    return false;
}

/* One file describes one kind of hardware. */
static bool note_hardware(struct calibration *calibration, const json_t *run, struct error *error)
{
    for_each_item (host, field_at(run, "hosts")) {
        if (!runs_daemon(host, "s"))
            continue;
        const char *cpu = field_string(host, "cpu", "an unknown CPU");
        if (!calibration->hardware)
            calibration->hardware =
                json_pack("{sO ss sO? ss}", "host", field_at(host, "name"), "cpu", cpu, "cores",
                          field_at(host, "cores"), "network", runs_daemon(host, "bots") ? "loopback" : "LAN");
        if (!field_is(calibration->hardware, "cpu", cpu))
            return error_input(error,
                               "the servers' hosts differ, with %s and %s; calibrate each kind by itself",
                               field_string(calibration->hardware, "cpu", ""), cpu);
    }
    return true;
}

/* A wake-up costs less on the waker's own core, so servers that the scheduler may put beside the bots vary by
 * a third from run to run. They are pinned, unless the hosts refuse that for want of cores. */
static json_t *run_probe(const struct calibration *calibration, const char *options,
                         struct trial_progress progress, struct error *error)
{
    struct scenario *scenario = probe_scenario(options, error);
    if (!scenario)
        return NULL;
    g_autofree char *out = g_build_filename(calibration->folder, "probe", NULL);
    const struct trial_request request = {scenario, &calibration->request->launch, out, progress};
    scenario->pin = true;
    json_t *run = trial_run(&request, error);
    tree_remove(out);
    if (!run && error->status == STATUS_BAD_INPUT) {
        scenario->pin = false;
        run = trial_run(&request, error);
        tree_remove(out);
    }
    scenario_free(scenario);
    return run;
}

/* Adds the probe, at half or a quarter of its rate if need be. */
static bool measure(struct calibration *calibration, const struct probe_world *world,
                    struct trial_progress progress, struct error *error)
{
    for (unsigned slowdown = 1; slowdown <= MOST_SLOWDOWN; slowdown *= 2) {
        g_autofree char *options = probe_options(world, slowdown);
        json_auto_t *run = run_probe(calibration, options, progress, error);
        if (!run || !note_hardware(calibration, run, error))
            return false;
        if (!objection(run)) {
            const double percent = results_overall(run, "cpu_percent", OVERALL_MEAN);
            json_array_append_new(calibration->probes, json_pack("{ss sf}", "options", options, "cpu_percent",
                                                                 ceil(percent * 1000) / 1000));
            return true;
        }
        error_failed(error, "%s", objection(run));
    }
    return false;
}

static bool measure_all(struct calibration *calibration, struct progress *line, struct error *error)
{
    g_autoptr(GPtrArray) worlds = g_ptr_array_new();
    for (size_t i = 0; i < PROBE_WORLD_COUNT; i++)
        if (PROBE_WORLDS[i].is_in_quick || !calibration->request->is_quick)
            g_ptr_array_add(worlds, (void *)&PROBE_WORLDS[i]);
    const double step = LIVE_PART / worlds->len;
    for (guint i = 0, failed = 0; i < worlds->len; i++) {
        g_autofree char *detail = g_strdup_printf("probe %u of %u", i + 1, worlds->len);
        if (measure(calibration, worlds->pdata[i],
                    (struct trial_progress){line, i * step, (i + 1) * step, detail}, error))
            continue;
        /* If not even the first world starts, the hosts or the launch options are at fault. */
        if (error->status == STATUS_INTERRUPTED || !calibration->hardware)
            return false;
        if (++failed > MOST_FAILED_SHARE * worlds->len)
            return error_context(
                error, "this machine is too noisy or too small to calibrate: %u of %u probes failed", failed,
                i + 1);
        progress_hide(line);
        fprintf(stderr, "dve: %s is left out: %s\n", detail, error->message);
    }
    return true;
}

json_t *calibrate_run(const struct calibrate_request *request, struct error *error)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *folder = g_dir_make_tmp("dve-calibrate-XXXXXX", &failure);
    if (!folder) {
        error_failed(error, "%s", failure->message);
        return NULL;
    }
    json_auto_t *probes = json_array();
    struct calibration calibration = {request, folder, probes};
    struct progress *line = progress_new("calibrating");
    interrupts_catch();
    json_t *file = measure_all(&calibration, line, error)
                       ? model_build(probes, calibration.hardware,
                                     (struct trial_progress){line, LIVE_PART, 1, "fitting"}, error)
                       : NULL;
    tree_remove(folder);
    interrupts_release();
    progress_free(line);
    json_decref(calibration.hardware);
    return file;
}

char *calibrate_table(const json_t *file)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s, %s, from %zu probes\n\n", field_string(file, "hardware.cpu", ""),
                    field_string(file, "hardware.network", ""), json_array_size(field_at(file, "probes")));
    g_autoptr(sheet) cells = sheet_new(1);
    sheet_cells(cells, (const char *[]){"Operation", "Microseconds", "More when cold", NULL});
    for (int op = 0; op < OP_KINDS; op++) {
        const json_t *cost = field_at(field_at(file, "costs_us"), OPERATION_NAMES[op]);
        sheet_row(cells);
        sheet_cells(cells, (const char *[]){OPERATION_NAMES[op], readable(field_number(cost, "warm")).text,
                                            readable(field_number(cost, "cold")).text, NULL});
    }
    sheet_append_text(cells, text);
    g_string_append_printf(
        text,
        "\nEach probe's CPU, predicted from the others, was off by %.1f%% at the median and "
        "%.1f%% at worst.\n",
        100 * field_number(file, "error.median"), 100 * field_number(file, "error.worst"));
    return g_string_free(text, FALSE);
}
