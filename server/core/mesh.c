/* The streams to the other region servers. A newcomer calls each server that registered before it. */
#include "server/core/state.h"
#include "server/sync/codec.h"

#define CONGESTION_CHECK_INTERVAL (20 * MILLISECOND)
/* The kernel would go on calling an address that drops everything for two minutes. */
#define CALL_PATIENCE (7 * SECOND) /* beyond that for ACKs */

enum {
    CHUNKS_OF_A_BURST = 16,
    CONGESTED_BACKLOG = 16 << 20,
};

static void send_sync(struct sync_host *host, uint32_t id, uint32_t kind, const void *record, nanos planned)
{
    struct server *server = CONTAINER_OF(host, struct server, host);
    struct peer *peer = server->peers[id];
    const enum sync_purpose purpose = server->technique->kinds[kind].purpose;
    /* Updates and requests come again next period; anything else changes state for good. */
    if (peer->congested && purpose != SYNC_IS_OTHER) {
        server_count(server, COUNT_SEND_DROPS, planned, 1);
        return;
    }
    struct outlet *outlet = &peer->session.outlet;
    /* A burst has a record for each avatar and peer, which need not all be in memory at once. */
    if (outlet->full_chunks >= CHUNKS_OF_A_BURST)
        outlet_flush(&server->to_peers, outlet, server->now);
    uint8_t *start = outlet_reserve(&server->to_peers, outlet, SYNC_RECORD_LIMIT);
    outlet->at = sync_record_put(start, server->technique, kind, record);
    outlet_post(&server->to_peers, outlet, URGENCY_NOW, server->now);
    server_count(server, COUNT_MESH_RECORDS, planned, 1);
    server_count(server, COUNT_MESH_BYTES, planned, (size_t)(outlet->at - start));
    if (purpose != SYNC_IS_OTHER)
        counters_add_periodic(&server->core.measures.counters,
                              purpose == SYNC_IS_UPDATE ? COUNT_SYNC_UPDATES : COUNT_SYNC_REQUESTS,
                              server->scenario->sync_period, planned, 1);
}

void mesh_init(struct server *server)
{
    outbox_init(&server->to_peers, OUTBOX_SESSIONS, &server->core, server->driver);
    list_init(&server->all_peers);
    server->host.send = send_sync;
}

static struct peer *peer_new(struct server *server, uint32_t id)
{
    struct peer *peer = NEW(struct peer);
    peer->kind = OWNER_PEER;
    peer->id = id;
    list_append(&server->all_peers, &peer->node);
    return peer;
}

static void peer_free(struct server *server, struct peer *peer)
{
    outlet_close(&server->to_peers, &peer->session.outlet);
    list_remove(&peer->node);
    free(peer);
}

static bool id_is_new(const struct server *server, uint32_t id)
{
    return id < SERVER_LIMIT && id != server->core.measures.id && !server->peers[id] &&
           !server_set_has(&server->gone, id);
}

struct peer *mesh_peer_if_up(const struct server *server, uint32_t id)
{
    return id < SERVER_LIMIT && server->peers[id] && server->peers[id]->up ? server->peers[id] : NULL;
}

void mesh_call(struct server *server, uint32_t id, const char *address)
{
    if (!id_is_new(server, id))
        return;
    struct peer *peer = server->peers[id] = peer_new(server, id);
    server->calls_pending++;
    server->calls_deadline = server->now + CALL_PATIENCE + scenario_patience(server->scenario);
    session_call(&peer->session, &server->to_peers, address, ROLE_SERVER, server->core.measures.id, peer);
}

/* The peer itself stays, since pending moves point to its outlet. */
void mesh_remove(struct server *server, uint32_t id)
{
    if (id >= SERVER_LIMIT || server_set_has(&server->gone, id))
        return;
    server_set_add(&server->gone, id);
    struct peer *peer = server->peers[id];
    if (!peer)
        return;
    outlet_close(&server->to_peers, &peer->session.outlet);
    if (!peer->up) {
        server->calls_pending--;
        return;
    }
    peer->up = false;
    size_t at = 0;
    while (server->host.peers.items[at] != id)
        at++;
    server->host.peers.items[at] = server->host.peers.items[--server->host.peers.count];
    SYNC_NOTIFY(server, peer_down, id);
    handoffs_forget_peer(server);
}

void mesh_closed(struct server *server, struct peer *peer)
{
    if (peer->id == NO_SERVER) {
        peer_free(server, peer);
        return;
    }
    uplink_send(&server->uplink, &(struct message){RECORD_SERVER_DOWN, .server = peer->id});
    /* A server that has yet to reach a peer is not ready until the main server says that the peer is gone. */
    if (peer->up)
        mesh_remove(server, peer->id);
    else
        outlet_close(&server->to_peers, &peer->session.outlet);
}

static bool shake_hands(struct server *server, struct peer *peer, const struct packet *packet)
{
    struct session *session = &peer->session;
    struct error error;
    if (!session_shake_hands(session, &server->to_peers, &server->uplink.secret, packet, server->now, &error))
        return false;
    if (session->state != SESSION_OPEN)
        return true;
    if (session->is_caller) {
        server->calls_pending--;
    } else {
        if (session->role != ROLE_SERVER || !id_is_new(server, session->server))
            return false;
        peer->id = session->server;
        server->peers[peer->id] = peer;
    }
    peer->up = true;
    peer->watch = (struct watch){.heard = server->now, .delay = server->scenario->server_delay};
    ARRAY_PUSH(server->host.peers) = peer->id;
    SYNC_NOTIFY(server, peer_up, peer->id);
    return true;
}

