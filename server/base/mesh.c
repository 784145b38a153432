#include "server/base/mesh.h"

#include "server/sync/codec.h"

#define CONGESTION_CHECK_INTERVAL (20 * MILLISECOND)
/* The kernel would go on calling an address that drops everything for two minutes. */
#define CALL_PATIENCE (7 * SECOND) /* beyond that for ACKs */

enum {
    CHUNKS_OF_A_BURST = 16,
    CONGESTED_BACKLOG = 16 << 20,
};

void mesh_send_sync(struct mesh *mesh, uint32_t id, uint32_t kind, const void *record, nanos planned)
{
    struct technique *technique = &mesh->host->technique;
    struct peer *peer = mesh_peer_if_up(mesh, id);
    if (!peer)
        plugin_fail(&technique->plugin, "it sent a record to s%u, which is not one of its peers", id);
    if (kind >= technique->hooks->kind_count)
        plugin_fail(&technique->plugin, "it sent a record of kind %u, which it does not declare", kind);
    assert(peer);
    const enum dve_purpose purpose = technique->hooks->kinds[kind].purpose;
    /* Updates and requests come again next period; anything else changes state for good. */
    if (peer->congested && purpose != DVE_IS_OTHER) {
        host_count(mesh->host, COUNT_SEND_DROPS, planned, 1);
        return;
    }
    struct outlet *outlet = &peer->session.outlet;
    /* A burst has a record for each avatar and peer, which need not all be in memory at once. */
    if (outlet->full_chunks >= CHUNKS_OF_A_BURST)
        outlet_flush(&mesh->outbox, outlet, mesh->host->now);
    uint8_t *at = mesh_reserve(mesh, peer, SYNC_RECORD_LIMIT);
    mesh_post(mesh, peer, sync_record_put(at, technique->hooks, kind, record), planned);
    if (purpose != DVE_IS_OTHER)
        counters_add_periodic(&mesh->host->core.measures.counters,
                              purpose == DVE_IS_UPDATE ? COUNT_SYNC_UPDATES : COUNT_SYNC_REQUESTS,
                              mesh->host->scenario->sync_period, planned, 1);
}

void mesh_init(struct mesh *mesh, struct host *host)
{
    mesh->host = host;
    outbox_init(&mesh->outbox, OUTBOX_SESSIONS, &mesh->host->core, mesh->host->driver);
    list_init(&mesh->all_peers);
}

static void apply_delay(const struct mesh *mesh, struct peer *peer)
{
    const nanos told = peer->id < mesh->delays.count ? mesh->delays.items[peer->id] : 0;
    peer->session.outlet.shaper.path.delay = nanos_max(told, mesh->host->scenario->server_delay);
}

void mesh_set_delay(struct mesh *mesh, uint32_t id, nanos delay)
{
    ARRAY_COVER(mesh->delays, id);
    mesh->delays.items[id] = delay;
    if (mesh->peers[id])
        apply_delay(mesh, mesh->peers[id]);
}

static struct peer *peer_new(struct mesh *mesh, uint32_t id)
{
    struct peer *peer = NEW(struct peer);
    peer->kind = OWNER_PEER;
    peer->id = id;
    list_append(&mesh->all_peers, &peer->node);
    return peer;
}

static void peer_free(struct mesh *mesh, struct peer *peer)
{
    outlet_close(&mesh->outbox, &peer->session.outlet);
    list_remove(&peer->node);
    free(peer);
}

static bool id_is_new(const struct mesh *mesh, uint32_t id)
{
    return id < SERVER_LIMIT && id != mesh->host->core.measures.id && !mesh->peers[id] &&
           !server_set_has(&mesh->gone, id);
}

size_t mesh_send(struct mesh *mesh, uint32_t id, const struct message *message)
{
    struct peer *peer = mesh_peer_if_up(mesh, id);
    return peer ? outlet_send(&mesh->outbox, &peer->session.outlet, message) : 0;
}

