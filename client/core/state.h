/* What the files of this folder share:
 *
 *   client.c       the core's entry points, and the main server's messages
 *   links.c        sockets to region servers, shared between avatars and watched for cuts
 *   attachments.c  which servers an avatar is attached to
 *   moves.c        the move path */
#pragma once

#include "client/core/client.h"
#include "common/link/replay.h"
#include "common/link/watch.h"

/* The links to one server that have avatars. */
struct client_server {
    struct list links_with_room, full_links;
    struct watch watch;
};

struct client_link {
    struct outlet outlet;
    uint32_t server, avatars;
    struct replay_window replay;
    struct list node; /* on one of its server's lists, or the client's list of idle links */
    nanos idle_since;
    uint32_t farewell; /* the epoch in the DETACH of the last avatar to leave, until that is answered */
};

struct attachment {
    struct client_link *link; /* NULL if none */
    bool confirmed;
    uint32_t epoch;
};

struct waiting_move {
    struct waiting_move *next;
    uint32_t ticket;
    size_t size;
    uint8_t body[];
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
};

struct sent_move {
    struct ticket ticket;
    bool in_handoff;
    uint16_t server_plus_one; /* 0 while it waits for a server */
    uint32_t tag;
    uint32_t recipients, acks;
    nanos time;    /* planned, on the run clock */
    nanos planned; /* the same on our own clock, which alone measures round trips */
    nanos round_trip_sum;
};

/* links.c */
struct client_link *client_links_take(struct client *client, const struct message *assign, nanos now);
void client_links_give_back(struct client *client, struct client_link *link, nanos now);
void client_links_expire(struct client *client, nanos now);
/* Whether an idle stream may hold records that its server has yet to read. */
bool client_links_await_farewell(const struct client *client);
/* Looks for servers that are cut off, and returns when to look again. */
nanos client_links_watch(struct client *client, nanos now);
void client_links_take_alive(struct client *client, const struct message *alive, nanos now);
void client_links_clear(struct client *client);

/* attachments.c */
void attachments_take_assign(struct client *client, const struct message *assign, nanos now);
void attachments_take_reply(struct client *client, struct client_link *link, const struct message *reply,
                            nanos now);
void attachments_lose_link(struct client *client, const struct client_link *link, nanos now);
void attachments_end(struct client *client, struct client_avatar *avatar, nanos now);
/* Repeats what has not been answered. With `move_size`, a move of that size follows in the same packet. */
void attachments_remind(struct client *client, struct client_avatar *avatar, size_t move_size);
nanos attachments_advance(struct client *client, nanos now);

/* moves.c */
/* These two read the record that record_next() opened, and those of its kind that follow. */
void client_moves_take_deliveries(struct client *client, struct client_link *link, struct cursor *cursor,
                                  nanos now);
void client_moves_take_acks(struct client *client, struct cursor *cursor, nanos now);
void client_moves_send_waiting(struct client *client, struct client_avatar *avatar);
void client_moves_give_up(struct client *client, nanos now);
