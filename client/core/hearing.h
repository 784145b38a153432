/* Pictures under forwarding. A neighbour enters with the first of its moves that is delivered, and leaves
 * once none has come for its lifetime. */
#pragma once

#include "client/core/attachments.h"

/* Notes that the avatar keeps a picture. */
void hearing_watch(struct client *client, uint32_t avatar);
/* Puts a delivered move into the pictures of its recipients. */
void hearing_take(struct client *client, const struct move *move, const struct id_list *recipients,
                  nanos now);
