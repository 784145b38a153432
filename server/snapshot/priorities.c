#include "server/snapshot/priorities.h"

#include <math.h>

/* As in the weighted error, neighbours within a tenth of the radius all count alike. */
static float distance_weight(const struct dve_viewer *viewer, const struct dve_candidate *candidate)
{
    const float near = viewer->radius / 10;
    return near / (candidate->distance > near ? candidate->distance : near);
}

static void rank_round_robin(const struct dve_viewer *viewer, const struct dve_candidate *candidates,
                             size_t count, float *priorities)
{
    for (size_t i = 0; i < count; i++)
        priorities[i] = candidates[i].unsent + viewer->period;
}

/* The cube root did best of the powers tried, and so did hurrying newcomers. */
static void rank_distance(const struct dve_viewer *viewer, const struct dve_candidate *candidates,
                          size_t count, float *priorities)
{
    for (size_t i = 0; i < count; i++) {
        const struct dve_candidate *candidate = &candidates[i];
        const float weight = cbrtf(distance_weight(viewer, candidate)) * (candidate->is_new ? 5.0F : 1);
        priorities[i] = weight * (candidate->unsent + viewer->period);
    }
}

static void rank_error(const struct dve_viewer *viewer, const struct dve_candidate *candidates, size_t count,
                       float *priorities)
{
    for (size_t i = 0; i < count; i++) {
        const struct dve_candidate *candidate = &candidates[i];
        /* What is owed counts as an error that grows, so that it goes in the end. */
        const float owed = candidate->is_new ? viewer->radius * 0.1F : 2 * viewer->precision;
        const float error = candidate->error + (float)candidate->is_owed * owed * (1 + candidate->unsent);
        priorities[i] = error * distance_weight(viewer, candidate) / candidate->bits;
    }
}

static const void *const PRIORITIES[] = {
    &(const struct dve_priority){DVE_PRIORITY_VERSION, "round-robin", .rank = rank_round_robin},
    &(const struct dve_priority){DVE_PRIORITY_VERSION, "distance", .rank = rank_distance},
    &(const struct dve_priority){DVE_PRIORITY_VERSION, "error", .goes_by_error = true, .rank = rank_error},
    NULL,
};

const struct dve_priority *priority_find(const char *name, struct error *error)
{
    const struct dve_priority *hooks =
        plugin_find(PLUGIN_PRIORITY, DVE_PRIORITY_VERSION, name, PRIORITIES, error);
    return hooks && (hooks->rank || error_input(error, "%s: a priority needs a rank function", name)) ? hooks
                                                                                                      : NULL;
}

bool priority_open(struct priority *priority, const struct scenario *scenario, struct error *error)
{
    *priority = (struct priority){priority_find(scenario->priority, error)};
    if (!priority->hooks)
        return false;
    plugin_init(&priority->plugin, PLUGIN_PRIORITY, priority->hooks, scenario->params, scenario->seed,
                scenario->aoi);
    if (priority->hooks->create)
        priority->state = priority->hooks->create(&priority->plugin.setup);
    if (plugin_start(&priority->plugin, error))
        return true;
    priority_close(priority);
    return false;
}

void priority_close(struct priority *priority)
{
    plugin_destroy(priority->hooks->destroy, priority->state);
}
