#include "client/guest/connection.h"

enum {
    INBOX_LIMIT = 32 << 20, /* bytes */
};

/* Something to tell the caller. */
struct tiding {
    enum {
        TIDING_MOVE,
        TIDING_ROUND_TRIP,
        TIDING_REMOVED
    } kind;
    size_t bytes_at; /* a move's payload and then its recipients, or a reason */
    union {
        struct {
            struct dve_move move;
            size_t recipients_size;
        };
        struct dve_round_trip trip;
        uint32_t removed;
    };
};

struct neighbour {
    struct view_entry entry;
    uint32_t watcher;
    nanos latest; /* of its moves' times */
};

#define CALL_BACK(connection, name, ...) \
    ((void)((connection)->callbacks.name && \
            ((connection)->callbacks.name((connection)->callbacks.context, __VA_ARGS__), \
             (connection)->called_back = true)))

static struct inbox *queue(struct client *client, struct tiding tiding)
{
    struct inbox *inbox = &((struct dve_connection *)client)->inbox;
    tiding.bytes_at = inbox->bytes.count;
    ARRAY_PUSH(inbox->tidings) = tiding;
    return inbox;
}

static void keep_bytes(struct inbox *inbox, struct bytes bytes)
{
    if (!bytes.size)
        return;
    ARRAY_RESERVE(inbox->bytes, inbox->bytes.count + bytes.size);
    put_raw(inbox->bytes.items + inbox->bytes.count, bytes);
    inbox->bytes.count += bytes.size;
}

static void told(struct client *client, const struct message *message, nanos now)
{
    (void)now;
    struct dve_connection *connection = (struct dve_connection *)client;
    if (message->type == RECORD_WELCOME && !connection->rules.scenario) {
        connection->rules =
            (struct dve_rules){client->rules.aoi, client->rules.move_period, message_text(message)};
        connection->neighbours.lifetime = neighbour_lifetime(client->rules.move_period);
    } else if (message->type == RECORD_LONGEST_PERIOD) {
        connection->neighbours.lifetime = neighbour_lifetime(message->time);
    } else if (message->type == RECORD_REFUSED) {
        struct inbox *inbox = queue(client, (struct tiding){TIDING_REMOVED, .removed = message->avatar});
        keep_bytes(inbox, message->text);
        ARRAY_PUSH(inbox->bytes) = 0;
    }
}

static void delivered(struct client *client, const struct move *move, const struct id_list *recipients,
                      nanos now)
{
    (void)now;
    if (!recipients->count)
        return;
    const struct dve_move heard = {.avatar = move->avatar,
                                   .x = move->position.x,
                                   .y = move->position.y,
                                   .vx = move->velocity.x,
                                   .vy = move->velocity.y,
                                   .payload_size = move->payload.size,
                                   .sequence = move->sequence,
                                   .time = move->time};
    struct inbox *inbox =
        queue(client, (struct tiding){TIDING_MOVE, .move = heard, .recipients_size = recipients->size});
    keep_bytes(inbox, move->payload);
    keep_bytes(inbox, (struct bytes){recipients->data, recipients->size});
}

static void settled(struct client *client, const struct move_result *result)
{
    const struct dve_round_trip trip = {.avatar = result->tag,
                                        .time = result->time,
                                        .complete = result->complete,
                                        .acks = result->acks,
                                        .mean = result->acks ? result->mean_round_trip : -1,
                                        .last = result->complete && result->acks ? result->last_ack : -1};
    queue(client, (struct tiding){TIDING_ROUND_TRIP, .trip = trip});
}

const struct client_handlers CALLBACK_HANDLERS = {told, delivered, settled};

/* Any callback may make an avatar leave, or leave and join again. Stays count from 1. */
static uint32_t stay_of(const struct dve_connection *connection, uint32_t avatar)
{
    const struct guest_avatar *ours = guest_find(&connection->guest, avatar);
    return ours ? ours->stay : 0;
}

static void tell_move(struct dve_connection *connection, uint32_t avatar, struct dve_move move, nanos now)
{
    const uint32_t stay = stay_of(connection, avatar);
    if (!stay)
        return;
    const size_t known = slots_count(&connection->neighbours.slots);
    struct neighbour *neighbour = view_hear(&connection->neighbours, (uint64_t)stay << 32 | move.avatar, now);
    move.overtaken = move.time < neighbour->latest;
    neighbour->latest = nanos_max(neighbour->latest, move.time);
    neighbour->watcher = avatar;
    if (slots_count(&connection->neighbours.slots) > known) {
        CALL_BACK(connection, enter, avatar, &move);
        if (stay_of(connection, avatar) != stay)
            return;
    }
    CALL_BACK(connection, move, avatar, &move);
}

