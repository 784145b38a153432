#include "bench/study/trials/trial.h"

#include "bench/run/check/check.h"
#include "bench/run/launch/launch.h"
#include "bench/run/sim/sim.h"
#include "bench/run/verdict/verdict.h"
#include "bench/support/interrupts/interrupts.h"
#include "bench/support/output/folder.h"
#include "common/base/memory.h"

struct follower {
    struct launch_observer live;
    struct sim_observer simulated;
    const struct trial_request *request;
};

void trial_progress_update(const struct trial_progress *progress, double done)
{
    progress_update(progress->line, progress->from + fmin(1, done) * (progress->to - progress->from),
                    progress->detail);
}

static void show(const struct trial_request *request, nanos run_time)
{
    trial_progress_update(&request->progress,
                          (double)run_time / (double)scenario_window(request->scenario).end);
}

static void on_live_tick(struct launch_observer *observer, nanos run_time)
{
    show(CONTAINER_OF(observer, struct follower, live)->request, run_time);
}

static void on_simulated_tick(struct sim_observer *observer, nanos run_time)
{
    show(CONTAINER_OF(observer, struct follower, simulated)->request, run_time);
}

bool trial_check(const struct scenario *scenario, const struct launch_options *launch, struct error *error)
{
    return launch ? launch_check(scenario, launch, error) : sim_check(scenario, error);
}

json_t *trial_run(const struct trial_request *request, struct error *error)
{
    struct follower follower = {{.tick = on_live_tick}, {.tick = on_simulated_tick}, request};
    struct run_outcome outcome = {.interrupted = interrupts_count() > 0};
    if (!outcome.interrupted && request->launch)
        launch_run(
            &(struct launch_request){request->scenario, request->launch, request->out, &follower.live, true},
            &outcome, error);
    else if (!outcome.interrupted)
        sim_run(&(struct sim_request){request->scenario, request->out, &follower.simulated, true}, &outcome,
                error);
    json_t *summary = NULL;
    if (outcome.interrupted || results_status(outcome.summary) == STATUS_INTERRUPTED)
        error_set(error, STATUS_INTERRUPTED, "interrupted");
    else
        summary = json_incref(outcome.summary);
    run_outcome_clear(&outcome);
    return summary;
}

json_t *trial_run_or_retry(const struct trial_request *request, struct error *error)
{
    json_auto_t *first = trial_run(request, error);
    if (!first || !request->launch || results_status(first) == STATUS_DONE)
        return json_incref(first);
    tree_remove(request->out);
    json_auto_t *second = trial_run(request, error);
    if (!second)
        return NULL;
    json_array_append_new(
        json_object_get(second, "notes"),
        json_sprintf("this is a second try; the first was invalid: %s", verdict_read(first).problem));
    return folder_write_json(request->out, "summary.json", second, error) ? json_incref(second) : NULL;
}
