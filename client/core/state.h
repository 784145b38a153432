/* A client's own state, and the calls that it makes to whatever embeds it. */
#pragma once

#include <assert.h>

#include "common/base/slots.h"
#include "common/link/tickets.h"
#include "common/link/uplink.h"
#include "common/snapshot/pose.h"

struct client;

/* How one of our moves ended. Under snapshots, the one that confirms it counts as its only ACK. */
struct move_result {
    uint32_t tag;    /* its avatar's, from client_join() */
    uint32_t server; /* NO_SERVER if it could not be sent */
    nanos time;      /* planned, on the run clock */
    bool complete, in_handoff;
    uint32_t acks, recipients;       /* COUNT_UNKNOWN if no ACK told of those */
    nanos mean_round_trip, last_ack; /* from the planned time */
};

/* Those from `attached` on may be NULL, as may `delivered`, but `saw` and `lost` only if no avatar keeps a
 * picture. Only `told` may call back into the client. */
struct client_handlers {
    /* WELCOME, START, END, STOP, CROWD; and REFUSED, by when that avatar has gone. */
    void (*told)(struct client *client, const struct message *message, nanos now);
    void (*delivered)(struct client *client, const struct move *move, const struct id_list *recipients,
                      nanos now);
    void (*settled)(struct client *client, const struct move_result *result);
    /* A server has confirmed that it takes the moves of the avatar with that tag. */
    void (*attached)(struct client *client, uint32_t tag, nanos now);
    /* That avatar's picture has taken a move. Under snapshots its payload is game state, if that came too.
     * Under forwarding it tells of an overtaken move as well, though the picture keeps the later one. */
    void (*saw)(struct client *client, uint32_t tag, const struct move *move, bool entered, nanos now);
    void (*lost)(struct client *client, uint32_t tag, uint32_t neighbour, nanos now);
    /* That avatar is about to go, and its picture with it. No `lost` follows. */
    void (*dropping)(struct client *client, uint32_t tag, nanos now);
    /* How long to keep a silent neighbour under forwarding, if the rules' move period may not be its own. */
    nanos (*lifetime)(struct client *client, uint32_t neighbour);
};

enum {
    OBSERVER_FILTER_SIZE = 1 << 16,
};

struct client_avatar;
struct client_server;

struct link_traffic {
    struct traffic up, down;
};

/* Embed it, and wrap whichever of core.calls need more. */
struct client {
    struct core core;
    struct uplink uplink;
    struct client_handlers handlers;
    struct rules rules;           /* set by the time of WELCOME */
    struct pose_units units;      /* likewise; all zero under forwarding */
    uint32_t avatars_per_link;    /* 1 unless changed */
    struct link_traffic *traffic; /* by tag; NULL unless the embedder counts it, with one avatar to a link */
    struct net_path next_path;    /* of the link that the next ASSIGN names */

    struct slots slots;
    ARRAY(struct client_avatar) avatars;
    struct agenda retries, partings; /* slots */
    struct outbox outbox;
    ARRAY(struct client_server *) servers; /* by id; NULL for one that it has never used */
    struct list idle_links;
    nanos next_watch;
    struct tickets pending;
    /* By id modulo its size, so that most deliveries need no look-up. NULL until an avatar keeps a picture.
     */
    bool *may_observe;
    struct agenda lapses;
};

static inline struct net_path client_usual_path(const struct client *client)
{
    return (struct net_path){client->rules.delay, client->rules.jitter, client->rules.loss};
}

static inline bool client_takes_snapshots(const struct client *client)
{
    return client->units.velocity_time;
}

/* NO_SLOT unless the avatar is this client's. */
static inline uint32_t client_slot(const struct client *client, uint32_t avatar)
{
    return slots_find(&client->slots, avatar);
}