static void call(struct mesh *mesh, uint32_t id, const struct message *server_up)
{
    if (!id_is_new(mesh, id))
        return;
    struct peer *peer = mesh->peers[id] = peer_new(mesh, id);
    mesh->calls_pending++;
    mesh->calls_deadline = mesh->host->now + CALL_PATIENCE + mesh->host->patience;
    char *address = message_text(server_up);
    session_call(&peer->session, &mesh->outbox, address, ROLE_SERVER, mesh->host->core.measures.id, peer);
    apply_delay(mesh, peer);
    free(address);
}

/* The peer itself stays, since pending moves point to its outlet. */
static void remove_peer(struct mesh *mesh, uint32_t id)
{
    if (id >= SERVER_LIMIT || server_set_has(&mesh->gone, id))
        return;
    server_set_add(&mesh->gone, id);
    struct peer *peer = mesh->peers[id];
    if (!peer)
        return;
    outlet_close(&mesh->outbox, &peer->session.outlet);
    if (!peer->up) {
        mesh->calls_pending--;
        return;
    }
    peer->up = false;
    struct dve_sync_host *sync_host = &mesh->host->sync_host;
    size_t at = 0;
    while (sync_host->peers.items[at] != id)
        at++;
    assert(at < sync_host->peers.count);
    sync_host->peers.items[at] = sync_host->peers.items[--sync_host->peers.count];
    SYNC_NOTIFY(mesh->host, peer_down, id);
    mesh->peer_down(mesh, id);
}

void mesh_closed(struct mesh *mesh, struct peer *peer)
{
    if (peer->id == NO_SERVER) {
        peer_free(mesh, peer);
        return;
    }
    uplink_send(&mesh->host->uplink, &(struct message){RECORD_SERVER_DOWN, .server = peer->id});
    /* A server that has yet to reach a peer is not ready until the main server says that the peer is gone. */
    if (peer->up)
        remove_peer(mesh, peer->id);
    else
        outlet_close(&mesh->outbox, &peer->session.outlet);
}

static bool shake_hands(struct mesh *mesh, struct peer *peer, const struct packet *packet)
{
    struct session *session = &peer->session;
    struct error error;
    if (!session_shake_hands(session, &mesh->outbox, &mesh->host->uplink.secret, packet, mesh->host->now,
                             &error))
        return false;
    if (session->state != SESSION_OPEN)
        return true;
    if (session->is_caller) {
        mesh->calls_pending--;
    } else {
        if (session->role != ROLE_SERVER || !id_is_new(mesh, session->server))
            return false;
        peer->id = session->server;
        mesh->peers[peer->id] = peer;
        apply_delay(mesh, peer);
    }
    peer->up = true;
    peer->watch =
        (struct watch){.heard = mesh->host->now,
                       .delay = mesh->host->worst_case.server + mesh->host->worst_case.server_queue};
    ARRAY_PUSH(mesh->host->sync_host.peers) = peer->id;
    SYNC_NOTIFY(mesh->host, peer_up, peer->id);
    return true;
}

bool mesh_shake_hands(struct mesh *mesh, const struct packet *packet)
{
    struct peer *peer = packet->owner;
    if (!peer) {
        peer = peer_new(mesh, NO_SERVER);
        session_answer(&peer->session, &mesh->outbox, packet->channel, peer);
        apply_delay(mesh, peer);
    }
    assert(!peer->up);
    const bool trusted = shake_hands(mesh, peer, packet);
    if (!trusted)
        mesh_closed(mesh, peer);
    return trusted;
}

void mesh_take_sync(struct mesh *mesh, const struct peer *peer, struct cursor *cursor, struct record opened)
{
    const struct technique *technique = &mesh->host->technique;
    struct sync_record record;
    if (!sync_record_read(cursor, opened, technique->hooks, &record))
        return;
    if (technique->hooks->kinds[record.kind].purpose == DVE_IS_UPDATE) {
        if (overload_sheds_all(&mesh->host->overload, mesh->host->now)) {
            host_count(mesh->host, COUNT_SYNC_SHED, mesh->host->run_time, 1);
            return;
        }
        host_work(mesh->host);
    }
    technique->hooks->receive(technique->sync, peer->id, record.kind, record.members);
}

