/* Keeps a server's entities up to date: its own from their clients' moves, and the rest from its peers.
 *
 * The sync technique routes a move to the servers that may need it, which is how they discover the mover. A
 * server that then puts it in a view sends its owner a WATCH, and gets every later move and its leave, until
 * it sends UNWATCH. So no neighbour rests on a timeout, whichever technique found it.
 *
 * A server that takes an avatar in tells all its peers. Watchers then turn to it, and each peer answers with
 * its own avatars around the newcomer, so that a picture can outlast a handoff or a failover. */
#pragma once

#include "server/base/replication.h"
#include "server/snapshot/entities.h"

struct snapshot_game;
struct source;

struct sharing {
    struct host *host;
    struct mesh *mesh;
    struct entities *entities;
    double reach;                 /* of a view */
    ARRAY(struct source) sources; /* by entity slot */
    struct agenda deadlines;      /* slots */

    /* With game logic: where an input goes that a peer has passed on. */
    void (*take_input)(struct snapshot_game *game, uint32_t avatar, struct bytes input);
    struct snapshot_game *game;
    bool logic_sets_state;
};

void sharing_clear(struct sharing *sharing);

/* An avatar's stay here has begun. Returns its entity, which lasts at least until sharing_depart(). Game
 * state from before `rejoined` is dropped on every server. */
uint32_t sharing_arrive(struct sharing *sharing, const struct dve_avatar *avatar, nanos rejoined);
/* Unless it has left the world, it stays in view for a while, for its next server to speak up. */
void sharing_depart(struct sharing *sharing, uint32_t slot, bool has_left);
/* A move from the client of a stay here, which may have ended. */
void sharing_take_move(struct sharing *sharing, uint32_t slot, const struct move *move);
/* Starts loading what that reads. */
void sharing_prefetch(const struct sharing *sharing, uint32_t slot);
/* False unless the record is one of sharing's. */
bool sharing_take_from_peer(struct sharing *sharing, struct peer *peer, struct cursor *cursor,
                            struct record record);
void sharing_lose_peer(struct sharing *sharing, uint32_t id);
/* Call it when an entity enters its first view, and when it has left its last. */
void sharing_note_views(struct sharing *sharing, uint32_t slot);

/* These four are for game logic. */
bool sharing_owns(const struct sharing *sharing, uint32_t slot);
const struct move *sharing_latest_move(const struct sharing *sharing, uint32_t slot);
/* For an own entity. */
void sharing_set_state(struct sharing *sharing, uint32_t slot, struct bytes state);
/* Sends a move's payload to the entity's owner, if it has one. */
void sharing_pass_input(struct sharing *sharing, uint32_t slot, struct bytes input);

/* Returns the run time at which it next has work. */
nanos sharing_advance(struct sharing *sharing);
