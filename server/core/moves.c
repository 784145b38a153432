/* The move path. A move goes from its client to its server, from there to the local recipients and once to
 * each interested server, and each ACK retraces those steps by their tickets. */
#include "common/link/losses.h"
#include "server/core/state.h"

enum {
    LONGEST_RUN = 32,
    LOOKAHEAD = 3, /* moves */
};

/* A move as it passes through this server. */
struct passage {
    struct move move;
    struct bytes body;
    uint32_t sender_ticket, ticket;
    uint32_t slot; /* the mover's */
    bool is_admitted;
    struct grid_hint hint;
    struct recipients recipients;
};

static inline bool read_move(const struct server *server, struct cursor *cursor, struct passage *passage)
{
    passage->sender_ticket = cursor_u32(cursor);
    passage->body = move_body_read(cursor, &passage->move);
    /* A time far ahead would outrank all the avatar's later positions. */
    if (passage->move.time > nanos_max(server->host.now, 0) + 5 * SECOND)
        cursor_fail(cursor);
    return !cursor->failed;
}

/* Returns the number of servers that now owe a count of their recipients. */
static uint16_t forward(struct server *server, const struct passage *passage)
{
    struct route *route = &server->route;
    const nanos planned = passage->move.time;
    const size_t size = RECORD_HEAD_SIZE + passage->body.size;
    server->technique->route(server->sync, &passage->move, route);
    uint16_t count = 0;
    while (route->count) {
        struct peer *peer = server->peers[route->peers[--route->count]];
        route->chosen[peer->id] = false;
        if (server_set_has(&server->emptied, peer->id))
            continue;
        count++;
        if (peer->congested) {
            server_count(server, COUNT_SEND_DROPS, planned, 1);
            server_count(server, COUNT_FORWARDS_SHED, planned, 1);
            continue;
        }
        struct outlet *outlet = &peer->session.outlet;
        uint8_t *at = outlet_reserve(&server->to_peers, outlet, size);
        outlet->at =
            put_raw(put_u32(put_record(at, RECORD_MOVE, MOVE_FIELDS), passage->ticket), passage->body);
        outlet_post(&server->to_peers, outlet, URGENCY_NOW, server->now);
        server_count(server, COUNT_FORWARDED_MOVES, planned, 1);
        server_count(server, COUNT_MESH_RECORDS, planned, 1);
        server_count(server, COUNT_MESH_BYTES, planned, size);
    }
    return count;
}

static ALWAYS_INLINE void answer_peer(struct server *server, const struct pending_move *pending,
                                      const struct ack *ack)
{
    uint8_t *start = outlet_reserve(&server->to_peers, pending->sender, ack_size_limit(ack));
    pending->sender->at = ack_put(start, ack);
    outlet_post(&server->to_peers, pending->sender, URGENCY_NOW, server->now);
    server_count(server, COUNT_MESH_ACK_BYTES, pending->planned, (size_t)(pending->sender->at - start));
}

/* An outside client may ACK only once a frame, which says nothing about the load. */
static bool are_all_bots(const struct server *server, const uint8_t *ids, size_t size)
{
    struct cursor cursor = cursor_over((struct bytes){ids, size});
    while (cursor_left(&cursor))
        if (!scenario_has_bot(server->scenario, cursor_u32(&cursor)))
            return false;
    return true;
}

/* Passes ACKs on toward the mover, and closes the move once all are in. Only `ackers` need be set. */
static ALWAYS_INLINE void relay(struct server *server, struct pending_move *pending, struct ack *ack)
{
    /* Which ACK is the last is too random to branch on. */
    const bool is_counted = !pending->counts_awaited;
    const bool complete = is_counted & ((pending->acks += ack->ackers.count) >= pending->recipients);
    pending->ticket.open = !complete;
    ack->ticket = pending->sender_ticket;
    /* A client gets the count in each record, since datagrams may overtake each other. */
    ack->recipients = is_counted && !pending->from_peer ? pending->recipients : COUNT_UNKNOWN;
    if (pending->from_peer) {
        answer_peer(server, pending, ack);
        return;
    }
    if (!ack->ackers.count && !complete)
        return;
    const bool late = overload_is_late(&server->overload, server->host.now - pending->planned);
    struct outlet *outlet = pending->sender;
    outlet->at = ack_put(outlet_reserve(&server->to_clients, outlet, ack_size_limit(ack)), ack);
    outlet_post(&server->to_clients, outlet, URGENCY_LOW + complete * (URGENCY_NOW - URGENCY_LOW),
                server->now);
    overload_note_finished(&server->overload, complete,
                           late && complete && are_all_bots(server, ack->ackers.data, ack->ackers.size));
}

static struct pending_move *open_pending(struct server *server, struct passage *passage,
                                         struct outlet *sender)
{
    struct pending_move *pending = tickets_issue(&server->pending, &passage->ticket);
    *pending = (struct pending_move){.ticket.open = true,
                                     .sender_ticket = passage->sender_ticket,
                                     .sender = sender,
                                     .planned = passage->move.time};
    return pending;
}

/* Avatars that joined in the order of their phases move in the order of their slots. */
static void prefetch_move(struct server *server, struct passage *passage)
{
    const uint32_t next = server->last_mover + 1, avatar = passage->move.avatar;
    const struct resident *residents = server->host.residents.items;
    server->movers_are_in_order =
        next < server->host.residents.count && residents[next].avatar == avatar && residents[next].present;
    const uint32_t slot = passage->slot =
        server->movers_are_in_order ? next : slots_find(&server->slots, avatar);
    if (slot == NO_SLOT)
        return;
    server->last_mover = slot;
    memory_prefetch(&residents[slot], 2 * sizeof(struct resident));
    memory_prefetch(&server->tenures.items[slot], offsetof(struct tenure, previous));
    grid_prefetch_points(server->grid, &passage->hint, slot);
}

