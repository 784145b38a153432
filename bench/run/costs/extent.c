#include "bench/run/costs/extent.h"

#include <math.h>

#include "bench/run/check/check.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/readable.h"
#include "common/scenario/classes.h"

/* Costs change slowly, so a little beyond a probe is as good as at it. */
#define LEEWAY 1.25

static const struct {
    const char *key, *phrase;
} DIMENSIONS[DIMENSION_KINDS] = {
    [DIMENSION_SERVERS] = {"servers", "servers"},
    [DIMENSION_AVATARS] = {"avatars", "avatars on a server"},
    [DIMENSION_UDP_SOCKETS] = {"udp_sockets", "UDP clients on a server"},
    [DIMENSION_TCP_SOCKETS] = {"tcp_sockets", "TCP clients on a server"},
    [DIMENSION_NEIGHBOURS] = {"neighbours", "neighbours for each avatar"},
};

double server_sockets(const struct scenario *scenario, double avatars)
{
    return fmin(avatars, ceil((double)scenario->avatars / scenario->bots_per_socket));
}

void extent_add_server(struct extent *extent, const struct scenario *scenario, const uint64_t *counts,
                       const int64_t *gauges)
{
    const bool has_snapshots = scenario->replication == REPLICATION_SNAPSHOT;
    const double pairs = (double)counts[has_snapshots ? COUNT_SNAPSHOT_NEIGHBOURS : COUNT_SERVER_DELIVERIES];
    const double occasions = (double)counts[has_snapshots ? COUNT_SNAPSHOTS : COUNT_MOVES_IN];
    const double avatars = (double)gauges[GAUGE_PEAK_AVATARS];
    struct extent own = {{
        [DIMENSION_SERVERS] = scenario_servers_planned(scenario),
        [DIMENSION_AVATARS] = avatars,
        [DIMENSION_NEIGHBOURS] = occasions > 0 ? round(pairs / occasions) : 0,
    }};
    own.most[scenario->transport == TRANSPORT_TCP ? DIMENSION_TCP_SOCKETS : DIMENSION_UDP_SOCKETS] =
        server_sockets(scenario, avatars);
    for (int i = 0; i < DIMENSION_KINDS; i++)
        extent->most[i] = fmax(extent->most[i], own.most[i]);
}

json_t *extent_json(const struct extent *extent)
{
    json_t *object = json_object();
    for (int i = 0; i < DIMENSION_KINDS; i++)
        json_object_set_new(object, DIMENSIONS[i].key, json_integer((json_int_t)extent->most[i]));
    return object;
}

json_t *extent_beyond(const struct extent *extent, const json_t *probed)
{
    json_t *phrases = json_array();
    for (int i = 0; i < DIMENSION_KINDS; i++) {
        const double most = fmax(field_number(probed, DIMENSIONS[i].key), 0);
        if (extent->most[i] > most * LEEWAY)
            json_array_append_new(phrases, json_sprintf("%s %s (probed: %s)", readable(extent->most[i]).text,
                                                        DIMENSIONS[i].phrase, readable(most).text));
    }
    return phrases;
}
