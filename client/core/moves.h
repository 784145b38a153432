/* The move path: our moves out and their ACKs back, others' moves in and our ACKs out. */
#pragma once

#include "client/core/attachments.h"

/* Call it once the rules have come. */
void client_moves_init(struct client *client);
void client_moves_send(struct client *client, struct client_avatar *avatar, const struct move *move);
/* These two read the record that record_next() opened, and those of its kind that follow. */
void client_moves_take_deliveries(struct client *client, struct client_link *link, struct cursor *cursor,
                                  nanos now);
void client_moves_take_acks(struct client *client, struct cursor *cursor, nanos now);
/* Under snapshots: settles the avatar's moves up to that run time. Returns whether there were any. */
bool client_moves_confirm(struct client *client, const struct client_avatar *avatar, nanos time, nanos now);
/* Under snapshots: the last moves of an avatar that leaves have no round trip. */
void client_moves_excuse(struct client *client, const struct client_avatar *avatar, nanos since);
void client_moves_send_waiting(struct client *client, struct client_avatar *avatar);
void client_moves_give_up(struct client *client, nanos now);