/* False if the move goes no further. */
static bool admit(struct server *server, const struct link *link, struct passage *passage)
{
    const struct move *move = &passage->move;
    const uint32_t stay = resident_on_link(server, passage->slot, link);
    if (stay == NO_SLOT) {
        server_count(server, COUNT_MOVES_UNOWNED, move->time, 1);
        return false;
    }
    struct tenure *tenure = &server->tenures.items[stay];
    /* Bots log their own moves. An outside client's are logged here, even if they are then shed. */
    if (!scenario_has_bot(server->scenario, move->avatar))
        downsample_update(&tenure->log, server->journal, server->scenario->log_resolution, move->avatar,
                          move->time, move->position);
    if (overload_sheds(&server->overload, SOURCE_CLIENT, server->host.now - move->time, server->now)) {
        server_count(server, COUNT_MOVES_SHED, move->time, 1);
        return false;
    }
    server_count(server, COUNT_MOVES_IN, move->time, 1);
    server_work(server);
    deliveries_find(server, move, passage->slot, server->core.measures.id, &passage->recipients);
    resident_place(server, stay, move);
    tenure->moves_since_digest++;
    return true;
}

static void pass_on(struct server *server, struct link *link, struct passage *passage)
{
    struct pending_move *pending = open_pending(server, passage, &link->outlet);
    if (server->host.peers.count)
        pending->counts_awaited = forward(server, passage);
    pending->recipients = passage->recipients.count;
    deliveries_send(server, &passage->recipients, passage->ticket, passage->body);
    server_count(server, COUNT_SERVER_DELIVERIES, passage->move.time, pending->recipients);
    relay(server, pending, &(struct ack){0});
}

/* Moves land all over a large world's memory. Taking a run of them in stages lets each one's part of it load
 * while those before are searched for, and keeps a search from waiting for the one before. */
void moves_take_from_client(struct server *server, struct link *link, struct cursor *cursor)
{
    struct passage run[LONGEST_RUN];
    struct cursor reader = *cursor;
    size_t count = 0;
    while (read_move(server, &reader, &run[count])) {
        grid_prefetch_index(server->grid, run[count].move.position, &run[count].hint);
        if (!server->movers_are_in_order)
            idmap_prefetch(&server->slots.by_id, run[count].move.avatar);
        if (++count == LONGEST_RUN || !record_next_is(&reader, RECORD_MOVE, MOVE_FIELDS))
            break;
    }
    *cursor = reader;
    server->deliveries.labels.count = 0;
    for (size_t i = 0; i < count + LOOKAHEAD; i++) {
        if (i < count)
            prefetch_move(server, &run[i]);
        if (i >= LOOKAHEAD)
            run[i - LOOKAHEAD].is_admitted = admit(server, link, &run[i - LOOKAHEAD]);
    }
    for (size_t i = 0; i < count; i++)
        if (run[i].is_admitted)
            pass_on(server, link, &run[i]);
}

void moves_take_from_peer(struct server *server, struct peer *peer, struct cursor *cursor)
{
    struct passage passage;
    if (!read_move(server, cursor, &passage))
        return;
    const struct move *move = &passage.move;
    const bool shed =
        overload_sheds(&server->overload, SOURCE_PEER, server->host.now - move->time, server->now);
    if (!shed)
        server_work(server);
    SYNC_NOTIFY(server, heard, peer->id, move);

    server->deliveries.labels.count = 0;
    deliveries_find(server, move, slots_find(&server->slots, move->avatar), peer->id, &passage.recipients);
    struct pending_move *pending = open_pending(server, &passage, &peer->session.outlet);
    pending->from_peer = true;
    pending->recipients = passage.recipients.count;
    pending->ticket.open = pending->recipients && !shed;
    if (shed) {
        server_count(server, COUNT_MOVES_SHED, move->time, 1);
        server_count(server, COUNT_PEER_MOVES_SHED, move->time, 1);
        server_count(server, COUNT_DELIVERIES_SHED, move->time, pending->recipients);
    } else {
        server_count(server, COUNT_PEER_MOVES_IN, move->time, 1);
        deliveries_send(server, &passage.recipients, passage.ticket, passage.body);
        server_count(server, COUNT_SERVER_DELIVERIES, move->time, pending->recipients);
        server_count(server, COUNT_CROSS_DELIVERIES, move->time, pending->recipients);
    }
    answer_peer(server, pending, &(struct ack){passage.sender_ticket, pending->recipients});
}

void moves_take_acks(struct server *server, bool from_peer, struct cursor *cursor)
{
    struct cursor reader = *cursor;
    struct ack ack;
    do {
        struct pending_move *pending =
            ack_read(&reader, &ack) ? tickets_find(&server->pending, ack.ticket) : NULL;
        if (!pending) {
            if (!reader.failed)
                losses_count_acks(&server->core, COUNT_LATE_ACKS, server->now, ack.ackers.count);
            continue;
        }
        if (from_peer && ack.recipients != COUNT_UNKNOWN && pending->counts_awaited) {
            pending->counts_awaited--;
            pending->recipients += ack.recipients;
        }
        relay(server, pending, &ack);
    } while (record_next_is(&reader, RECORD_ACK, ACK_FIELDS));
    *cursor = reader;
}

void moves_expire(struct server *server)
{
    const struct pending_move *pending;
    while ((pending = tickets_expire(&server->pending, server->now)))
        server_count(server, COUNT_MOVES_EXPIRED, pending->planned, 1);
}
