/* Which servers an avatar is attached to. A handoff makes before it breaks: the avatar attaches to the new
 * server, sends its moves there once that confirms, and stays on the old link until the old server lets go.
 */
#pragma once

#include "client/core/links.h"
#include "client/core/snapshots.h"

struct attachment {
    struct client_link *link; /* NULL if none */
    bool confirmed;
    uint32_t epoch;
};

struct client_avatar {
    struct attachment serving; /* takes its moves */
    /* In a handoff: the new server until that confirms, and from then on the old one until it lets go. */
    struct attachment other;
    uint32_t id, tag;
    nanos time; /* of the position */
    struct point position;
    uint8_t token[TOKEN_SIZE]; /* for the attachment that is not confirmed */
    nanos retry, give_up;
    struct waiting_move *waiting, *last_waiting; /* made while it had no server */
    bool parting;                                /* it leaves at `time`, once those are sent or given up */
    struct picture *picture;                     /* NULL unless it keeps one */
    nanos next_sweep;                            /* of that, under forwarding; 0 for none */

    bool is_blind, owes_receipt; /* from here on, only under snapshots */
    uint32_t last_ticket;        /* of its latest move, if it has made one */
    nanos receipt_due;           /* run time */
    struct snapshot_stream snapshots;
};

/* False for a malformed ASSIGN. */
bool attachments_take_assign(struct client *client, struct client_avatar *avatar,
                             const struct message *assign, nanos now);
void attachments_take_reply(struct client *client, struct client_link *link, const struct message *reply,
                            nanos now);
void attachments_lose_link(struct client *client, const struct client_link *link, nanos now);
void attachments_end(struct client *client, struct client_avatar *avatar, nanos now);
/* Repeats what has not been answered. With `move_size`, a move of that size follows in the same packet. */
void attachments_remind(struct client *client, struct client_avatar *avatar, size_t move_size);
nanos attachments_advance(struct client *client, nanos now);
