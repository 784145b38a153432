/* interest: no replicas. Each server publishes the cells within radius + margin of its avatars, and gets the
 * moves made in them. Added cells go out at once; cells that are no longer needed go at the next sweep.
 *
 * Every server knows which servers cover something in each tile, but only those that share a tile tell each
 * other their cells in it. Until it is told, a server takes all of a tile's cells as covered. */
#include "common/base/slots.h"
#include "server/sync/technique.h"
#include "server/sync/tiles.h"

#define ALL_CELLS UINT64_MAX
#define PROCESSING_TIME (5 * MILLISECOND)

enum {
    SWEEP_BATCH = 500, /* avatars in a millisecond, so that a sweep does not show in round trips */
};

static const struct sync_kind KINDS[] = {{SYNC_TILE | SYNC_BITS}};

static const struct param PARAMS[] = {
    {"interest-cells", "4", "cells across one AOI radius"},
    {"interest-sweep", "10s", "how often cells that are no longer needed are withdrawn"},
    {0},
};

struct cover {
    uint32_t peer;
    uint64_t cells;
};

struct tile {
    uint64_t key;
    uint64_t mine;   /* as published */
    uint64_t needed; /* since the sweep began */
    bool used;
    ARRAY(struct cover) covers;
};

/* The circle last covered for a resident: the AOI radius plus `margin` around `centre`. */
struct anchor {
    struct point centre;
    double margin;
};

struct interest {
    struct sync sync;
    double cell_size, lead_seconds;
    struct slots slots;
    ARRAY(struct tile) tiles;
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
        !param_time(scenario->params, &PARAMS[1], &sweep, error))
        return NULL;
    struct interest *interest = NEW(struct interest);
    interest->sync.host = host;
    interest->cell_size = fmax(scenario->aoi / cells, 1e-100);
    interest->lead_seconds = nanos_to_seconds(scenario->move_period + scenario->delay + scenario->jitter +
                                              2 * scenario->server_delay + PROCESSING_TIME);
    interest->next_sweep = interest->sweep_interval = nanos_max(sweep, MILLISECOND);
    return &interest->sync;
}

static void destroy(struct sync *sync)
{
    struct interest *interest = (struct interest *)sync;
    for (size_t i = 0; i < interest->tiles.count; i++)
        free(interest->tiles.items[i].covers.items);
    free(interest->tiles.items);
    free(interest->anchors.items);
    slots_clear(&interest->slots);
    free(interest);
}

static struct tile *tile_get(struct interest *interest, uint64_t key)
{
    uint32_t slot = slots_find(&interest->slots, key);
    if (slot == NO_SLOT) {
        slot = slots_take(&interest->slots, key);
        ARRAY_COVER(interest->tiles, slot);
        interest->tiles.items[slot].key = key;
        interest->tiles.items[slot].used = true;
    }
    return &interest->tiles.items[slot];
}

static void tile_release_if_empty(struct interest *interest, struct tile *tile)
{
    if (!tile->used || tile->mine || tile->covers.count)
        return;
    slots_release(&interest->slots, tile->key);
    tile->used = false;
}

static struct cover *cover_find(const struct tile *tile, uint32_t peer)
{
    for (size_t i = 0; i < tile->covers.count; i++)
        if (tile->covers.items[i].peer == peer)
            return &tile->covers.items[i];
    return NULL;
}

static void tell(struct interest *interest, const struct tile *tile, uint32_t peer)
{
    struct sync_host *host = interest->sync.host;
    const uint64_t bits = tile->mine && !cover_find(tile, peer) ? ALL_CELLS : tile->mine;
    host->send(host, peer, &(struct sync_record){.tile = tile->key, .bits = bits}, host->now);
}

static void publish(struct interest *interest, struct tile *tile, uint64_t cells)
{
    const struct sync_host *host = interest->sync.host;
    if (cells == tile->mine)
        return;
    const bool enters_or_leaves = !cells || !tile->mine;
    tile->mine = cells;
    for (size_t i = 0; enters_or_leaves && i < host->peers.count; i++)
        tell(interest, tile, host->peers.items[i]);
    for (size_t i = 0; i < tile->covers.count; i++) {
        if (!enters_or_leaves)
            tell(interest, tile, tile->covers.items[i].peer);
        if (!cells)
            tile->covers.items[i].cells = ALL_CELLS;
    }
}

static void add_cells(void *context, struct tile_bits cells)
{
    struct tile *tile = tile_get(context, cells.tile);
    tile->needed |= cells.bits;
    publish(context, tile, tile->mine | cells.bits);
}

