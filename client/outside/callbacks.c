#include "client/outside/connection.h"

enum {
    INBOX_LIMIT = 32 << 20, /* bytes */
};

/* A callback that is yet to be made. */
struct notice {
    enum {
        NOTICE_ENTER,
        NOTICE_MOVE,
        NOTICE_LEAVE,
        NOTICE_ROUND_TRIP,
        NOTICE_REMOVED
    } kind;
    uint32_t avatar, join; /* ours */
    size_t bytes_at;       /* a move's payload, or a reason */
    union {
        struct dve_move move;
        uint32_t neighbour;
        struct dve_round_trip trip;
    };
};

#define CALL_BACK(connection, name, ...) \
    ((void)((connection)->callbacks.name && \
            ((connection)->callbacks.name((connection)->callbacks.context, __VA_ARGS__), \
             (connection)->called_back = true)))

/* 0 unless the avatar is ours. */
static uint32_t join_of(const struct dve_connection *connection, uint32_t avatar)
{
    const struct outside_avatar *ours = outside_find(&connection->outside, avatar);
    return ours ? ours->join : 0;
}

/* The bytes are copied, with a zero after them. */
static void queue(struct client *client, struct notice notice, struct bytes bytes)
{
    struct dve_connection *connection = (struct dve_connection *)client;
    struct inbox *inbox = &connection->inbox;
    notice.join = join_of(connection, notice.avatar);
    notice.bytes_at = inbox->bytes.count;
    ARRAY_PUSH(inbox->notices) = notice;
    inbox->bytes.count += bytes.size + 1;
    ARRAY_RESERVE(inbox->bytes, inbox->bytes.count);
    *put_raw(inbox->bytes.items + notice.bytes_at, bytes) = 0;
}

static void told(struct client *client, const struct message *message, nanos now)
{
    (void)now;
    struct dve_connection *connection = (struct dve_connection *)client;
    if (message->type == RECORD_WELCOME && !connection->rules.scenario) {
        connection->rules =
            (struct dve_rules){client->rules.aoi, client->rules.move_period, message_text(message)};
    } else if (message->type == RECORD_REFUSED) {
        queue(client, (struct notice){NOTICE_REMOVED, message->avatar}, message->text);
    }
}

static void saw(struct client *client, uint32_t avatar, const struct move *move, bool entered, nanos now)
{
    (void)now;
    const struct picture *picture = client_picture(client, client_slot(client, avatar));
    const struct dve_move heard = {.avatar = move->avatar,
                                   .x = move->position.x,
                                   .y = move->position.y,
                                   .vx = move->velocity.x,
                                   .vy = move->velocity.y,
                                   .payload_size = move->payload.size,
                                   .sequence = move->sequence,
                                   .time = move->time,
                                   .overtaken = move->time < picture_find(picture, move->avatar)->move.time};
    queue(client, (struct notice){entered ? NOTICE_ENTER : NOTICE_MOVE, avatar, .move = heard},
          move->payload);
}

static void lost(struct client *client, uint32_t avatar, uint32_t neighbour, nanos now)
{
    (void)now;
    queue(client, (struct notice){NOTICE_LEAVE, avatar, .neighbour = neighbour}, (struct bytes){0});
}

static void settled(struct client *client, const struct move_result *result)
{
    const struct dve_round_trip trip = {.avatar = result->tag,
                                        .time = result->time,
                                        .complete = result->complete,
                                        .acks = result->acks,
                                        .mean = result->acks ? result->mean_round_trip : -1,
                                        .last = result->complete && result->acks ? result->last_ack : -1};
    queue(client, (struct notice){NOTICE_ROUND_TRIP, trip.avatar, .trip = trip}, (struct bytes){0});
}

/* Any callback may make an avatar leave, or leave and join again. */
static bool is_current(const struct dve_connection *connection, const struct notice *notice)
{
    return notice->join && notice->join == join_of(connection, notice->avatar);
}

static void tell(struct dve_connection *connection, const struct notice *notice, const uint8_t *bytes)
{
    if (notice->kind == NOTICE_REMOVED) {
        CALL_BACK(connection, removed, notice->avatar, (const char *)bytes);
    } else if (!is_current(connection, notice)) {
        return;
    } else if (notice->kind == NOTICE_ROUND_TRIP) {
        CALL_BACK(connection, round_trip, &notice->trip);
    } else if (notice->kind == NOTICE_LEAVE) {
        CALL_BACK(connection, leave, notice->avatar, notice->neighbour);
    } else {
        struct dve_move move = notice->move;
        move.payload = bytes;
        if (notice->kind == NOTICE_ENTER)
            CALL_BACK(connection, enter, notice->avatar, &move);
        if (is_current(connection, notice))
            CALL_BACK(connection, move, notice->avatar, &move);
    }
}

/* What the callbacks cause goes into the other inbox, so this one's pointers stay good. */
static void tell_inbox(struct dve_connection *connection)
{
    struct inbox inbox = connection->inbox;
    connection->inbox = connection->spare_inbox;
    for (size_t i = 0; i < inbox.notices.count; i++)
        tell(connection, &inbox.notices.items[i], inbox.bytes.items + inbox.notices.items[i].bytes_at);
    inbox.notices.count = inbox.bytes.count = 0;
    connection->spare_inbox = inbox;
}

/* Everybody falls silent when the run closes, and that is no leave. */
static nanos next_leave(const struct dve_connection *connection)
{
    const nanos deadline = client_next_expiry(&connection->outside.client);
    return deadline < outside_closing_time(&connection->outside) ? deadline : NEVER;
}

static void tell_end(struct dve_connection *connection, nanos now)
{
    struct client *client = &connection->outside.client;
    connection->end_told = true;
    /* The main server waits for this, however long the caller keeps the connection. */
    outlet_close(&client->uplink.outbox, &client->uplink.session.outlet);
    client_finish(&client->core, now);
    tell_inbox(connection);
    CALL_BACK(connection, end, client->core.state == CORE_FAILED ? client->core.error.message : NULL);
}

nanos callbacks_deadline(const struct dve_connection *connection)
{
    if (connection_state(connection, NULL) != DVE_RUNNING)
        return connection->end_told ? NEVER : 0;
    return connection->inbox.notices.count ? 0 : next_leave(connection);
}

bool callbacks_have_room(const struct dve_connection *connection)
{
    const struct inbox *inbox = &connection->inbox;
    return inbox->notices.count * sizeof(struct notice) + inbox->bytes.count < INBOX_LIMIT;
}

bool callbacks_run(struct dve_connection *connection)
{
    if (connection->end_told)
        return false;
    const nanos now = connection->host.now(connection);
    connection->calling_back = true;
    connection->called_back = false;
    if (connection_state(connection, NULL) == DVE_RUNNING && next_leave(connection) <= now)
        client_expire_neighbours(&connection->outside.client,
                                 nanos_min(now, outside_closing_time(&connection->outside)));
    tell_inbox(connection);
    if (connection_state(connection, NULL) != DVE_RUNNING && !connection->abandoned)
        tell_end(connection, now);
    connection->calling_back = false;
    return connection->called_back;
}

void connection_init(struct dve_connection *connection, struct connection_host host, struct driver *driver,
                     const char *main_address, const struct secret *secret)
{
    const struct client_handlers handlers = {.told = told, .settled = settled, .saw = saw, .lost = lost};
    outside_init(&connection->outside, handlers, driver, main_address, secret);
    connection->host = host;
}
