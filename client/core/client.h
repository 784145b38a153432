/* The client side of the protocol, for any number of avatars: joining, attaching, handoff, moves and ACKs.
 * The bots and the public library are both built on it. */
#pragma once

#include "client/core/picture.h"
#include "client/core/state.h"

void client_init(struct client *client, enum role role, struct client_handlers handlers,
                 struct driver *driver, const char *main_address, const struct secret *secret);
void client_clear(struct client *client);

/* These serve as the core's calls of the same names. */
nanos client_advance(struct core *core, nanos now, struct load load);
void client_finish(struct core *core, nanos now);

/* After WELCOME. The avatar must not be this client's already. Returns its slot, which is good until it goes.
 */
uint32_t client_join(struct client *client, uint32_t avatar, uint32_t tag, nanos time, struct point position);
/* Call either right after the join. The first makes the avatar keep a picture. The second is for an NPC, to
 * which nothing is sent. */
void client_observe(struct client *client, uint32_t slot);
void client_blind(struct client *client, uint32_t slot);
/* NULL unless the avatar keeps one. */
const struct picture *client_picture(const struct client *client, uint32_t slot);
/* Under forwarding, drops from the pictures the neighbours that have been silent for their lifetime. Call it
 * once the input has been read, and not after the run has closed. Both return when it is next due. */
nanos client_expire_neighbours(struct client *client, nanos now);
nanos client_next_expiry(const struct client *client);
void client_leave(struct client *client, uint32_t slot, nanos time);
/* The same, but moves that wait for a server are sent first, if one comes within the patience. The avatar
 * keeps its slot until then, and takes no further call except a new join, which inherits those moves. */
void client_leave_after_moves(struct client *client, uint32_t slot, nanos time);
/* Once all avatars have been told to leave: whether closing now could lose a move. */
bool client_is_sending(const struct client *client);
/* After the start. `move->avatar` must be the slot's, and its time not before the avatar's last. */
void client_move(struct client *client, uint32_t slot, const struct move *move);

/* The server that has confirmed it is taking the avatar's moves, or NO_SERVER. */
uint32_t client_server(const struct client *client, uint32_t slot);