static void tell(struct dve_connection *connection, const struct inbox *inbox, const struct tiding *tiding,
                 nanos now)
{
    if (tiding->kind == TIDING_ROUND_TRIP) {
        if (stay_of(connection, tiding->trip.avatar))
            CALL_BACK(connection, round_trip, &tiding->trip);
        return;
    }
    const uint8_t *bytes = inbox->bytes.items + tiding->bytes_at;
    if (tiding->kind == TIDING_REMOVED) {
        CALL_BACK(connection, removed, tiding->removed, (const char *)bytes);
        return;
    }
    struct dve_move move = tiding->move;
    move.payload = bytes;
    struct cursor recipients =
        cursor_over((struct bytes){bytes + move.payload_size, tiding->recipients_size});
    while (cursor_left(&recipients))
        tell_move(connection, cursor_u32(&recipients), move, now);
}

/* What the callbacks cause goes into the other inbox, so this one's pointers stay good. */
static void tell_inbox(struct dve_connection *connection, nanos now)
{
    struct inbox inbox = connection->inbox;
    connection->inbox = connection->spare_inbox;
    for (size_t i = 0; i < inbox.tidings.count; i++)
        tell(connection, &inbox, &inbox.tidings.items[i], now);
    inbox.tidings.count = inbox.bytes.count = 0;
    connection->spare_inbox = inbox;
}

/* Everybody falls silent when the run closes, and that is no leave. */
static nanos next_leave(const struct dve_connection *connection)
{
    const nanos deadline = view_deadline(&connection->neighbours);
    return deadline < guest_closing_time(&connection->guest) ? deadline : NEVER;
}

static void tell_leaves(struct dve_connection *connection, nanos now)
{
    while (next_leave(connection) <= now) {
        const struct neighbour gone = *(struct neighbour *)view_lapsed(&connection->neighbours, now);
        view_remove(&connection->neighbours, gone.entry.key);
        if (stay_of(connection, gone.watcher) == gone.entry.key >> 32)
            CALL_BACK(connection, leave, gone.watcher, (uint32_t)gone.entry.key);
    }
}

static void tell_end(struct dve_connection *connection, nanos now)
{
    struct client *client = &connection->guest.client;
    connection->end_told = true;
    /* The main server waits for this, however long the caller keeps the connection. */
    outlet_close(&client->uplink.outbox, &client->uplink.session.outlet);
    client_finish(&client->core, now);
    tell_inbox(connection, now);
    CALL_BACK(connection, end, client->core.state == CORE_FAILED ? client->core.error.message : NULL);
}

nanos callbacks_deadline(const struct dve_connection *connection)
{
    if (connection_state(connection, NULL) != DVE_RUNNING)
        return connection->end_told ? NEVER : 0;
    return connection->inbox.tidings.count ? 0 : next_leave(connection);
}

bool callbacks_have_room(const struct dve_connection *connection)
{
    const struct inbox *inbox = &connection->inbox;
    return inbox->tidings.count * sizeof(struct tiding) + inbox->bytes.count < INBOX_LIMIT;
}

bool callbacks_run(struct dve_connection *connection)
{
    if (connection->end_told)
        return false;
    const nanos now = connection->host.now(connection);
    connection->calling_back = true;
    connection->called_back = false;
    tell_inbox(connection, now);
    if (connection_state(connection, NULL) == DVE_RUNNING)
        tell_leaves(connection, now);
    if (connection_state(connection, NULL) != DVE_RUNNING && !connection->abandoned)
        tell_end(connection, now);
    connection->calling_back = false;
    return connection->called_back;
}

void callbacks_init(struct dve_connection *connection)
{
    view_init(&connection->neighbours, sizeof(struct neighbour), 0);
}

void callbacks_clear(struct dve_connection *connection)
{
    view_clear(&connection->neighbours);
    free((char *)connection->rules.scenario);
    free(connection->inbox.tidings.items);
    free(connection->inbox.bytes.items);
    free(connection->spare_inbox.tidings.items);
    free(connection->spare_inbox.bytes.items);
}
