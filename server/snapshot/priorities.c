#include "server/snapshot/priorities.h"

#include <math.h>

#include "common/base/memory.h"
#include "common/text/suggest.h"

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

static void rank_distance(const struct dve_viewer *viewer, const struct dve_candidate *candidates,
                          size_t count, float *priorities)
{
    for (size_t i = 0; i < count; i++)
        priorities[i] =
            (candidates[i].unsent + viewer->period) * sqrtf(distance_weight(viewer, &candidates[i]));
}

static void rank_error(const struct dve_viewer *viewer, const struct dve_candidate *candidates, size_t count,
                       float *priorities)
{
    const float ahead = viewer->lag + 0.1F, tolerance = 2 * viewer->precision;
    for (size_t i = 0; i < count; i++) {
        const struct dve_candidate *candidate = &candidates[i];
        const float x = candidate->error_x + candidate->error_vx * ahead;
        const float y = candidate->error_y + candidate->error_vy * ahead;
        float error = sqrtf(x * x + y * y);
        error = error > tolerance ? error : 0;
        if (candidate->is_owed)
            error += (candidate->is_new ? viewer->radius / 10 : tolerance) * (1 + candidate->unsent);
        priorities[i] = error * distance_weight(viewer, candidate) / candidate->bits;
    }
}

static const struct dve_priority PRIORITIES[] = {
    {"round-robin", .rank = rank_round_robin},
    {"distance", .rank = rank_distance},
    {"error", .trusts_prediction = true, .rank = rank_error},
};

const struct dve_priority *priority_find(const char *name, struct error *error)
{
    return FIND_ROW(PRIORITIES, "priority", name, error);
}