static void cover_anchor(struct interest *interest, uint32_t slot)
{
    const struct anchor *anchor = &interest->anchors.items[slot];
    tiles_cover(anchor->centre, interest->sync.host->scenario->aoi + anchor->margin, interest->cell_size,
                add_cells, interest);
}

/* The margin is how far the avatar can get before the others hear of its next position. */
static void moved(struct sync *sync, uint32_t slot)
{
    struct interest *interest = (struct interest *)sync;
    const struct resident *resident = &sync->host->residents.items[slot];
    struct anchor *anchor = &interest->anchors.items[slot];
    const double speed = sqrt(point_distance_squared(resident->velocity, (struct point){0}));
    const double margin = fmin(speed * interest->lead_seconds, sync->host->scenario->aoi);
    if (margin <= anchor->margin && point_within(anchor->centre, resident->position, anchor->margin - margin))
        return;
    /* A little to spare saves covering the same cells again at each small step. */
    *anchor = (struct anchor){resident->position, fmax(margin, fmin(8 * margin, interest->cell_size / 4))};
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
    const struct tile_bits cell = tiles_locate(move->position, interest->cell_size);
    const uint32_t slot = slots_find(&interest->slots, cell.tile);
    if (slot == NO_SLOT)
        return;
    const struct tile *tile = &interest->tiles.items[slot];
    for (size_t i = 0; i < tile->covers.count; i++)
        if (tile->covers.items[i].cells & cell.bits)
            route_add(route, tile->covers.items[i].peer);
}

static void uncover(struct interest *interest, struct tile *tile, uint32_t peer)
{
    struct cover *cover = cover_find(tile, peer);
    if (cover)
        *cover = tile->covers.items[--tile->covers.count];
    tile_release_if_empty(interest, tile);
}

static void receive(struct sync *sync, uint32_t peer, const struct sync_record *record)
{
    struct interest *interest = (struct interest *)sync;
    struct tile *tile = tile_get(interest, record->tile);
    struct cover *cover = cover_find(tile, peer);
    /* Outside the tile we would not hear of later additions. */
    const struct cover news = {peer, tile->mine ? record->bits : ALL_CELLS};
    if (!record->bits) {
        uncover(interest, tile, peer);
    } else if (cover) {
        *cover = news;
    } else {
        ARRAY_PUSH(tile->covers) = news;
        if (tile->mine)
            tell(interest, tile, peer);
    }
}

static void peer_up(struct sync *sync, uint32_t peer)
{
    struct interest *interest = (struct interest *)sync;
    for (size_t i = 0; i < interest->tiles.count; i++)
        if (interest->tiles.items[i].mine)
            tell(interest, &interest->tiles.items[i], peer);
}

static void peer_down(struct sync *sync, uint32_t peer)
{
    struct interest *interest = (struct interest *)sync;
    for (size_t i = 0; i < interest->tiles.count; i++)
        uncover(interest, &interest->tiles.items[i], peer);
}

static nanos advance(struct sync *sync)
{
    struct interest *interest = (struct interest *)sync;
    const struct sync_host *host = sync->host;
    if (host->now < interest->next_sweep)
        return interest->next_sweep;
    for (size_t i = 0; !interest->swept && i < interest->tiles.count; i++)
        interest->tiles.items[i].needed = 0;
    for (const size_t end = interest->swept + SWEEP_BATCH; interest->swept < end; interest->swept++)
        if (interest->swept < host->residents.count && host->residents.items[interest->swept].present)
            cover_anchor(interest, (uint32_t)interest->swept);
    if (interest->swept < host->residents.count)
        return interest->next_sweep = host->now + MILLISECOND;

    for (size_t i = 0; i < interest->tiles.count; i++) {
        publish(interest, &interest->tiles.items[i], interest->tiles.items[i].needed);
        tile_release_if_empty(interest, &interest->tiles.items[i]);
    }
    interest->swept = 0;
    return interest->next_sweep = (host->now / interest->sweep_interval + 1) * interest->sweep_interval;
}

const struct technique TECHNIQUE_INTEREST = {
    .name = "interest",
    .params = PARAMS,
    .kinds = KINDS,
    .kind_count = COUNT_OF(KINDS),
    .create = create,
    .destroy = destroy,
    .route = route,
    .receive = receive,
    .arrived = arrived,
    .moved = moved,
    .peer_up = peer_up,
    .peer_down = peer_down,
    .advance = advance,
};
