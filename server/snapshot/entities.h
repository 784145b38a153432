/* The avatars that a server can show to its clients: its own, and those that its peers tell it of.
 *
 * Many clients hold the same few poses of an entity, so poses are counted and shared, and a view keeps only
 * their numbers. That keeps a crowd's memory, and the part of it that each snapshot reads, small. */
#pragma once

#include <assert.h>

#include "common/base/slots.h"
#include "common/snapshot/pose.h"
#include "common/wire/records.h"
#include "common/world/grid.h"

typedef uint32_t pose_id;
#define NO_POSE ((pose_id)0)

struct shared_pose {
    struct pose pose;
    uint32_t holders;
};

/* What a view reads of each of its neighbours in each snapshot. */
struct entity_glance {
    struct point position; /* infinite while it is hidden */
    uint32_t version;      /* rises with each change that a client may need; never 0 */
    uint32_t mark;         /* for the view in hand */
};

struct entity {
    uint32_t avatar;
    uint32_t views; /* it keeps its slot while any has it */
    pose_id pose;
    nanos period;
    struct pose course;     /* the pose that last raised the version */
    uint32_t state_version; /* 0 while it has no game state */
    uint32_t state_size;
    uint8_t *state;
    bool awaits_state; /* its owner has newer game state, so it enters no picture yet */
    uint32_t index;    /* in the view in hand */
};

struct entities {
    struct pose_units units;
    bool extrapolates, trusts_prediction;
    /* Called when an entity enters its first view, and when it has left its last. */
    void (*viewed)(struct entities *entities, uint32_t slot, bool is_viewed);

    struct slots slots; /* by avatar */
    ARRAY(struct entity) table;
    ARRAY(struct entity_glance) glances;
    struct grid *grid; /* of those that are not hidden */
    uint32_t last_mark;
    ARRAY(struct shared_pose) poses;
    ARRAY(pose_id) spare_poses;
};

/* Set the fields down to `viewed` first. */
void entities_init(struct entities *entities, double radius);
void entities_clear(struct entities *entities);

/* It starts hidden, with no pose. The avatar must have no entity yet. */
uint32_t entity_add(struct entities *entities, uint32_t avatar, nanos period);
/* No view may have it. */
void entity_remove(struct entities *entities, uint32_t slot);

/* Gives it the move's pose, and shows it. */
void entity_move(struct entities *entities, uint32_t slot, const struct move *move);
void entity_set_state(struct entities *entities, uint32_t slot, struct bytes state);
void entity_await_state(struct entities *entities, uint32_t slot, bool awaits);
/* It leaves every view, until its next move. */
void entity_hide(struct entities *entities, uint32_t slot);

static inline bool entity_is_shown(const struct entities *entities, uint32_t slot)
{
    return isfinite(entities->glances.items[slot].position.x);
}

/* NULL for NO_POSE. It is good until the next entity_move(). */
static inline const struct pose *pose_at(const struct entities *entities, pose_id id)
{
    return id == NO_POSE ? NULL : &entities->poses.items[id].pose;
}

/* Makes `*holder`, which may be NO_POSE, hold another pose or none. */
static inline void pose_hold(struct entities *entities, pose_id *holder, pose_id id)
{
    entities->poses.items[id].holders++;
    if (!--entities->poses.items[*holder].holders && *holder != NO_POSE)
        ARRAY_PUSH(entities->spare_poses) = *holder;
    *holder = id;
}
