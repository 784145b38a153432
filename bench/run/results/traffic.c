#include "bench/run/results/traffic.h"

#include <math.h>

#include "bench/run/results/figures.h"

static json_t *rank_json(const struct histogram *rates, double share)
{
    nanos rate = 0;
    return figure_json(histogram_percentile(rates, share, &rate) ? (double)rate / RATE_PARTS : NAN);
}

json_t *per_client_json(const struct collection *collection, const struct player_traffic *traffic)
{
    if (collection->scenario->bots_per_socket > 1 && !collection->engine)
        return json_null();
    json_t *json = json_object();
    for (int figure = 0; figure < TRAFFIC_FIGURES; figure++) {
        const struct histogram *rates = &traffic->rates[figure];
        g_autofree char *key = g_strconcat(TRAFFIC_NAMES[figure], "_per_s", NULL);
        json_object_set_new(json, key,
                            json_pack("{so so so so}", "mean",
                                      figure_json((double)traffic->totals[figure] / traffic->seconds), "p50",
                                      rank_json(rates, 0.5), "p99", rank_json(rates, 0.99), "max",
                                      rank_json(rates, 1)));
    }
    return json;
}
