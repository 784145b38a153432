/* A move goes from its client to its server, from there to the local recipients and once to each interested
 * server, and each ACK retraces those steps by their tickets. */
#include "server/forward/forwarding.h"

#include "common/link/losses.h"
#include "common/scenario/classes.h"
#include "server/forward/deliveries.h"
#include "server/forward/game.h"

enum {
    BATCH_LIMIT = 32,
    LOOKAHEAD = 3, /* moves */
};

struct forwarding {
    struct replication replication;
    struct server_base *base;
    struct host *host;
    struct tickets pending;
    nanos mean_period; /* of moves */
    struct deliveries deliveries;
    struct forward_game *game; /* NULL without logic */
    uint32_t last_mover;       /* its slot */
    bool movers_are_in_order;
};

/* A move that waits for its ACKs. */
struct pending_move {
    struct ticket ticket;
    bool from_peer;
    uint16_t counts_awaited; /* servers that have yet to report their recipients */
    uint32_t sender_ticket;
    uint32_t recipients, acks;
    struct outlet *sender;
    nanos planned;
};

/* A move of the batch in hand. */
struct incoming {
    struct move move;
    struct bytes body;
    uint32_t sender_ticket, ticket;
    uint32_t slot; /* the mover's */
    bool is_admitted;
    struct grid_hint hint;
    struct recipients recipients;
};

static inline bool read_move(const struct forwarding *forwarding, struct cursor *cursor, struct incoming *in)
{
    in->sender_ticket = cursor_u32(cursor);
    in->body = host_read_move(forwarding->host, cursor, &in->move);
    return !cursor->failed;
}

/* Returns the number of servers that now owe a count of their recipients. */
static uint16_t forward(struct forwarding *forwarding, const struct incoming *in)
{
    struct mesh *mesh = &forwarding->base->mesh;
    struct dve_route *route = mesh_route(mesh, &in->move);
    uint16_t count = 0;
    while (route->count) {
        struct peer *peer = mesh_peer_if_serving(mesh, route_take(route));
        if (!peer)
            continue;
        count++;
        if (!mesh_admit_move(mesh, peer, in->move.time))
            continue;
        uint8_t *at = mesh_reserve(mesh, peer, RECORD_HEAD_SIZE + in->body.size);
        at = put_u32(put_record(at, RECORD_MOVE, MOVE_FIELDS), in->ticket);
        mesh_post(mesh, peer, put_raw(at, in->body), in->move.time);
    }
    return count;
}

static ALWAYS_INLINE void answer_peer(struct forwarding *forwarding, const struct pending_move *pending,
                                      const struct ack *ack)
{
    uint8_t *start = outlet_reserve(&forwarding->base->mesh.outbox, pending->sender, ack_size_limit(ack));
    pending->sender->at = ack_put(start, ack);
    outlet_post(&forwarding->base->mesh.outbox, pending->sender, URGENCY_NOW, forwarding->host->now);
    host_count(forwarding->host, COUNT_MESH_ACK_BYTES, pending->planned,
               (size_t)(pending->sender->at - start));
}

/* An outside client may ACK only once a frame, which says nothing about the load. */
static bool are_all_bots(const struct forwarding *forwarding, const uint8_t *ids, size_t size)
{
    struct cursor cursor = cursor_over((struct bytes){ids, size});
    while (cursor_left(&cursor))
        if (!scenario_has_bot(forwarding->host->scenario, cursor_u32(&cursor)))
            return false;
    return true;
}

/* Passes ACKs on toward the mover, and closes the move once all are in. Only `ackers` need be set. */
static ALWAYS_INLINE void relay(struct forwarding *forwarding, struct pending_move *pending, struct ack *ack)
{
    /* Which ACK is the last is too random to branch on. */
    const bool is_counted = !pending->counts_awaited;
    const bool complete = is_counted & ((pending->acks += ack->ackers.count) >= pending->recipients);
    pending->ticket.open = !complete;
    ack->ticket = pending->sender_ticket;
    /* A client gets the count in each record, since datagrams may overtake each other. */
    ack->recipients = is_counted && !pending->from_peer ? pending->recipients : COUNT_UNKNOWN;
    if (pending->from_peer) {
        answer_peer(forwarding, pending, ack);
        return;
    }
    if (!ack->ackers.count && !complete)
        return;
    const bool late =
        overload_is_late(&forwarding->host->overload, forwarding->host->run_time - pending->planned);
    struct outlet *outlet = pending->sender;
    outlet->at = ack_put(outlet_reserve(&forwarding->base->links.outbox, outlet, ack_size_limit(ack)), ack);
    outlet_post(&forwarding->base->links.outbox, outlet, URGENCY_LOW + complete * (URGENCY_NOW - URGENCY_LOW),
                forwarding->host->now);
    overload_note_finished(&forwarding->host->overload, complete,
                           late && complete && are_all_bots(forwarding, ack->ackers.data, ack->ackers.size));
}

