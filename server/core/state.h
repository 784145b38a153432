/* The region server's state, shared by the files of this folder:
 *
 *   server.c     the core's entry points, and the main server's messages
 *   links.c      client links: who may speak, and what they say
 *   mesh.c       the other servers, and the sync technique's traffic
 *   moves.c      the move path
 *   deliveries.c a move's recipients here, link by link
 *   residents.c  an avatar's stay here, from adoption to release
 *   handoff.c    which of two servers delivers a move while an avatar changes hands
 *   overload.c   holding and shedding */
#pragma once

#include "common/base/slots.h"
#include "common/link/replay.h"
#include "common/link/tickets.h"
#include "common/link/uplink.h"
#include "common/link/watch.h"
#include "common/log/downsample.h"
#include "common/world/grid.h"
#include "server/core/overload.h"
#include "server/core/server.h"
#include "server/sync/technique.h"

/* The first member of whatever owns an accepted stream. */
enum owner_kind {
    OWNER_LINK,
    OWNER_PEER,
};

/* One client socket, which carries any number of avatars. */
struct link {
    enum owner_kind kind;
    uint32_t slot, avatars;
    uint64_t open_move;       /* the move whose DELIVER record ends the outlet, */
    uint8_t *recipient_count; /* and where that record counts its recipients */
    struct outlet outlet;
    struct endpoint endpoint;
    struct replay_window replay;
    struct list idle; /* while it has no avatars */
    nanos idle_since;
    uint32_t tickets_end; /* its moves' tickets are all before this */
};

struct peer {
    enum owner_kind kind;
    uint32_t id;
    bool up;
    bool congested; /* it is not reading, so moves and sync records for it are dropped */
    struct session session;
    struct watch watch;
    struct list node;
};

struct server_set {
    uint8_t bits[SERVER_LIMIT / 8];
};

enum tenure_state {
    TENURE_EXPECTED, /* adopted, but its client has yet to attach */
    TENURE_INCOMING, /* attached, while the previous server is still the owner */
    TENURE_OWNED,
    TENURE_OUTGOING, /* the next server has claimed it */
    TENURE_LEAVING,  /* dropped; only moves still on their way are taken */
};

/* What the server keeps for a resident, beside what the sync technique sees. */
struct tenure {
    struct link *link;
    enum tenure_state state;
    uint32_t moves_since_digest;
    struct downsampler log; /* of an outside client */
    nanos since;            /* moves planned before this are not for it */
    bool is_newcomer;       /* such moves may still come */
    bool is_checked;        /* by its label */
    uint32_t previous;      /* the server that it comes from */
    uint8_t token[TOKEN_SIZE];
    bool client_detached;
    bool dropped;     /* the main server has been told that it is released */
    uint32_t earlier; /* the slot of the same id's previous stay while that winds down, or NO_SLOT */
    nanos deadline;   /* for its release, or NEVER */
    struct server_set *switched; /* in a handoff: the origins whose moves the new server delivers */
};

/* For a server that a newcomer may not have reached yet. */
struct owed_mark {
    uint32_t server, avatar, epoch;
};

struct deliveries {
    ARRAY(uint64_t) labels; /* the recipients of the moves in hand */
    size_t checked;         /* residents whose label says to check */
    nanos checked_before;   /* for a move planned earlier, no label is enough */
    uint64_t moves_opened;
};

/* One move's part of deliveries.labels. */
struct recipients {
    size_t first;
    uint32_t count;
};

struct pending_move {
    struct ticket ticket;
    bool from_peer;
    uint16_t counts_awaited; /* servers that have yet to report their recipients */
    uint32_t sender_ticket;
    uint32_t recipients, acks;
    struct outlet *sender;
    nanos planned;
};

struct server {
    struct core core;
    struct driver *driver;
    struct journal *journal;
    struct uplink uplink;
    char *address;
    struct scenario *scenario; /* NULL until the main server's welcome */
    nanos now;                 /* on the driver's clock; host.now is the run time */

    struct slots slots; /* by avatar (its latest stay), for host.residents and the tenures */
    ARRAY(struct tenure) tenures;
    uint32_t last_epoch; /* of an adoption */
    uint32_t owned;      /* residents */
    struct grid *grid;
    struct agenda releases;     /* slots, by deadline */
    struct slots unused_tokens; /* by token_key(): of stays that ended lately, before their client attached */
    struct agenda token_expiries;
    nanos digest_interval, next_digest;

    struct outbox to_clients;
    struct slots link_slots; /* by key */
    ARRAY(struct link *) links;
    struct list idle_links;

    struct outbox to_peers;
    struct peer *peers[SERVER_LIMIT];
    struct list all_peers;     /* those still shaking hands too */
    struct server_set gone;    /* ids that have been and will not be again */
    struct server_set emptied; /* drained, and about to go: a move sent there might never be answered */
    uint32_t calls_pending;    /* to peers, before the server is ready */
    nanos calls_deadline;
    bool knows_peers, ready;
    ARRAY(struct owed_mark) owed_marks;
    nanos next_congestion_check, next_watch;

