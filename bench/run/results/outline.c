/* The summary of a run in which nothing happened, built by the code that builds real ones. */
#include "bench/run/check/check.h"
#include "bench/run/results/prediction.h"
#include "bench/run/results/replication.h"
#include "bench/run/results/scoring.h"
#include "bench/run/results/summary.h"

json_t *results_outline(const struct scenario *scenario, bool has_driver)
{
    struct saved_part *main = NEW(struct saved_part);
    struct collection collection = {.request = &(struct results_request){0},
                                    .main = main,
                                    .scenario = scenario_copy(scenario),
                                    .engine = has_driver ? json_object() : NULL,
                                    .merged = NEW(struct measures),
                                    .problems = json_array(),
                                    .causes = json_array(),
                                    .notes = json_array()};
    for (size_t i = 0; i < scenario->action_count; i++)
        if (scenario->actions[i].action == ACTION_KILL)
            ARRAY_PUSH(main->measures.faults) = (struct fault){.server = scenario->actions[i].server};
    ARRAY_PUSH(main->measures.faults) = (struct fault){0};
    const uint32_t servers = scenario_servers_planned(scenario);
    for (uint32_t id = 0; id < servers; id++)
        collection.served[id] = true;
    json_auto_t *awareness = scoring_outline(), *prediction = prediction_outline();
    json_auto_t *views = scoring_view_outline(scenario);
    const struct findings findings = {.all_trips = NEW(struct round_trips),
                                      .account = account_draw_up(&collection, NULL),
                                      .awareness = awareness,
                                      .prediction = prediction};
    json_t *summary = summary_build(&collection, &findings);
    replication_add(summary, &collection, views);
    free(findings.all_trips);
    collection_clear(&collection);
    measures_clear(&main->measures);
    free(main);
    return summary;
}