static struct pending_move *open_pending(struct forwarding *forwarding, struct incoming *in,
                                         struct outlet *sender)
{
    struct pending_move *pending = tickets_issue(&forwarding->pending, &in->ticket);
    *pending = (struct pending_move){
        .ticket.open = true, .sender_ticket = in->sender_ticket, .sender = sender, .planned = in->move.time};
    return pending;
}

/* Avatars that joined in the order of their phases move in the order of their slots. */
static void prefetch_move(struct forwarding *forwarding, struct incoming *in)
{
    const uint32_t next = forwarding->last_mover + 1, avatar = in->move.avatar;
    const struct dve_avatar *avatars = forwarding->host->sync_host.avatars.items;
    forwarding->movers_are_in_order = next < forwarding->host->sync_host.avatars.count &&
                                      avatars[next].avatar == avatar && avatars[next].present;
    const uint32_t slot = in->slot =
        forwarding->movers_are_in_order ? next : stays_find(&forwarding->base->stays, avatar);
    if (slot == NO_SLOT)
        return;
    forwarding->last_mover = slot;
    memory_prefetch(&avatars[slot], 2 * sizeof(struct dve_avatar));
    memory_prefetch(&forwarding->base->stays.all.items[slot], offsetof(struct stay, previous));
    grid_prefetch_points(forwarding->deliveries.grid, &in->hint, slot);
}

static bool admit(struct forwarding *forwarding, const struct link *link, struct incoming *in)
{
    struct stays *stays = &forwarding->base->stays;
    const uint32_t stay = stays_admit(stays, in->slot, link, &in->move);
    if (stay == NO_SLOT)
        return false;
    deliveries_find(&forwarding->deliveries, &in->move, in->slot, forwarding->host->core.measures.id,
                    &in->recipients);
    if (stay_place(stays, stay, &in->move) && stay_avatar(stays, stay)->sees)
        deliveries_place(&forwarding->deliveries, stay, &in->move);
    if (forwarding->game)
        forward_game_take_own_move(forwarding->game, &in->move);
    return true;
}

static void pass_on(struct forwarding *forwarding, struct link *link, struct incoming *in)
{
    struct pending_move *pending = open_pending(forwarding, in, &link->outlet);
    if (forwarding->host->sync_host.peers.count)
        pending->counts_awaited = forward(forwarding, in);
    pending->recipients = in->recipients.count;
    deliveries_send(&forwarding->deliveries, &in->recipients, in->ticket, in->body);
    host_count(forwarding->host, COUNT_SERVER_DELIVERIES, in->move.time, pending->recipients);
    relay(forwarding, pending, &(struct ack){0});
}

/* Moves land all over a large world's memory. Taking a batch of them in stages lets each one's part of it
 * load while those before are searched for, and keeps a search from waiting for the one before. */
static void take_client_moves(struct forwarding *forwarding, struct link *link, struct cursor *cursor)
{
    struct incoming batch[BATCH_LIMIT];
    struct cursor reader = *cursor;
    size_t count = 0;
    while (read_move(forwarding, &reader, &batch[count])) {
        grid_prefetch_index(forwarding->deliveries.grid, batch[count].move.position, &batch[count].hint);
        if (!forwarding->movers_are_in_order)
            idmap_prefetch(&forwarding->base->stays.slots.by_id, batch[count].move.avatar);
        if (++count == BATCH_LIMIT || !record_next_is(&reader, RECORD_MOVE, MOVE_FIELDS))
            break;
    }
    *cursor = reader;
    forwarding->deliveries.labels.count = 0;
    for (size_t i = 0; i < count + LOOKAHEAD; i++) {
        if (i < count)
            prefetch_move(forwarding, &batch[i]);
        if (i >= LOOKAHEAD)
            batch[i - LOOKAHEAD].is_admitted = admit(forwarding, link, &batch[i - LOOKAHEAD]);
    }
    for (size_t i = 0; i < count; i++)
        if (batch[i].is_admitted)
            pass_on(forwarding, link, &batch[i]);
}

