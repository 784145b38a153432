/* What one avatar knows of its neighbours: the last position and velocity of each. All zero is empty. */
#pragma once

#include "common/base/slots.h"
#include "common/wire/records.h"

struct pictured {
    struct move move;       /* without its payload */
    bool is_inherited;      /* from the snapshots of a server that the avatar has left */
    bool is_repeat;         /* the last update brought this same move again */
    bool has_state;         /* snapshots have brought game state for it */
    nanos lifetime, lapses; /* under forwarding; the second is on the driver's clock */
};

struct picture {
    struct idmap index_of;             /* by avatar */
    ARRAY(struct pictured) neighbours; /* in no order; removing one moves the last into its place */
    size_t next;                       /* after the one that picture_find_next() gave last */
};

/* How long a picture keeps a silent neighbour under forwarding: enough for one move to be lost and the next
 * to be late. It is the ratio of DIS's timeout to its heartbeat. */
static inline nanos picture_lifetime(nanos move_period)
{
    return move_period * 12 / 5;
}

void picture_clear(struct picture *picture);

/* NULL if absent. It is good until the picture changes. */
struct pictured *picture_find(const struct picture *picture, uint32_t avatar);
/* The same, but faster for neighbours that come in the order in which they came before. */
struct pictured *picture_find_next(struct picture *picture, uint32_t avatar);
/* Returns whether the mover is new to the picture. */
bool picture_put(struct picture *picture, const struct move *move);
void pictured_take(struct pictured *neighbour, const struct move *move);
/* Returns whether it was there. */
bool picture_remove(struct picture *picture, uint32_t avatar);

/* Where a move's velocity has led by that run time; its own position if that is off the plane. */
struct point move_reckon(const struct move *move, nanos time);
