/* Which cells each server wants the moves of, tile by tile.
 *
 * The one rule: what a server has told a peer always includes the cells that it needs. So it may claim more,
 * and does wherever that saves records. On entering a tile it claims all of it from everyone; a peer learns
 * the exact cells only when it sends a move that was not needed. Peers with no avatars there hear no more. */
#pragma once

#include "common/base/slots.h"
#include "server/sync/technique.h"
#include "server/sync/tiles.h"

/* One level's tiles. All zero but for `sync` and `level` is empty. */
struct coverage {
    struct dve_sync *sync;
    uint32_t level; /* the kind of its records */
    size_t entered; /* tiles in which this server claims cells */
    struct slots slots;
    ARRAY(struct tile) tiles;
};

void coverage_clear(struct coverage *coverage);

/* This server needs these cells from now on. False if that would enter more than `most_tiles`. */
bool coverage_add(struct coverage *coverage, struct tile_bits cells, size_t most_tiles);
/* The cells that are not added again between these two calls are no longer needed. */
void coverage_begin_sweep(struct coverage *coverage);
void coverage_end_sweep(struct coverage *coverage);

/* Adds the peers that claim a cell. */
void coverage_route(const struct coverage *coverage, struct tile_bits cell, struct dve_route *route);
/* A peer sent a move that was made in this cell. */
void coverage_heard(struct coverage *coverage, uint32_t peer, struct tile_bits cell);

/* A peer claims these cells of the tile, and no others. */
void coverage_receive(struct coverage *coverage, uint32_t peer, struct tile_bits cells);
void coverage_peer_up(const struct coverage *coverage, uint32_t peer);
void coverage_peer_down(struct coverage *coverage, uint32_t peer);
