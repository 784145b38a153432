/* A snapshot priority: neighbours within `close` of the radius go first, and the rest by how long they have
 * waited.
 *
 *     cc -shared -fPIC -O2 nearest.c -o nearest.so
 *     dve sim --replication snapshot --budget 32kbit --priority ./nearest.so --param close=0.5 */
#include <dve/priority.h>
#include <stdlib.h>

static const struct dve_param PARAMS[] = {
    {"close", "0.3", "the share of the radius within which neighbours go first"},
    {0},
};

static void *create(const struct dve_setup *setup)
{
    double *close = malloc(sizeof *close);
    *close = setup->number(setup, "close", 0, 1) * setup->radius;
    return close;
}

static void rank(const struct dve_viewer *viewer, const struct dve_candidate *candidates, size_t count,
                 float *priorities)
{
    const double *close = viewer->state;
    /* A far neighbour's priority grows while it waits, so that it too goes in the end. */
    for (size_t i = 0; i < count; i++) {
        const float weight = candidates[i].distance <= *close ? 10 : 1;
        priorities[i] = weight * (candidates[i].unsent + viewer->period);
    }
}

const struct dve_priority dve_priority_plugin = {
    .version = DVE_PRIORITY_VERSION,
    .name = "nearest",
    .params = PARAMS,
    .create = create,
    .rank = rank,
};
