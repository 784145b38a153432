/* The streams to the other region servers, and the sync technique's traffic on them. A new server calls each
 * one that registered before it. */
#pragma once

#include "common/link/watch.h"
#include "server/base/host.h"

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

struct mesh {
    struct host *host;
    void (*became_ready)(struct mesh *mesh);
    void (*peer_down)(struct mesh *mesh, uint32_t id);

    struct outbox outbox;
    struct peer *peers[SERVER_LIMIT];
    ARRAY(nanos) delays;       /* by id, where the main server has told of one */
    struct list all_peers;     /* those still shaking hands too */
    struct server_set gone;    /* ids that have been and will not be again */
    struct server_set drained; /* about to go: a move sent there might never be answered */
    uint32_t calls_pending;
    nanos calls_deadline;
    bool knows_peers;
    bool is_ready; /* it has reached every server that was there before it */
    nanos next_congestion_check, next_watch;
    struct dve_route route;
};

static inline bool server_set_has(const struct server_set *set, uint32_t id)
{
    return set->bits[id / 8] >> id % 8 & 1;
}

static inline void server_set_add(struct server_set *set, uint32_t id)
{
    set->bits[id / 8] |= (uint8_t)(1U << id % 8);
}

/* Set the two calls as well. */
void mesh_init(struct mesh *mesh, struct host *host);
void mesh_clear(struct mesh *mesh);
/* Returns when it next has work. */
nanos mesh_advance(struct mesh *mesh);

/* Takes one of the main server's messages about other servers, and ignores the rest. */
void mesh_take_order(struct mesh *mesh, const struct message *message);
/* Of what this server sends to that one, which need not be up yet. */
void mesh_set_delay(struct mesh *mesh, uint32_t id, nanos delay);
/* Takes a frame of a stream that has no owner, or whose peer is not up yet. False for a bad one. */
bool mesh_shake_hands(struct mesh *mesh, const struct packet *packet);
void mesh_closed(struct mesh *mesh, struct peer *peer);
/* As `send` in dve/sync.h. */
void mesh_send_sync(struct mesh *mesh, uint32_t id, uint32_t kind, const void *record, nanos planned);
/* Reads the SYNC record that record_next() opened. */
void mesh_take_sync(struct mesh *mesh, const struct peer *peer, struct cursor *cursor, struct record opened);

/* Returns the message's size, or 0 if that peer is not up. */
size_t mesh_send(struct mesh *mesh, uint32_t id, const struct message *message);

static inline struct peer *mesh_peer_if_up(const struct mesh *mesh, uint32_t id)
{
    return id < SERVER_LIMIT && mesh->peers[id] && mesh->peers[id]->up ? mesh->peers[id] : NULL;
}

/* NULL unless it is up and has not been drained. Only such a peer gets news of avatars. */
static inline struct peer *mesh_peer_if_serving(const struct mesh *mesh, uint32_t id)
{
    struct peer *peer = mesh_peer_if_up(mesh, id);
    return peer && !server_set_has(&mesh->drained, id) ? peer : NULL;
}

/* Counts a move for that peer as forwarded, or else as shed, and returns whether to send it. */
static inline bool mesh_admit_move(struct mesh *mesh, const struct peer *peer, nanos planned)
{
    if (peer->congested) {
        host_count(mesh->host, COUNT_SEND_DROPS, planned, 1);
        host_count(mesh->host, COUNT_FORWARDS_SHED, planned, 1);
        return false;
    }
    host_count(mesh->host, COUNT_FORWARDED_MOVES, planned, 1);
    return true;
}

/* Room for a record of at most `size` bytes. Write it, and give its end to mesh_post(). */
static inline uint8_t *mesh_reserve(struct mesh *mesh, struct peer *peer, size_t size)
{
    return outlet_reserve(&mesh->outbox, &peer->session.outlet, size);
}

/* Counts the record, which leaves at the end of this pass. */
static inline void mesh_post(struct mesh *mesh, struct peer *peer, uint8_t *end, nanos planned)
{
    struct outlet *outlet = &peer->session.outlet;
    host_count(mesh->host, COUNT_MESH_RECORDS, planned, 1);
    host_count(mesh->host, COUNT_MESH_BYTES, planned, (size_t)(end - outlet->at));
    outlet->at = end;
    outlet_post(&mesh->outbox, outlet, URGENCY_NOW, mesh->host->now);
}

/* The peers that the sync technique names for a move. Take them all before the next call. */
static inline struct dve_route *mesh_route(struct mesh *mesh, const struct move *move)
{
    assert(!mesh->route.count);
    struct technique *technique = &mesh->host->technique;
    const struct dve_update update = update_of(move);
    technique->hooks->route(technique->sync, &update, &mesh->route);
    for (uint32_t i = 0; i < mesh->route.count; i++) {
        const uint32_t id = mesh->route.peers[i];
        if (!mesh_peer_if_up(mesh, id))
            plugin_fail(&technique->plugin, "it routed a move to s%u, which is not one of its peers", id);
    }
    return &mesh->route;
}

static inline uint32_t route_take(struct dve_route *route)
{
    const uint32_t peer = route->peers[--route->count];
    route->chosen[peer] = false;
    return peer;
}
