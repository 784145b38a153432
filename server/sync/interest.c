/* interest: no replicas. Each server claims the cells within radius + margin of its avatars, and gets the
 * moves made in them. This file works out which cells those are, and coverage.c tells the peers.
 *
 * Every peer stores every claimed tile. So a server has only so many on each level, and claims what does not
 * fit as one cell of the next: avatars that keep reaching new places cost needless moves, but no memory. */
#include "server/sync/coverage.h"

#define PROCESSING_TIME (5 * MILLISECOND)

enum {
    SWEEP_BATCH = 500, /* avatars in a millisecond, so that a sweep does not show in round trips */
    USUAL_CELLS = 6,
    LEAST_TILES = 128,
    TILES_PER_AVATAR = 2,
    COARSE_SHARE = 4, /* each level but the first has this many times fewer */
};

/* A record's kind is its level. */
static const struct dve_record_kind KINDS[TILE_LEVELS] = {
    [0 ... TILE_LEVELS - 1] = {{DVE_FIELD(struct tile_bits, tile), DVE_FIELD(struct tile_bits, bits)}}};

static const struct dve_param PARAMS[] = {
    {"interest-cells", "6", "cells across one AOI radius"},
    {"interest-sweep", "5s", "how often a server looks for cells that it no longer needs"},
    {0},
};

/* The circle last covered for an avatar: the AOI radius plus `margin` around `centre`. */
struct anchor {
    struct point centre;
    double margin;
    double lead_seconds; /* until the peers can hear of its next position */
};

struct interest {
    struct dve_sync sync;
    struct coverage levels[TILE_LEVELS];
    size_t depth; /* later levels have never been used */
    double cell_size;
    size_t tile_factor;           /* how many times more tiles fine cells may have */
    ARRAY(struct anchor) anchors; /* by slot */
    nanos sweep_interval, next_sweep;
    size_t swept;
};

static struct dve_sync *create(struct dve_sync_host *host)
{
    const struct dve_setup *setup = host->setup;
    const double cells = setup->number(setup, "interest-cells", 0.5, 32);
    const nanos sweep = setup->period(setup, "interest-sweep");
    struct interest *interest = NEW(struct interest);
    interest->sync.host = host;
    for (uint32_t level = 0; level < TILE_LEVELS; level++)
        interest->levels[level] = (struct coverage){&interest->sync, level};
    interest->tile_factor = (size_t)ceil(pow(cells / USUAL_CELLS, 2));
    /* Avatars that outrun the radius at each step would claim new tiles with every move. */
    interest->cell_size = fmax(fmax(setup->radius / cells, host->longest_step - setup->radius), 1e-100);
    interest->next_sweep = interest->sweep_interval = sweep;
    return &interest->sync;
}

static void destroy(struct dve_sync *sync)
{
    struct interest *interest = (struct interest *)sync;
    for (size_t level = 0; level < interest->depth; level++)
        coverage_clear(&interest->levels[level]);
    free(interest->anchors.items);
    free(interest);
}

static struct coverage *use_level(struct interest *interest, size_t level)
{
    interest->depth = level < interest->depth ? interest->depth : level + 1;
    return &interest->levels[level];
}

static void claim(void *context, struct tile_bits cells)
{
    struct interest *interest = context;
    const size_t most =
        (LEAST_TILES + TILES_PER_AVATAR * interest->sync.host->avatars.count) * interest->tile_factor;
    for (size_t level = 0;
         !coverage_add(use_level(interest, level), cells, level ? most / COARSE_SHARE : most); level++)
        cells = tiles_coarsen(cells.tile);
}

static void cover_anchor(struct interest *interest, size_t slot)
{
    const struct anchor *anchor = &interest->anchors.items[slot];
    tiles_cover(anchor->centre, interest->sync.host->setup->radius + anchor->margin, interest->cell_size,
                claim, interest);
}

/* The least circle around the way that the avatar goes until the peers can hear of its next position. A jump
 * in a trace has any velocity, so the way is cut at one radius. */
static struct anchor way_ahead(const struct dve_avatar *avatar, double lead_seconds, double radius)
{
    const double speed = sqrt(point_distance_squared(avatar->velocity, (struct point){0}));
    const double seconds = (speed * lead_seconds > radius ? radius / speed : lead_seconds) / 2;
    return (struct anchor){{avatar->position.x + avatar->velocity.x * seconds,
                            avatar->position.y + avatar->velocity.y * seconds},
                           speed * seconds};
}

