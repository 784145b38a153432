/* Which cells each server wants the moves of, tile by tile.
 *
 * The one rule: what a server has told a peer always includes the cells that it needs. So it may claim more,
 * and does wherever that saves records. On entering a tile it claims all of it from everyone; a peer learns
 * the exact cells only when it sends a move that was not needed. Peers with no avatars there hear no more. */
#pragma once

#include "common/base/slots.h"
#include "server/sync/technique.h"
#include "server/sync/tiles.h"

enum {
    COVERAGE_KINDS = 1,
};

extern const struct sync_kind COVERAGE_RECORDS[COVERAGE_KINDS];

/* All zero but for `sync` is empty. */
struct coverage {
    struct sync sync;
    struct slots slots;
    ARRAY(struct tile) tiles;
};

void coverage_clear(struct coverage *coverage);

/* This server needs these cells from now on. `context` is the coverage, so that tiles_cover() can call it. */
void coverage_add(void *context, struct tile_bits cells);
/* The cells that are not added again between these two calls are no longer needed. */
void coverage_begin_sweep(struct coverage *coverage);
void coverage_end_sweep(struct coverage *coverage);

/* Adds the peers that claim a cell. */
void coverage_route(const struct coverage *coverage, struct tile_bits cell, struct route *route);
/* A peer sent a move that was made in this cell. */
void coverage_heard(struct coverage *coverage, uint32_t peer, struct tile_bits cell);

/* Each serves as the technique's hook of that name. */
void coverage_receive(struct sync *sync, uint32_t peer, const struct sync_record *record);
void coverage_peer_up(struct sync *sync, uint32_t peer);
void coverage_peer_down(struct sync *sync, uint32_t peer);
