#include "bench/run/sim/sim.h"

#include <glib.h>
#include <unistd.h>

#include "bench/run/check/check.h"
#include "bench/run/costs/machine_file.h"
#include "bench/run/sim/watchdog.h"
#include "bench/support/interrupts/interrupts.h"
#include "bench/support/output/folder.h"
#include "bench/support/progress/progress.h"
#include "common/base/descriptors.h"
#include "common/part/layout.h"
#include "common/part/part.h"
#include "common/scenario/inputs.h"

#define TICK (50 * MILLISECOND)
#define LONGEST_DECISION (30 * SECOND) /* of real time, and a millisecond more for each avatar */

struct sim {
    struct cluster_hooks hooks;
    const struct sim_request *request;
    const char *folder;
    struct cpu_costs costs; /* if the scenario names a machine */
    struct error failure;   /* the first part that could not be written */
};

/* One daemon's part, behind a journal that also shows its events to the observer. */
struct recorder {
    struct journal journal;
    struct sim_observer *observer;
    struct part *part; /* NULL if it could not be opened */
    nanos next_sample;
};

static void record_event(struct journal *journal, const struct event *event)
{
    const struct recorder *recorder = (struct recorder *)journal;
    if (recorder->part)
        part_journal(recorder->part)->event(part_journal(recorder->part), event);
    if (recorder->observer && recorder->observer->logged)
        recorder->observer->logged(recorder->observer, event);
}

static void record_delivery(struct journal *journal, struct delivery delivery)
{
    const struct recorder *recorder = (struct recorder *)journal;
    if (recorder->part)
        part_journal(recorder->part)->delivery(part_journal(recorder->part), delivery);
}

static void record_sighting(struct journal *journal, const struct sighting *sighting)
{
    const struct recorder *recorder = (struct recorder *)journal;
    if (recorder->part)
        part_journal(recorder->part)->sighting(part_journal(recorder->part), sighting);
}

static void note_failure(struct sim *sim, const struct error *error)
{
    if (!sim->failure.status)
        sim->failure = *error;
}

static struct journal *begin(struct cluster_hooks *hooks, struct process *process)
{
    struct sim *sim = (struct sim *)hooks;
    struct recorder *recorder = process->data = NEW(struct recorder);
    g_autofree char *folder = g_build_filename(sim->folder, RUN_PARTS, process->name, NULL);
    struct error error;
    *recorder = (struct recorder){{record_event, record_delivery, record_sighting},
                                  sim->request->observer,
                                  part_open(folder, PART_SIMULATED, &error)};
    if (!recorder->part) {
        note_failure(sim, &error);
    } else if (!strcmp(process->name, "main")) {
        g_autofree char *text = scenario_to_text(sim->request->scenario);
        part_save_scenario(recorder->part, text);
    }
    return &recorder->journal;
}

static void turn(struct cluster_hooks *hooks, struct process *process)
{
    (void)hooks;
    struct recorder *recorder = process->data;
    if (recorder->part)
        node_wake(process->node, part_sample_when_due(recorder->part, &process->core->measures,
                                                      node_now(process->node), &recorder->next_sample));
}

static void end(struct cluster_hooks *hooks, struct process *process)
{
    struct recorder *recorder = process->data;
    struct core *core = process->core;
    const nanos run_time = core_run_time(core, node_now(process->node));
    struct error error;
    if (core->state == CORE_FAILED && !core->measures.problems.count)
        measures_add_problem(&core->measures, PROBLEM_PROCESS, "%s ended early: %s", process->name,
                             core->error.message);
    if (recorder->part && run_time >= 0)
        part_sample(recorder->part, &core->measures, run_time);
    if (recorder->part &&
        !part_close(recorder->part, core->state == CORE_KILLED ? NULL : &core->measures, &error))
        note_failure((struct sim *)hooks, &error);
    free(recorder);
}

/* So that a killed simulation, like a killed run, leaves parts that all reach the same moment. */
static void flush_when_due(const struct cluster *cluster, int64_t *due)
{
    if (g_get_monotonic_time() < *due)
        return;
    for (size_t i = 0; i < cluster->processes.count; i++) {
        const struct process *process = cluster->processes.items[i];
        struct part *part = process->core ? ((struct recorder *)process->data)->part : NULL;
        if (part)
            part_flush(part);
    }
    *due = g_get_monotonic_time() + SAMPLE_INTERVAL / MICROSECOND;
}