static void take_peer_move(struct forwarding *forwarding, struct peer *peer, struct cursor *cursor)
{
    struct incoming in;
    if (!read_move(forwarding, cursor, &in))
        return;
    const struct move *move = &in.move;
    const bool shed = !host_admit_peer_move(forwarding->host, peer->id, move);
    if (forwarding->game && !shed)
        forward_game_take_peer_move(forwarding->game, move);

    forwarding->deliveries.labels.count = 0;
    deliveries_find(&forwarding->deliveries, move, stays_find(&forwarding->base->stays, move->avatar),
                    peer->id, &in.recipients);
    struct pending_move *pending = open_pending(forwarding, &in, &peer->session.outlet);
    pending->from_peer = true;
    pending->recipients = in.recipients.count;
    pending->ticket.open = pending->recipients && !shed;
    if (shed) {
        host_count(forwarding->host, COUNT_DELIVERIES_SHED, move->time, pending->recipients);
    } else {
        deliveries_send(&forwarding->deliveries, &in.recipients, in.ticket, in.body);
        host_count(forwarding->host, COUNT_SERVER_DELIVERIES, move->time, pending->recipients);
        host_count(forwarding->host, COUNT_CROSS_DELIVERIES, move->time, pending->recipients);
    }
    answer_peer(forwarding, pending, &(struct ack){in.sender_ticket, pending->recipients});
}

static void take_acks(struct forwarding *forwarding, bool from_peer, struct cursor *cursor)
{
    struct cursor reader = *cursor;
    struct ack ack;
    do {
        struct pending_move *pending =
            ack_read(&reader, &ack) ? tickets_find(&forwarding->pending, ack.ticket) : NULL;
        if (!pending) {
            if (!reader.failed)
                losses_count_acks(&forwarding->host->core, COUNT_LATE_ACKS, forwarding->host->now,
                                  ack.ackers.count);
            continue;
        }
        if (from_peer && ack.recipients != COUNT_UNKNOWN && pending->counts_awaited) {
            pending->counts_awaited--;
            pending->recipients += ack.recipients;
        }
        relay(forwarding, pending, &ack);
    } while (record_next_is(&reader, RECORD_ACK, ACK_FIELDS));
    *cursor = reader;
}

static bool take_from_client(struct replication *replication, struct link *link, struct cursor *cursor,
                             struct record record)
{
    if (record_is(record, RECORD_ACK, ACK_FIELDS))
        take_acks((struct forwarding *)replication, false, cursor);
    else if (record_is(record, RECORD_MOVE, MOVE_FIELDS))
        take_client_moves((struct forwarding *)replication, link, cursor);
    else
        return false;
    return true;
}

static bool take_from_peer(struct replication *replication, struct peer *peer, struct cursor *cursor,
                           struct record record)
{
    if (record_is(record, RECORD_ACK, ACK_FIELDS))
        take_acks((struct forwarding *)replication, true, cursor);
    else if (record_is(record, RECORD_MOVE, MOVE_FIELDS))
        take_peer_move((struct forwarding *)replication, peer, cursor);
    else
        return false;
    return true;
}

static void stay_changed(struct replication *replication, uint32_t slot)
{
    struct forwarding *forwarding = (struct forwarding *)replication;
    const struct server_base *base = forwarding->base;
    tickets_expect(&forwarding->pending, slots_count(&base->stays.slots), forwarding->mean_period,
                   USUAL_LONGEST_WAIT);
    deliveries_update(&forwarding->deliveries, slot);
    if (forwarding->game)
        forward_game_stay_changed(forwarding->game, slot);
}

static nanos advance(struct replication *replication)
{
    struct forwarding *forwarding = (struct forwarding *)replication;
    struct host *host = forwarding->host;
    forwarding->base->links.outbox.hold = host->overload.hold;
    host->core.input_interval = input_interval_for(host->overload.hold);
    const struct pending_move *pending;
    while ((pending = tickets_expire(&forwarding->pending, host->now)))
        host_count(host, COUNT_MOVES_EXPIRED, pending->planned, 1);
    return forwarding->game ? forward_game_advance(forwarding->game) : NEVER;
}

static void destroy(struct replication *replication)
{
    struct forwarding *forwarding = (struct forwarding *)replication;
    deliveries_clear(&forwarding->deliveries);
    tickets_clear(&forwarding->pending);
    forward_game_free(forwarding->game);
    free(forwarding);
}

struct replication *forwarding_new(struct server_base *base)
{
    struct forwarding *forwarding = NEW(struct forwarding);
    *forwarding =
        (struct forwarding){{take_from_client, take_from_peer, stay_changed, NULL, advance, destroy},
                            base,
                            &base->host,
                            .deliveries = {base, grid_new_labelled(base->host.scenario->aoi)}};
    tickets_init(&forwarding->pending, sizeof(struct pending_move), base->host.patience);
    forwarding->mean_period = scenario_extremes(base->host.scenario).mean_period;
    forwarding->game = forward_game_new(base);
    base->links.pending = &forwarding->pending;
    return &forwarding->replication;
}
