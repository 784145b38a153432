/* Finds a move's recipients on this server, and writes it once to each of their links. */
#pragma once

#include "common/world/grid.h"
#include "server/base/replication.h"

struct deliveries {
    struct server_base *base;
    struct grid *grid;      /* of the stays whose avatars see */
    ARRAY(uint64_t) labels; /* the recipients of the moves in hand */
    ARRAY(bool) is_checked; /* by stay: its label has CHECK */
    size_t checked;         /* how many labels have CHECK */
    nanos checked_before;   /* a move planned earlier has all its recipients checked */
    uint64_t moves_opened;
};

/* One move's part of `labels`. */
struct recipients {
    size_t first;
    uint32_t count;
};

void deliveries_clear(struct deliveries *deliveries);

/* Call it whenever a stay has changed, other than by a move. */
void deliveries_update(struct deliveries *deliveries, uint32_t slot);
/* Call it when a move has placed the stay's avatar. */
void deliveries_place(struct deliveries *deliveries, uint32_t slot, const struct move *move);
/* `mover` is its slot here, or NO_SLOT. Results add up until `labels` is emptied. */
void deliveries_find(struct deliveries *deliveries, const struct move *move, uint32_t mover, uint32_t origin,
                     struct recipients *found);
void deliveries_send(struct deliveries *deliveries, const struct recipients *recipients, uint32_t ticket,
                     struct bytes body);
