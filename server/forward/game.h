/* Game logic under forwarding. Forwarding itself keeps nothing of other servers' avatars, so this remembers
 * the moves that pass through, as a client's picture does. Game state stays on the server that set it. */
#pragma once

#include "server/base/replication.h"

struct forward_game;

/* NULL if the server has no logic. */
struct forward_game *forward_game_new(struct server_base *base);
void forward_game_free(struct forward_game *game);

void forward_game_take_own_move(struct forward_game *game, const struct move *move);
void forward_game_take_peer_move(struct forward_game *game, const struct move *move);
void forward_game_stay_changed(struct forward_game *game, uint32_t stay);
/* Returns when it next has work. */
nanos forward_game_advance(struct forward_game *game);