    const struct technique *technique;
    struct sync *sync;
    struct sync_host host;
    struct route route;

    struct tickets pending;
    struct deliveries deliveries;
    uint32_t last_mover; /* its slot */
    bool movers_are_in_order;
    struct overload overload;
};

/* Calls one of the technique's optional hooks. */
#define SYNC_NOTIFY(server, hook, ...) \
    ((server)->technique->hook ? (server)->technique->hook((server)->sync, __VA_ARGS__) : (void)0)

static inline bool server_set_has(const struct server_set *set, uint32_t id)
{
    return set->bits[id / 8] >> id % 8 & 1;
}

static inline void server_set_add(struct server_set *set, uint32_t id)
{
    set->bits[id / 8] |= (uint8_t)(1U << id % 8);
}

/* Of the stay in `slot` and the same id's earlier ones, the latest that is attached to `link`, or NO_SLOT. */
static inline uint32_t resident_on_link(const struct server *server, uint32_t slot, const struct link *link)
{
    while (slot != NO_SLOT && server->tenures.items[slot].link != link)
        slot = server->tenures.items[slot].earlier;
    return slot;
}

static inline void server_count(struct server *server, enum counter counter, nanos planned, uint64_t amount)
{
    counters_add(&server->core.measures.counters, counter, planned, amount);
}

static inline void server_work(struct server *server)
{
    if (!server->scenario->work)
        return;
    const nanos elapsed = server->driver->work(server->driver, server->scenario->work);
    server->now += elapsed;
    server->host.now += elapsed;
    server->overload.worked += elapsed;
}

/* links.c; each `receive` is false for a bad packet. */
bool server_links_receive(struct server *server, const struct packet *packet, struct link_head head,
                          struct cursor *cursor);
void link_closed(struct server *server, struct link *link);
void link_drop_avatar(struct server *server, struct link *link);
void server_links_advance(struct server *server);
void server_links_clear(struct server *server);

/* mesh.c */
void mesh_init(struct server *server);
struct peer *mesh_peer_if_up(const struct server *server, uint32_t id);
void mesh_call(struct server *server, uint32_t id, const char *address);
bool mesh_receive(struct server *server, const struct packet *packet);
void mesh_closed(struct server *server, struct peer *peer);
void mesh_remove(struct server *server, uint32_t id);
void mesh_echo(struct server *server, uint32_t id);
void mesh_take_alive(struct server *server, const struct message *alive);
/* Returns when it next has work. */
nanos mesh_advance(struct server *server);
void mesh_clear(struct server *server);

/* moves.c; each reads the record that record_next() opened, and may go on to others of its kind. */
void moves_take_from_client(struct server *server, struct link *link, struct cursor *cursor);
void moves_take_from_peer(struct server *server, struct peer *peer, struct cursor *cursor);
void moves_take_acks(struct server *server, bool from_peer, struct cursor *cursor);
void moves_expire(struct server *server);

/* deliveries.c */
/* Call it when a resident is placed or withdrawn, and when its `since` or `switched` changes. */
void deliveries_label(struct server *server, uint32_t slot);
/* Call it with the time of each of a resident's moves. */
void deliveries_note_time(struct server *server, uint32_t slot, nanos time);
/* `mover` is its slot here, or NO_SLOT. Results add up until deliveries.labels is emptied. */
void deliveries_find(struct server *server, const struct move *move, uint32_t mover, uint32_t origin,
                     struct recipients *found);
void deliveries_send(struct server *server, const struct recipients *recipients, uint32_t ticket,
                     struct bytes body);

/* residents.c */
void resident_adopt(struct server *server, const struct message *adopt);
void resident_drop(struct server *server, const struct message *drop);
/* The slot of the avatar whose token an ATTACH has, or NO_SLOT. */
uint32_t resident_authenticate(const struct server *server, const struct message *attach);
/* True, once, for an ATTACH that has come too late for its stay. */
bool resident_take_unused_token(struct server *server, const struct message *attach);
void resident_attach(struct server *server, uint32_t slot, struct link *link, const struct message *attach);
void resident_detach(struct server *server, struct link *link, const struct message *detach);
void resident_place(struct server *server, uint32_t slot, const struct move *move);
void resident_set_state(struct server *server, uint32_t slot, enum tenure_state state);
/* Releases it once the moves that its client may still have sent are in. */
void resident_wind_down(struct server *server, uint32_t slot);
void resident_release(struct server *server, uint32_t slot, bool clean);
void resident_report(struct server *server, uint32_t slot, enum record_type type);
nanos residents_advance(struct server *server);

/* handoff.c */
void handoff_claim(struct server *server, uint32_t slot);
void handoff_take_claim(struct server *server, struct peer *peer, const struct message *claim);
void handoff_take_mark(struct server *server, struct peer *peer, const struct message *mark);
void handoffs_send_owed_marks(struct server *server);
void handoffs_forget_peer(struct server *server);
void handoff_end(struct server *server, uint32_t slot);
