#include "bench/run/results/prediction.h"

#include "bench/offline/eval/eval.h"
#include "bench/run/results/figures.h"
#include "common/movement/downsample.h"
#include "common/scenario/classes.h"

/* The run's logs, where an update stands only for those of its left-out moves that were in the window. The
 * rest would add up to one log resolution of warm-up to the prediction. */
struct windowed_source {
    struct event_source source;
    struct event_source *logs;
    const struct scenario *scenario;
    nanos start, longest_period;
};

static enum read_status next_in_window(struct event_source *source, struct logged_event *next,
                                       struct error *error)
{
    const struct windowed_source *windowed = CONTAINER_OF(source, struct windowed_source, source);
    const enum read_status status = windowed->logs->next(windowed->logs, next, error);
    struct event *event = &next->event;
    if (status != READ_OK || event->type != EVENT_CLIENT_UPDATE || event->time < windowed->start)
        return status;
    const nanos elapsed = event->time - windowed->start;
    if (event->missing > elapsed / windowed->longest_period) {
        const nanos period = avatar_traits(windowed->scenario, (uint32_t)event->client).move_period;
        event->missing = (uint32_t)nanos_min(event->missing, elapsed / period);
    }
    return status;
}

static double share_read(const struct event_source *source)
{
    const struct event_source *logs = CONTAINER_OF(source, struct windowed_source, source)->logs;
    return logs->progress(logs);
}

static bool show_progress(void *collection, double done)
{
    progress_update(((struct collection *)collection)->progress, 0.65 + 0.35 * done, "replaying logs");
    return true;
}

static bool evaluate_logs(struct collection *collection, struct eval_result *result, struct error *error)
{
    struct eval_settings settings = eval_settings_default(neighbourhood_circle(collection->scenario->aoi));
    settings.from = collection->window.start;
    settings.to = collection->window.end;
    settings.observer = (struct eval_observer){.context = collection, .progress = show_progress};
    struct windowed_source windowed = {
        .source = {.next = next_in_window, .progress = share_read},
        .logs = source_from_paths(&collection->request->out, 1, eval_needed_logfiles(&settings), error),
        .start = collection->window.start,
        .scenario = collection->scenario,
        .longest_period = nanos_max(collection->scenario->move_period,
                                    scenario_extremes(collection->scenario).longest_period)};
    const bool evaluated = windowed.logs && eval_source(&settings, &windowed.source, result, error);
    source_close(windowed.logs);
    return evaluated;
}

static json_t *compare_counts(uint64_t predicted, uint64_t measured)
{
    return json_pack("{sI sI so}", "predicted", (json_int_t)predicted, "measured", (json_int_t)measured,
                     "ratio", figure_json(measured ? (double)predicted / (double)measured : NAN));
}

static json_t *pack(nanos log_resolution, json_t *deliveries, json_t *interserver_deliveries)
{
    return json_pack("{sf so so}", "log_resolution_s", nanos_to_seconds(log_resolution), "deliveries",
                     deliveries, "interserver_deliveries", interserver_deliveries);
}

json_t *prediction_outline(void)
{
    return pack(0, compare_counts(0, 0), compare_counts(0, 0));
}

json_t *prediction_json(struct collection *collection)
{
    if (collection->window.end <= collection->window.start || !collection->main || collection->engine ||
        !collection_count(collection, ROLE_SERVER) ||
        collection->scenario->replication != REPLICATION_FORWARD)
        return json_null();
    struct eval_result result;
    struct error error;
    if (!evaluate_logs(collection, &result, &error)) {
        remark(collection->notes, "there is no prediction from the logs: %s", error.message);
        return json_null();
    }
    const nanos resolution = collection->scenario->log_resolution;
    return pack(
        resolution == RESOLUTION_AUTO ? AUTO_LOG_TIME : resolution,
        compare_counts(result.deliveries, collection_sum(collection, ROLE_SERVER, COUNT_SERVER_DELIVERIES)),
        compare_counts(result.interserver_deliveries,
                       collection_sum(collection, ROLE_SERVER, COUNT_CROSS_DELIVERIES)));
}