/* NULL if the scenario names no plug-in. */
static struct watchdog *watch_plugin(const struct scenario *scenario)
{
    g_autoptr(GArray) inputs = scenario_inputs(scenario);
    g_autoptr(GString) paths = g_string_new(NULL);
    for (guint i = 0; i < inputs->len; i++) {
        const struct scenario_input *input = &g_array_index(inputs, struct scenario_input, i);
        if (input->kind == INPUT_PLUGIN)
            g_string_append_printf(paths, "%s%s", paths->len ? " or " : "", input->path);
    }
    return paths->len ? watchdog_start(paths->str, LONGEST_DECISION + scenario->avatars * MILLISECOND) : NULL;
}

static bool watched_step(struct cluster *cluster, struct watchdog *watchdog)
{
    watchdog_toggle(watchdog);
    const bool is_running = cluster_step(cluster);
    watchdog_toggle(watchdog);
    return is_running;
}

static void simulate(struct sim *sim)
{
    const struct sim_request *request = sim->request;
    struct sim_observer *observer = request->observer;
    struct progress *progress = request->quiet ? NULL : progress_new("simulating");
    struct cluster *cluster = cluster_new(&(struct cluster_settings){
        request->scenario, &sim->hooks, 1, .costs = request->scenario->machine ? &sim->costs : NULL});
    if (observer && observer->begin)
        observer->begin(observer, cluster, sim->folder);
    bool stopping = false;
    nanos next_tick = 0;
    int64_t next_flush = 0;
    struct watchdog *watchdog = watch_plugin(request->scenario);
    while (!sim->failure.status && watched_step(cluster, watchdog)) {
        const nanos run_time = cluster_run_time(cluster);
        if (!stopping && interrupts_count()) {
            stopping = true;
            cluster_stop(cluster);
        }
        if (run_time < next_tick)
            continue;
        next_tick = run_time + TICK;
        flush_when_due(cluster, &next_flush);
        progress_update(progress, fmin(1, (double)run_time / (double)scenario_window(request->scenario).end),
                        NULL);
        if (observer && observer->tick)
            observer->tick(observer, run_time);
    }
    watchdog_stop(watchdog);
    cluster_free(cluster);
    if (observer && observer->end)
        observer->end(observer);
    progress_free(progress);
}

static bool prepare(const struct scenario *scenario, struct cpu_costs *costs, struct error *error)
{
    if (scenario->machine && !scenario_check_prediction(scenario, error))
        return false;
    if (scenario->dis_listen)
        return error_input(error, "a simulation has no sockets, so `dis-listen` needs `dve run`");
    json_auto_t *machine = scenario->machine ? machine_file_read(scenario->machine, costs, error) : NULL;
    return (machine || !scenario->machine) && scenario_check(scenario, error);
}

bool sim_check(const struct scenario *scenario, struct error *error)
{
    return prepare(scenario, &(struct cpu_costs){0}, error);
}

bool sim_run(const struct sim_request *request, struct run_outcome *outcome, struct error *error)
{
    *outcome = (struct run_outcome){0};
    struct cpu_costs costs = {0};
    if (!prepare(request->scenario, &costs, error) ||
        !(outcome->folder = folder_create(request->out, "sim", error)))
        return false;
    const int lock = results_begin_in_place(outcome->folder);
    descriptors_raise_limit();
    interrupts_catch();
    struct sim sim = {{begin, turn, end}, request, outcome->folder, costs};
    simulate(&sim);
    if (sim.failure.status)
        *error = sim.failure;
    else
        outcome->summary =
            results_write_in_place((struct results_request){.out = outcome->folder,
                                                            .scenario = request->scenario,
                                                            .interrupted = interrupts_count() > 0,
                                                            .quiet = request->quiet},
                                   error);
    outcome->interrupted = interrupts_count() > 0;
    interrupts_release();
    if (lock >= 0)
        close(lock);
    return outcome->summary;
}
