/* The avatars that a server can show to its clients: its own, and those that its peers tell it of.
 *
 * In a crowd, thousands of clients hold the same few past poses of an entity. So each pose is kept once, for
 * as long as any client may hold it, and what follows from it is worked out once: how wrong it has become,
 * and the bits that bring it up to date. A view keeps only the poses' numbers. */
#pragma once

#include "common/base/slots.h"
#include "common/snapshot/format.h"
#include "common/world/grid.h"

typedef uint32_t pose_id;

enum {
    NO_POSE,      /* its urgency is infinite, since a client with no pose of a neighbour needs one */
    NOTHING_OWED, /* stands in where no pose is wanted; its urgency is 0 */
};

/* An entity's poses lie together in blocks, which load all at once. Block 0 is for the two ids above. */
enum {
    POSES_IN_A_BLOCK = 8,
};

/* Steps. At the edge of a view, a moving neighbour that is predicted this well is not worth an update, unless
 * a budget has room for it. With the default precision that is about a pixel on a screen. */
#define FAR_TOLERANCE 7

struct held_pose {
    struct pose pose;
    uint32_t state_version;
};

/* How a held pose compares with its entity's latest. */
struct drift {
    struct difference difference; /* of size 0 until it is first needed */
    float error;                  /* as in struct dve_candidate */
};

struct entity {
    uint32_t avatar;
    pose_id pose;           /* by which views hold `latest`, once it is settled */
    uint32_t state_version; /* 0 until it has had a game state */
    uint32_t state_size;
    nanos period;
    struct pose latest;
    nanos moved; /* the time of its latest pose that was not at rest */
    uint8_t *state;
    uint32_t first_block;
    uint32_t views; /* it keeps its slot while any has it */
    bool is_unsettled;
    bool awaits_owner; /* for newer game state or a fresh position; until then it enters no picture */
};

struct entities {
    struct pose_units units;
    bool extrapolates, goes_by_error;
    /* Called when an entity enters its first view, and when it has left its last. */
    void (*viewed)(struct entities *entities, uint32_t slot);

    struct slots slots; /* by avatar */
    ARRAY(struct entity) table;
    ARRAY(struct point) positions; /* by slot; infinite while it is hidden */
    struct grid *grid;             /* of those that are not hidden */
    uint32_t last_state_version;
    ARRAY(uint32_t) unsettled; /* slots */

    ARRAY(struct held_pose) poses;
    /* By pose: 0 if a client that has it needs no update. Else its squared error, or infinity if it is due
     * whatever the error. These three are apart from the poses, so that a crowd's stay in the cache. */
    ARRAY(float) urgencies;
    ARRAY(struct drift) drifts;
    ARRAY(uint32_t) holders;
    ARRAY(uint32_t) next_block; /* of the same entity, or 0 */
    ARRAY(uint32_t) spare_blocks;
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
/* Compares the poses that clients hold with the new moves and game states. Many entities at once take less
 * time than one by one, since each can load while another is worked on. */
void entities_settle(struct entities *entities);
/* It leaves every view, until its next move. */
void entity_hide(struct entities *entities, uint32_t slot);

static inline bool entity_is_shown(const struct entities *entities, uint32_t slot)
{
    return isfinite(entities->positions.items[slot].x);
}

static inline void entity_prefetch(const struct entities *entities, uint32_t slot)
{
    memory_prefetch(&entities->table.items[slot], sizeof(struct entity));
    __builtin_prefetch(&entities->positions.items[slot]);
    grid_prefetch_slot(entities->grid, slot);
}

/* A pose with no holder is free from its entity's next move. NO_POSE may be held and released too. */
static inline pose_id pose_hold(struct entities *entities, pose_id id)
{
    entities->holders.items[id]++;
    return id;
}

static inline void pose_release(struct entities *entities, pose_id id)
{
    entities->holders.items[id]--;
}
