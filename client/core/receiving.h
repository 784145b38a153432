/* Under replication by snapshots: takes each avatar's snapshots, and answers them with receipts. */
#pragma once

#include "client/core/attachments.h"

/* Reads the SNAPSHOT record that record_next() opened. Returns its avatar, with the time up to which it
 * confirms that avatar's moves, or NULL if it is for none of this link's. */
struct client_avatar *receiving_take_snapshot(struct client *client, struct client_link *link,
                                              struct cursor *cursor, nanos now, nanos *confirmed);
/* Queues a receipt if one is owed. One that is queued just after a move shares its packet. */
void receiving_send_receipt(struct client *client, struct client_avatar *avatar, nanos time);
void receiving_clear(struct client_avatar *avatar);
