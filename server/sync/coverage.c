#include "server/sync/coverage.h"

#define ALL_CELLS UINT64_MAX

enum {
    /* Leaving a tile and entering it again each cost a record to every peer. */
    SWEEPS_TO_LEAVE = 12,
    /* A peer that sends no move while it is told of this many additions has probably gone from the tile. */
    ADDITIONS_TO_GIVE_UP = 8,
};

struct claim {
    uint32_t peer;
    uint32_t additions; /* of those sent: since the peer's last move in the tile */
    uint64_t cells;
};

typedef ARRAY(struct claim) claims;

struct tile {
    uint64_t key;
    uint64_t needed, swept; /* `swept` has been added since the sweep began */
    bool used;
    bool entered; /* peers that are not in `sent` have been told all cells; else none */
    uint8_t idle_sweeps;
    claims received, sent;
};

static struct claim *claim_find(const claims *list, uint32_t peer)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].peer == peer)
            return &list->items[i];
    return NULL;
}

static void claim_put(claims *list, uint32_t peer, uint64_t cells)
{
    struct claim *claim = claim_find(list, peer);
    if (!claim)
        claim = &ARRAY_PUSH(*list);
    *claim = (struct claim){peer, 0, cells};
}

static void claim_remove(claims *list, uint32_t peer)
{
    struct claim *claim = claim_find(list, peer);
    if (claim)
        *claim = list->items[--list->count];
}

static struct tile *tile_find(const struct coverage *coverage, uint64_t key)
{
    const uint32_t slot = slots_find(&coverage->slots, key);
    return slot == NO_SLOT ? NULL : &coverage->tiles.items[slot];
}

static struct tile *tile_get(struct coverage *coverage, uint64_t key)
{
    struct tile *tile = tile_find(coverage, key);
    if (tile)
        return tile;
    const uint32_t slot = slots_take(&coverage->slots, key);
    ARRAY_COVER(coverage->tiles, slot);
    tile = &coverage->tiles.items[slot];
    tile->key = key;
    tile->used = true;
    return tile;
}

static void tile_release_if_unclaimed(struct coverage *coverage, struct tile *tile)
{
    if (!tile->used || tile->entered || tile->received.count)
        return;
    slots_release(&coverage->slots, tile->key);
    tile->used = false;
}

void coverage_clear(struct coverage *coverage)
{
    for (size_t i = 0; i < coverage->tiles.count; i++) {
        free(coverage->tiles.items[i].received.items);
        free(coverage->tiles.items[i].sent.items);
    }
    free(coverage->tiles.items);
    slots_clear(&coverage->slots);
}

static void tell(const struct coverage *coverage, const struct tile *tile, uint32_t peer, uint64_t cells)
{
    struct dve_sync_host *host = coverage->sync->host;
    host->send(host, peer, coverage->level, &(struct tile_bits){tile->key, cells}, host->now);
}

static void set_entered(struct coverage *coverage, struct tile *tile, bool entered)
{
    tile->entered = entered;
    tile->sent.count = 0;
    coverage->entered = entered ? coverage->entered + 1 : coverage->entered - 1;
    dve_broadcast(coverage->sync, coverage->level, &(struct tile_bits){tile->key, entered ? ALL_CELLS : 0});
}

bool coverage_add(struct coverage *coverage, struct tile_bits cells, size_t most_tiles)
{
    struct tile *tile =
        coverage->entered < most_tiles ? tile_get(coverage, cells.tile) : tile_find(coverage, cells.tile);
    if (coverage->entered >= most_tiles && !(tile && tile->entered))
        return false;
    tile->swept |= cells.bits;
    if (!(cells.bits & ~tile->needed))
        return true;
    tile->needed |= cells.bits;
    if (!tile->entered)
        set_entered(coverage, tile, true);
    for (size_t i = tile->sent.count; i--;) {
        struct claim *claim = &tile->sent.items[i];
        if (!(cells.bits & ~claim->cells))
            continue;
        claim->cells = ++claim->additions < ADDITIONS_TO_GIVE_UP ? tile->needed : ALL_CELLS;
        tell(coverage, tile, claim->peer, claim->cells);
        if (claim->cells == ALL_CELLS)
            claim_remove(&tile->sent, claim->peer);
    }
    return true;
}

void coverage_begin_sweep(struct coverage *coverage)
{
    for (size_t i = 0; i < coverage->tiles.count; i++)
        coverage->tiles.items[i].swept = 0;
}

void coverage_end_sweep(struct coverage *coverage)
{
    for (size_t i = 0; i < coverage->tiles.count; i++) {
        struct tile *tile = &coverage->tiles.items[i];
        tile->needed = tile->swept;
        tile->idle_sweeps = tile->entered && !tile->needed ? (uint8_t)(tile->idle_sweeps + 1) : 0;
        if (tile->idle_sweeps < SWEEPS_TO_LEAVE)
            continue;
        tile->idle_sweeps = 0;
        set_entered(coverage, tile, false);
        tile_release_if_unclaimed(coverage, tile);
    }
}

void coverage_route(const struct coverage *coverage, struct tile_bits cell, struct dve_route *route)
{
    const struct tile *tile = tile_find(coverage, cell.tile);
    for (size_t i = 0; tile && i < tile->received.count; i++)
        if (tile->received.items[i].cells & cell.bits)
            dve_route_add(route, tile->received.items[i].peer);
}

void coverage_heard(struct coverage *coverage, uint32_t peer, struct tile_bits cell)
{
    struct tile *tile = tile_find(coverage, cell.tile);
    if (!tile || !tile->entered)
        return;
    struct claim *claim = claim_find(&tile->sent, peer);
    if (claim)
        claim->additions = 0;
    /* Moves that crossed a correction need no second one. */
    if (tile->needed & cell.bits || (claim && !(claim->cells & cell.bits)))
        return;
    claim_put(&tile->sent, peer, tile->needed);
    tell(coverage, tile, peer, tile->needed);
}

void coverage_receive(struct coverage *coverage, uint32_t peer, struct tile_bits cells)
{
    struct tile *tile = tile_get(coverage, cells.tile);
    if (cells.bits)
        claim_put(&tile->received, peer, cells.bits);
    else
        claim_remove(&tile->received, peer);
    tile_release_if_unclaimed(coverage, tile);
}

void coverage_peer_up(const struct coverage *coverage, uint32_t peer)
{
    for (size_t i = 0; i < coverage->tiles.count; i++)
        if (coverage->tiles.items[i].entered)
            tell(coverage, &coverage->tiles.items[i], peer, ALL_CELLS);
}

void coverage_peer_down(struct coverage *coverage, uint32_t peer)
{
    for (size_t i = 0; i < coverage->tiles.count; i++) {
        struct tile *tile = &coverage->tiles.items[i];
        claim_remove(&tile->received, peer);
        claim_remove(&tile->sent, peer);
        tile_release_if_unclaimed(coverage, tile);
    }
}
