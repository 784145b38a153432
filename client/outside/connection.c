#include "client/outside/connection.h"

#include <stdarg.h>
#include <stdio.h>

_Static_assert(DVE_PAYLOAD_LIMIT == MOVE_PAYLOAD_LIMIT && DVE_NO_AVATAR == AVATAR_ID_LIMIT,
               "the public header repeats these limits");

bool connection_error(struct dve_error *error, const char *format, ...)
{
    if (!error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

void connection_clear(struct dve_connection *connection)
{
    outside_clear(&connection->outside);
    free((char *)connection->rules.scenario);
    free(connection->inbox.notices.items);
    free(connection->inbox.bytes.items);
    free(connection->spare_inbox.notices.items);
    free(connection->spare_inbox.bytes.items);
}

enum dve_state connection_state(const struct dve_connection *connection, struct dve_error *error)
{
    const struct core *core = &connection->outside.client.core;
    if (connection->abandoned)
        return DVE_ENDED;
    if (core->state != CORE_FAILED)
        return core->state == CORE_RUNNING ? DVE_RUNNING : DVE_ENDED;
    connection_error(error, "%s", core->error.message);
    return DVE_FAILED;
}

bool connection_check_running(const struct dve_connection *connection, struct dve_error *error)
{
    const enum dve_state state = connection_state(connection, error);
    return state == DVE_ENDED ? connection_error(error, "the run has ended") : state == DVE_RUNNING;
}

static bool check_ours(const struct dve_connection *connection, uint32_t avatar, struct dve_error *error)
{
    return connection_check_running(connection, error) &&
           (outside_find(&connection->outside, avatar) ||
            connection_error(error, "c%u is not an avatar of this connection", avatar));
}

static bool check_point(const char *name, struct point point, struct dve_error *error)
{
    return point_is_valid(point) || connection_error(error, "the %s (%g, %g) is not within %g of zero", name,
                                                     point.x, point.y, COORDINATE_LIMIT);
}

static bool choose_id(struct outside_client *outside, uint32_t *avatar, struct dve_error *error)
{
    if (*avatar != DVE_NEW_AVATAR)
        return !outside_find(outside, *avatar) || connection_error(error, "c%u has joined already", *avatar);
    *avatar = outside_free_id(outside);
    return *avatar != DVE_NO_AVATAR ||
           connection_error(error, "a connection is offered only %u ids", outside->id_count);
}

uint32_t dve_join(struct dve_connection *connection, uint32_t avatar, double x, double y,
                  struct dve_error *error)
{
    const struct point position = {x, y};
    if (!connection_check_running(connection, error) || !check_point("position", position, error) ||
        !choose_id(&connection->outside, &avatar, error))
        return DVE_NO_AVATAR;
    const uint32_t slot =
        outside_join(&connection->outside, avatar, position, connection->host.now(connection));
    client_observe(&connection->outside.client, slot);
    connection->host.changed(connection);
    return avatar;
}

bool dve_send_move(struct dve_connection *connection, struct dve_move *move, struct dve_error *error)
{
    struct move sent = {.avatar = move->avatar,
                        .position = {move->x, move->y},
                        .velocity = {move->vx, move->vy},
                        .payload = {move->payload, move->payload_size}};
    if (!check_ours(connection, move->avatar, error) || !check_point("position", sent.position, error) ||
        !check_point("velocity", sent.velocity, error))
        return false;
    if (move->payload_size > DVE_PAYLOAD_LIMIT)
        return connection_error(error, "the payload has %zu bytes, and the limit is %d", move->payload_size,
                                DVE_PAYLOAD_LIMIT);
    if (move->payload_size && !move->payload)
        return connection_error(error, "the payload has a size, but is NULL");
    outside_move(&connection->outside, &sent, false, connection->host.now(connection));
    move->sequence = sent.sequence;
    move->time = sent.time;
    connection->host.changed(connection);
    return true;
}

bool dve_leave(struct dve_connection *connection, uint32_t avatar, struct dve_error *error)
{
    if (!check_ours(connection, avatar, error))
        return false;
    outside_leave(&connection->outside, avatar, connection->host.now(connection));
    connection->host.changed(connection);
    return true;
}

void connection_abandon(struct dve_connection *connection)
{
    struct outside_client *outside = &connection->outside;
    connection->callbacks = (struct dve_callbacks){0};
    connection->abandoned = connection->end_told = true;
    if (outside->client.core.state != CORE_RUNNING)
        return;
    for (size_t slot = 0; slot < outside->avatars.count; slot++)
        if (outside_find(outside, outside->avatars.items[slot].last.avatar))
            outside_leave(outside, outside->avatars.items[slot].last.avatar,
                          connection->host.now(connection));
    connection->host.changed(connection);
}

bool connection_is_sending(const struct dve_connection *connection)
{
    const struct client *client = &connection->outside.client;
    return client->core.state == CORE_RUNNING && client_is_sending(client);
}

const struct dve_rules *dve_get_rules(const struct dve_connection *connection)
{
    return &connection->rules;
}

int64_t dve_run_time(const struct dve_connection *connection)
{
    return core_run_time(&connection->outside.client.core, connection->host.now(connection));
}

int dve_avatar_server(const struct dve_connection *connection, uint32_t avatar)
{
    const struct client *client = &connection->outside.client;
    const uint32_t slot = client_slot(client, avatar);
    const uint32_t server = slot == NO_SLOT ? NO_SERVER : client_server(client, slot);
    return server == NO_SERVER ? -1 : (int)server;
}
