#include "common/alloc/graph/update_rate.h"

#include <string.h>

#define FADING 0.7       /* a quarter's weight, as a share of the one before */
#define MOST_INTERVALS 4 /* the far future weighs at most this many intervals' updates */
#define MOST_MOVES 1.6   /* and at most the price of this many moves */

void update_rate_init(struct update_rate *rate, nanos interval)
{
    *rate = (struct update_rate){.interval = interval, .start = NEVER};
    /* One update a second, until there is something to go by. */
    for (size_t quarter = 0; quarter < QUARTERS; quarter++)
        rate->expected[quarter] = nanos_to_seconds(interval) / QUARTERS;
}

void update_rate_notify(struct update_rate *rate, const struct dve_world *world, enum dve_event event,
                        uint32_t slot)
{
    if (event == DVE_CLIENT_MOVED)
        rate->told += 1.0 + world->clients[slot].missing;
}

static double sum(const double *updates)
{
    double total = 0;
    for (size_t moment = 0; moment < MOMENTS; moment++)
        total += updates[moment];
    return total;
}

void update_rate_observe(struct update_rate *rate, const struct dve_world *world, bool planning)
{
    const double elapsed =
        rate->start == NEVER ? 0 : (double)(world->time - rate->start) / (double)rate->interval;
    rate->present = world->client_count ? rate->told / world->client_count : 0;
    rate->told = 0;
    rate->counted[(size_t)fmin(elapsed * QUARTERS, QUARTERS)] += rate->present;
    if (!planning)
        return;
    if (elapsed >= 1 && sum(rate->counted) > 0)
        memcpy(rate->expected, rate->counted, sizeof rate->expected);
    memset(rate->counted, 0, sizeof rate->counted);
    rate->start = world->time;
}

struct scene_weights update_rate_weights(const struct update_rate *rate, size_t firm, double worth)
{
    const double per_interval = sum(rate->expected);
    struct scene_weights result = {.present = rate->present};
    double *weights = result.moments, fading = 1;
    for (size_t quarter = firm; quarter < QUARTERS; quarter++) {
        weights[quarter] = rate->expected[quarter] * fading;
        fading *= FADING;
    }
    weights[QUARTERS] = per_interval * fading;
    const double later = 1 / (1 / (MOST_INTERVALS * per_interval) + 1 / (MOST_MOVES * worth + 1e-9));
    const double scale = later / sum(weights);
    for (size_t moment = 0; moment < MOMENTS; moment++)
        weights[moment] = moment < firm ? rate->expected[moment] : weights[moment] * scale;
    return result;
}
