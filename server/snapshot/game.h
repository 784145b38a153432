/* Game logic under snapshots. Its actors are the entities, and the states that it sets go out like any other.
 *
 * Each move must meet the avatar's latest state, exactly once. So in a handoff the old server passes its last
 * moves on to the new one, and the new one holds all moves back until the state has come. */
#pragma once

#include "server/snapshot/sharing.h"

struct snapshot_game;

/* NULL if the server has no logic. */
struct snapshot_game *snapshot_game_new(struct server_base *base, struct sharing *sharing);
void snapshot_game_free(struct snapshot_game *game);

/* Call each after sharing has heard of the same. */
void snapshot_game_take_move(struct snapshot_game *game, uint32_t avatar, struct bytes input);
void snapshot_game_stay_changed(struct snapshot_game *game, uint32_t avatar);
/* Returns when it next has work, on the driver's clock. */
nanos snapshot_game_advance(struct snapshot_game *game);