static void give_up_calls(struct mesh *mesh)
{
    mesh->calls_deadline = NEVER;
    for (uint32_t id = 0; id < SERVER_LIMIT; id++)
        if (mesh->peers[id] && !mesh->peers[id]->up && !server_set_has(&mesh->gone, id))
            mesh_closed(mesh, mesh->peers[id]);
}

static void watch_peers(struct mesh *mesh)
{
    mesh->next_watch = mesh->host->now + WATCH_INTERVAL;
    for (size_t i = 0; i < mesh->host->sync_host.peers.count; i++) {
        struct peer *peer = mesh->peers[mesh->host->sync_host.peers.items[i]];
        const enum watch_step step =
            watch_next_step(&peer->watch, mesh->host->sync_host.peers.count, mesh->host->now);
        if (step != WATCH_WAIT)
            outlet_send(&mesh->outbox, &peer->session.outlet, &(struct message){RECORD_PROBE});
        if (step == WATCH_PROBE_AND_INQUIRE)
            uplink_send(&mesh->host->uplink, &(struct message){RECORD_INQUIRY, .server = peer->id});
    }
}

/* A peer sends an ECHO with each answer, so its own queue and drops do not matter. */
static void take_alive(struct mesh *mesh, const struct message *alive)
{
    struct peer *peer = mesh_peer_if_up(mesh, alive->server);
    if (peer && watch_take_answer(&peer->watch, 0, false, mesh->host->now))
        uplink_send(&mesh->host->uplink, &(struct message){RECORD_CUT, .server = peer->id,
                                                           .time = mesh->host->now - peer->watch.heard});
}

void mesh_take_order(struct mesh *mesh, const struct message *message)
{
    if (message->type == RECORD_SERVER_UP)
        call(mesh, message->server, message);
    else if (message->type == RECORD_READY)
        mesh->knows_peers = true;
    else if (message->type == RECORD_SERVER_DOWN)
        remove_peer(mesh, message->server);
    else if (message->type == RECORD_SERVER_EMPTY && message->server < SERVER_LIMIT)
        server_set_add(&mesh->drained, message->server);
    else if (message->type == RECORD_ALIVE)
        take_alive(mesh, message);
}

static void check_congestion(struct mesh *mesh)
{
    mesh->next_congestion_check = mesh->host->now + CONGESTION_CHECK_INTERVAL;
    const bool is_card_full = card_is_congested(&mesh->host->card, mesh->host->now);
    host_count(mesh->host, COUNT_CARD_CONGESTIONS, mesh->host->run_time, is_card_full);
    for (size_t i = 0; i < mesh->host->sync_host.peers.count; i++) {
        struct peer *peer = mesh->peers[mesh->host->sync_host.peers.items[i]];
        peer->congested =
            is_card_full ||
            mesh->host->driver->backlog(mesh->host->driver, peer->session.outlet.channel) > CONGESTED_BACKLOG;
    }
}

nanos mesh_advance(struct mesh *mesh)
{
    if (mesh->calls_pending && mesh->host->now >= mesh->calls_deadline)
        give_up_calls(mesh);
    if (!mesh->is_ready && mesh->knows_peers && !mesh->calls_pending) {
        mesh->is_ready = true;
        mesh->became_ready(mesh);
        uplink_send(&mesh->host->uplink, &(struct message){RECORD_READY});
    }
    if (mesh->host->now >= mesh->next_congestion_check)
        check_congestion(mesh);
    if (mesh->host->now >= mesh->next_watch)
        watch_peers(mesh);
    return mesh->host->sync_host.peers.count ? mesh->next_watch : NEVER;
}

void mesh_clear(struct mesh *mesh)
{
    struct list *node;
    while ((node = list_first(&mesh->all_peers)))
        peer_free(mesh, CONTAINER_OF(node, struct peer, node));
    free(mesh->host->sync_host.peers.items);
    outbox_clear(&mesh->outbox);
    free(mesh->delays.items);
}
