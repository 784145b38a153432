#include "common/alloc/graph/tempo.h"

#include <string.h>

#define FADING 0.7       /* of each later quarter */
#define MOST_INTERVALS 4 /* that the uncertain future counts for */
#define MOST_MOVES 1.6   /* the same, in the price of a move */

void tempo_init(struct tempo *tempo, nanos interval)
{
    *tempo = (struct tempo){.interval = interval, .start = NEVER};
    /* One update a second, until there is something to go by. */
    for (size_t quarter = 0; quarter < QUARTERS; quarter++)
        tempo->expected[quarter] = nanos_to_seconds(interval) / QUARTERS;
}

void tempo_notify(struct tempo *tempo, const struct dve_world *world, enum dve_event event, uint32_t slot)
{
    if (event == DVE_CLIENT_MOVED)
        tempo->told += 1.0 + world->clients[slot].missing;
}

static double sum(const double *updates)
{
    double total = 0;
    for (size_t moment = 0; moment < MOMENTS; moment++)
        total += updates[moment];
    return total;
}

void tempo_observe(struct tempo *tempo, const struct dve_world *world, bool planning)
{
    const double elapsed =
        tempo->start == NEVER ? 0 : (double)(world->time - tempo->start) / (double)tempo->interval;
    tempo->present = world->client_count ? tempo->told / world->client_count : 0;
    tempo->told = 0;
    tempo->counted[(size_t)fmin(elapsed * QUARTERS, QUARTERS)] += tempo->present;
    if (!planning)
        return;
    if (elapsed >= 1 && sum(tempo->counted) > 0)
        memcpy(tempo->expected, tempo->counted, sizeof tempo->expected);
    memset(tempo->counted, 0, sizeof tempo->counted);
    tempo->start = world->time;
}

struct emphasis tempo_emphasis(const struct tempo *tempo, size_t firm, double worth)
{
    const double per_interval = sum(tempo->expected);
    struct emphasis emphasis = {.present = tempo->present};
    double *weights = emphasis.moments, fading = 1;
    for (size_t quarter = firm; quarter < QUARTERS; quarter++) {
        weights[quarter] = tempo->expected[quarter] * fading;
        fading *= FADING;
    }
    weights[QUARTERS] = per_interval * fading;
    const double later = 1 / (1 / (MOST_INTERVALS * per_interval) + 1 / (MOST_MOVES * worth + 1e-9));
    const double scale = later / sum(weights);
    for (size_t moment = 0; moment < MOMENTS; moment++)
        weights[moment] = moment < firm ? tempo->expected[moment] : weights[moment] * scale;
    return emphasis;
}
