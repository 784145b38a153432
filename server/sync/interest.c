/* interest: no replicas. Each server claims the cells within radius + margin of its avatars, and gets the
 * moves made in them. This file works out which cells those are, and coverage.c tells the peers. */
#include "server/sync/coverage.h"

#define PROCESSING_TIME (5 * MILLISECOND)

enum {
    SWEEP_BATCH = 500, /* avatars in a millisecond, so that a sweep does not show in round trips */
};

static const struct param PARAMS[] = {
    {"interest-cells", "6", "cells across one AOI radius"},
    {"interest-sweep", "5s", "how often a server looks for cells that it no longer needs"},
    {0},
};

/* The circle last covered for a resident: the AOI radius plus `margin` around `centre`. */
struct anchor {
    struct point centre;
    double margin;
};

struct interest {
    struct coverage coverage;
    double cell_size, lead_seconds;
    ARRAY(struct anchor) anchors; /* by resident slot */
    nanos sweep_interval, next_sweep;
    size_t swept;
};

static struct sync *create(struct sync_host *host, struct error *error)
{
    const struct scenario *scenario = host->scenario;
    double cells = 0;
    nanos sweep = 0;
    if (!param_number(scenario->params, &PARAMS[0], 0.5, 32, &cells, error) ||
        !param_period(scenario->params, &PARAMS[1], &sweep, error))
        return NULL;
    struct interest *interest = NEW(struct interest);
    interest->coverage.sync.host = host;
    /* Avatars that outrun the radius at each step would claim new tiles with every move. A trace's speed may
     * be a jump's. */
    const double step = scenario->trace ? 0 : scenario->speed * nanos_to_seconds(scenario->move_period);
    interest->cell_size = fmax(fmax(scenario->aoi / cells, step - scenario->aoi), 1e-100);
    interest->lead_seconds = nanos_to_seconds(scenario->move_period + scenario->delay + scenario->jitter +
                                              2 * scenario->server_delay + PROCESSING_TIME);
    interest->next_sweep = interest->sweep_interval = sweep;
    return &interest->coverage.sync;
}

static void destroy(struct sync *sync)
{
    struct interest *interest = (struct interest *)sync;
    coverage_clear(&interest->coverage);
    free(interest->anchors.items);
    free(interest);
}

static void cover_anchor(struct interest *interest, size_t slot)
{
    const struct anchor *anchor = &interest->anchors.items[slot];
    tiles_cover(anchor->centre, interest->coverage.sync.host->scenario->aoi + anchor->margin,
                interest->cell_size, coverage_add, &interest->coverage);
}

/* The least circle around the way that the avatar goes until the peers can hear of its next position. A jump
 * in a trace has any velocity, so the way is cut at one radius. */
static struct anchor way_ahead(const struct interest *interest, const struct resident *resident,
                               double radius)
{
    const double speed = sqrt(point_distance_squared(resident->velocity, (struct point){0}));
    const double seconds =
        (speed * interest->lead_seconds > radius ? radius / speed : interest->lead_seconds) / 2;
    return (struct anchor){{resident->position.x + resident->velocity.x * seconds,
                            resident->position.y + resident->velocity.y * seconds},
                           speed * seconds};
}

static void moved(struct sync *sync, uint32_t slot)
{
    struct interest *interest = (struct interest *)sync;
    struct anchor *anchor = &interest->anchors.items[slot];
    const struct anchor way =
        way_ahead(interest, &sync->host->residents.items[slot], sync->host->scenario->aoi);
    if (way.margin <= anchor->margin && point_within(anchor->centre, way.centre, anchor->margin - way.margin))
        return;
    /* A little to spare saves covering the same cells again at each small step. */
    *anchor = (struct anchor){way.centre, fmax(way.margin, fmin(16 * way.margin, interest->cell_size / 4))};
    cover_anchor(interest, slot);
}

static void arrived(struct sync *sync, uint32_t slot, bool by_handoff)
{
    (void)by_handoff;
    struct interest *interest = (struct interest *)sync;
    ARRAY_COVER(interest->anchors, slot);
    interest->anchors.items[slot].margin = -1;
    moved(sync, slot);
}

static void route(struct sync *sync, const struct move *move, struct route *route)
{
    const struct interest *interest = (struct interest *)sync;
    coverage_route(&interest->coverage, tiles_locate(move->position, interest->cell_size), route);
}

static void heard(struct sync *sync, uint32_t peer, const struct move *move)
{
    struct interest *interest = (struct interest *)sync;
    coverage_heard(&interest->coverage, peer, tiles_locate(move->position, interest->cell_size));
}

static nanos advance(struct sync *sync)
{
    struct interest *interest = (struct interest *)sync;
    const struct sync_host *host = sync->host;
    if (host->now < interest->next_sweep)
        return interest->next_sweep;
    if (!interest->swept)
        coverage_begin_sweep(&interest->coverage);
    for (const size_t end = interest->swept + SWEEP_BATCH; interest->swept < end; interest->swept++)
        if (interest->swept < host->residents.count && host->residents.items[interest->swept].present)
            cover_anchor(interest, interest->swept);
    if (interest->swept < host->residents.count)
        return interest->next_sweep = host->now + MILLISECOND;
    coverage_end_sweep(&interest->coverage);
    interest->swept = 0;
    return interest->next_sweep = (host->now / interest->sweep_interval + 1) * interest->sweep_interval;
}

const struct technique TECHNIQUE_INTEREST = {
    .name = "interest",
    .params = PARAMS,
    .kinds = COVERAGE_RECORDS,
    .kind_count = COVERAGE_KINDS,
    .create = create,
    .destroy = destroy,
    .route = route,
    .receive = coverage_receive,
    .arrived = arrived,
    .moved = moved,
    .heard = heard,
    .peer_up = coverage_peer_up,
    .peer_down = coverage_peer_down,
    .advance = advance,
};