static void take_sync(struct server *server, struct peer *peer, struct cursor *cursor, struct record opened)
{
    struct sync_record record;
    if (!sync_record_read(cursor, opened, server->technique, &record))
        return;
    if (server->technique->kinds[record.kind].purpose == SYNC_IS_UPDATE) {
        if (overload_sheds_all(&server->overload, server->now)) {
            server_count(server, COUNT_SYNC_SHED, server->host.now, 1);
            return;
        }
        server_work(server);
    }
    server->technique->receive(server->sync, peer->id, record.kind, record.members);
}

void mesh_echo(struct server *server, uint32_t id)
{
    struct peer *peer = mesh_peer_if_up(server, id);
    if (peer)
        outlet_send(&server->to_peers, &peer->session.outlet, &(struct message){RECORD_ECHO});
}

static void take_message(struct server *server, struct peer *peer, struct cursor *cursor,
                         struct record record)
{
    struct message message;
    if (!message_read(cursor, record, &message))
        return;
    if (message.type == RECORD_CLAIM)
        handoff_take_claim(server, peer, &message);
    else if (message.type == RECORD_MARK)
        handoff_take_mark(server, peer, &message);
    else if (message.type == RECORD_PROBE)
        mesh_echo(server, peer->id);
    else if (message.type != RECORD_ECHO)
        cursor_fail(cursor);
}

bool mesh_receive(struct server *server, const struct packet *packet)
{
    struct peer *peer = packet->owner;
    if (!peer) {
        peer = peer_new(server, NO_SERVER);
        session_answer(&peer->session, &server->to_peers, packet->channel, peer);
    }
    if (!peer->up) {
        const bool trusted = shake_hands(server, peer, packet);
        if (!trusted)
            mesh_closed(server, peer);
        return trusted;
    }
    /* TCP carries nothing for long unless both directions work. */
    peer->watch.heard = server->now;
    struct cursor cursor = cursor_over(packet->bytes);
    struct record record;
    while (record_next(&cursor, &record)) {
        if (record_is(record, RECORD_ACK, ACK_FIELDS))
            moves_take_acks(server, true, &cursor);
        else if (record_is(record, RECORD_MOVE, MOVE_FIELDS))
            moves_take_from_peer(server, peer, &cursor);
        else if (record.type == RECORD_SYNC)
            take_sync(server, peer, &cursor, record);
        else
            take_message(server, peer, &cursor, record);
    }
    return !cursor.failed;
}

static void give_up_calls(struct server *server)
{
    server->calls_deadline = NEVER;
    for (uint32_t id = 0; id < SERVER_LIMIT; id++)
        if (server->peers[id] && !server->peers[id]->up && !server_set_has(&server->gone, id))
            mesh_closed(server, server->peers[id]);
}

static void watch_peers(struct server *server)
{
    server->next_watch = server->now + WATCH_INTERVAL;
    for (size_t i = 0; i < server->host.peers.count; i++) {
        struct peer *peer = server->peers[server->host.peers.items[i]];
        const enum watch_step step = watch_next_step(&peer->watch, server->host.peers.count, server->now);
        if (step != WATCH_WAIT)
            outlet_send(&server->to_peers, &peer->session.outlet, &(struct message){RECORD_PROBE});
        if (step == WATCH_PROBE_AND_INQUIRE)
            uplink_send(&server->uplink, &(struct message){RECORD_INQUIRY, .server = peer->id});
    }
}

/* A peer sends an ECHO with each answer, so its own queue and drops do not matter. */
void mesh_take_alive(struct server *server, const struct message *alive)
{
    struct peer *peer = mesh_peer_if_up(server, alive->server);
    if (peer && watch_take_answer(&peer->watch, 0, false, server->now))
        uplink_send(&server->uplink, &(struct message){RECORD_CUT, .server = peer->id,
                                                       .time = server->now - peer->watch.heard});
}

static void check_congestion(struct server *server)
{
    server->next_congestion_check = server->now + CONGESTION_CHECK_INTERVAL;
    for (size_t i = 0; i < server->host.peers.count; i++) {
        struct peer *peer = server->peers[server->host.peers.items[i]];
        peer->congested =
            server->driver->backlog(server->driver, peer->session.outlet.channel) > CONGESTED_BACKLOG;
    }
}

nanos mesh_advance(struct server *server)
{
    if (server->calls_pending && server->now >= server->calls_deadline)
        give_up_calls(server);
    if (!server->ready && server->knows_peers && !server->calls_pending) {
        server->ready = true;
        handoffs_send_owed_marks(server);
        uplink_send(&server->uplink, &(struct message){RECORD_READY});
    }
    if (server->now >= server->next_congestion_check)
        check_congestion(server);
    if (server->now >= server->next_watch)
        watch_peers(server);
    return server->host.peers.count ? server->next_watch : NEVER;
}

void mesh_clear(struct server *server)
{
    struct list *node;
    while ((node = list_first(&server->all_peers)))
        peer_free(server, CONTAINER_OF(node, struct peer, node));
    free(server->host.peers.items);
    free(server->owed_marks.items);
    outbox_clear(&server->to_peers);
}