static void moved(struct dve_sync *sync, uint32_t slot)
{
    struct interest *interest = (struct interest *)sync;
    struct anchor *anchor = &interest->anchors.items[slot];
    const struct anchor way =
        way_ahead(&sync->host->avatars.items[slot], anchor->lead_seconds, sync->host->setup->radius);
    if (way.margin <= anchor->margin && point_within(anchor->centre, way.centre, anchor->margin - way.margin))
        return;
    /* A little to spare saves covering the same cells again at each small step. */
    anchor->centre = way.centre;
    anchor->margin = fmax(way.margin, fmin(16 * way.margin, interest->cell_size / 4));
    cover_anchor(interest, slot);
}

static void arrived(struct dve_sync *sync, uint32_t slot, bool by_handoff)
{
    (void)by_handoff;
    struct interest *interest = (struct interest *)sync;
    ARRAY_COVER(interest->anchors, slot);
    const struct dve_sync_host *host = sync->host;
    const struct dve_avatar *avatar = &host->avatars.items[slot];
    const nanos lead =
        host->move_period(host, avatar->avatar) + avatar->delay + 2 * host->server_delay + PROCESSING_TIME;
    interest->anchors.items[slot] = (struct anchor){.margin = -1, .lead_seconds = nanos_to_seconds(lead)};
    moved(sync, slot);
}

static void route(struct dve_sync *sync, const struct dve_update *move, struct dve_route *route)
{
    const struct interest *interest = (struct interest *)sync;
    struct tile_bits cell = tiles_locate(move->position, interest->cell_size);
    for (size_t level = 0; level < interest->depth; level++, cell = tiles_coarsen(cell.tile))
        coverage_route(&interest->levels[level], cell, route);
}

static void heard(struct dve_sync *sync, uint32_t peer, const struct dve_update *move)
{
    struct interest *interest = (struct interest *)sync;
    struct tile_bits cell = tiles_locate(move->position, interest->cell_size);
    for (size_t level = 0; level < interest->depth; level++, cell = tiles_coarsen(cell.tile))
        coverage_heard(&interest->levels[level], peer, cell);
}

static void receive(struct dve_sync *sync, uint32_t peer, uint32_t kind, const void *record)
{
    coverage_receive(use_level((struct interest *)sync, kind), peer, *(const struct tile_bits *)record);
}

static void peer_up(struct dve_sync *sync, uint32_t peer)
{
    const struct interest *interest = (struct interest *)sync;
    for (size_t level = 0; level < interest->depth; level++)
        coverage_peer_up(&interest->levels[level], peer);
}

static void peer_down(struct dve_sync *sync, uint32_t peer)
{
    struct interest *interest = (struct interest *)sync;
    for (size_t level = 0; level < interest->depth; level++)
        coverage_peer_down(&interest->levels[level], peer);
}

static nanos advance(struct dve_sync *sync)
{
    struct interest *interest = (struct interest *)sync;
    const struct dve_sync_host *host = sync->host;
    if (host->now < interest->next_sweep)
        return interest->next_sweep;
    for (size_t level = 0; !interest->swept && level < interest->depth; level++)
        coverage_begin_sweep(&interest->levels[level]);
    for (const size_t end = interest->swept + SWEEP_BATCH; interest->swept < end; interest->swept++)
        if (interest->swept < host->avatars.count && host->avatars.items[interest->swept].sees)
            cover_anchor(interest, interest->swept);
    if (interest->swept < host->avatars.count)
        return interest->next_sweep = host->now + MILLISECOND;
    for (size_t level = 0; level < interest->depth; level++)
        coverage_end_sweep(&interest->levels[level]);
    interest->swept = 0;
    return interest->next_sweep = (host->now / interest->sweep_interval + 1) * interest->sweep_interval;
}

const struct dve_technique TECHNIQUE_INTEREST = {
    .version = DVE_SYNC_VERSION,
    .name = "interest",
    .params = PARAMS,
    .kinds = KINDS,
    .kind_count = TILE_LEVELS,
    .create = create,
    .destroy = destroy,
    .route = route,
    .receive = receive,
    .arrived = arrived,
    .moved = moved,
    .heard = heard,
    .peer_up = peer_up,
    .peer_down = peer_down,
    .advance = advance,
};
