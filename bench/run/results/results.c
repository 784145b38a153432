#include "bench/run/results/results.h"

#include "bench/run/check/engine.h"
#include "bench/run/check/unused.h"
#include "bench/run/results/engine.h"
#include "bench/run/results/figures.h"
#include "bench/run/results/logs.h"
#include "bench/run/results/machine.h"
#include "bench/run/results/network.h"
#include "bench/run/results/prediction.h"
#include "bench/run/results/replication.h"
#include "bench/run/results/scoring.h"
#include "bench/run/results/summary.h"
#include "bench/run/results/validity.h"
#include "bench/run/verdict/verdict.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/folder.h"
#include "common/scenario/saved.h"

/* With the actions taken during the run, so that both scoring and a repeat see them. */
static bool write_scenario(struct collection *collection, struct error *error)
{
    for (size_t i = 0; collection->main && i < collection->main->measures.actions.count; i++) {
        struct timed_action action;
        if (timed_action_parse(collection->main->measures.actions.items[i], &action, error))
            scenario_add_action(collection->scenario, &action);
        else
            collection_add_problem(collection, PROBLEM_RECORDS,
                                   "an action taken during the run cannot be saved: %s", error->message);
    }
    return scenario_save(collection->scenario, collection->request->out, error);
}

static bool write_distributions(const struct collection *collection, struct round_trips *all,
                                struct error *error)
{
    if (collection->engine)
        return true;
    all->mean = collection->merged->asr_mean;
    for (size_t i = 0; i < collection->merged->round_trips.count; i++) {
        histogram_merge(&all->asr, &collection->merged->round_trips.items[i]->asr);
        histogram_merge(&all->last_ack, &collection->merged->round_trips.items[i]->last_ack);
    }
    if (collection->scenario->replication == REPLICATION_SNAPSHOT)
        return histogram_write_csv(collection->request->out, "response_histogram.csv", &all->asr, error);
    return histogram_write_csv(collection->request->out, "asr_histogram.csv", &all->asr, error) &&
           histogram_write_csv(collection->request->out, "last_ack_histogram.csv", &all->last_ack, error);
}

static void note_unused_options(struct collection *collection)
{
    g_autoptr(GPtrArray) unused = collection->engine
                                      ? scenario_unused_by_engine(collection->scenario)
                                      : scenario_unused_options(collection->scenario, collection->simulated);
    for (guint i = 0; i < unused->len; i++)
        remark(collection->notes, "%s", (const char *)unused->pdata[i]);
}

static json_t *write_folder(struct collection *collection, struct findings *findings, struct error *error)
{
    if (!write_scenario(collection, error) || !logs_merge(collection, &findings->dropped_events, error) ||
        !activity_survey(collection, findings->activities, error) ||
        !write_distributions(collection, findings->all_trips, error))
        return NULL;
    network_count_drops(collection, findings->activities);
    validity_judge(collection, findings->activities);
    note_unused_options(collection);
    findings->awareness = scoring_awareness(collection, error);
    json_auto_t *views = findings->awareness ? scoring_view(collection, findings->all_trips, error) : NULL;
    if (!views)
        return NULL;
    findings->prediction = prediction_json(collection);
    findings->account = account_draw_up(collection, findings->activities);
    if (collection->engine)
        collection->served[0] = true; /* so that a target which was not measured is listed, with nulls */
    else
        account_judge(&findings->account, collection);
    json_auto_t *summary = summary_build(collection, findings);
    replication_add(summary, collection, views);
    if (!machine_add(summary, collection, error))
        return NULL;
    if (collection->engine)
        engine_amend_summary(summary, collection);
    return folder_write_json(collection->request->out, "summary.json", summary, error) ? json_incref(summary)
                                                                                       : NULL;
}

json_t *results_write(const struct results_request *request, struct error *error)
{
    struct collection collection;
    json_t *summary = NULL;
    if (collection_read(&collection, request, false, error)) {
        collection.progress = request->quiet ? NULL : progress_new("Collecting");
        struct findings findings = {.activities = memory_new(collection.parts.count, sizeof(struct activity)),
                                    .all_trips = NEW(struct round_trips)};
        summary = write_folder(&collection, &findings, error);
        json_decref(findings.awareness);
        json_decref(findings.prediction);
        free(findings.activities);
        free(findings.all_trips);
    }
    collection_clear(&collection);
    return summary;
}

struct scenario *results_check_parts(const char *const *parts, struct error *error)
{
    const struct results_request request = {.parts = parts};
    struct collection collection;
    struct scenario *scenario =
        collection_read(&collection, &request, true, error) ? scenario_copy(collection.scenario) : NULL;
    collection_clear(&collection);
    return scenario;
}

enum status results_status(const json_t *summary)
{
    if (field_is_true(summary, "interrupted"))
        return STATUS_INTERRUPTED;
    return verdict_read(summary).valid ? STATUS_DONE : STATUS_FAILED;
}
