/* The entities' neighbours, out to DIS: a PDU for each update, heartbeats between them, and a last one when
 * no entity sees the neighbour any more. */
#include <stdio.h>

#include "client/dis/state.h"

enum {
    FIRST_SITE = 60000,
    APPLICATIONS = UINT16_MAX - 1, /* the numbers of each that are not reserved */
    ENTITIES = UINT16_MAX - 2,
};

static void name_avatar(uint32_t avatar, struct entity_state *state)
{
    const uint32_t application = avatar / ENTITIES;
    state->id =
        (struct entity_id){(uint16_t)(FIRST_SITE + application / APPLICATIONS),
                           (uint16_t)(application % APPLICATIONS + 1), (uint16_t)(avatar % ENTITIES + 1)};
    snprintf(state->marking, sizeof state->marking, "c%u", avatar);
}

/* By its content, since a broadcast or a relay can bring it back from any address. */
bool neighbours_sent(const struct entity_state *state)
{
    const uint32_t site = state->id.site - (uint32_t)FIRST_SITE;
    if (site > 1)
        return false;
    struct entity_state ours;
    name_avatar((site * APPLICATIONS + state->id.application - 1) * ENTITIES + state->id.entity - 1, &ours);
    return !strcmp(ours.marking, state->marking);
}

/* `time` is a run time, at or after the move's. */
static void send_state(struct gateway *gateway, const struct neighbour *neighbour, nanos time,
                       bool deactivated, nanos now)
{
    const struct move *move = &neighbour->latest;
    struct entity_state state = {
        .version = neighbour->version,
        .exercise = neighbour->exercise,
        .past_hour = time,
        .location =
            geocentric_location(&gateway->plane, deactivated ? move->position : move_reckon(move, time)),
        .velocity = geocentric_velocity(&gateway->plane, move->velocity),
        .orientation = geocentric_orientation(&gateway->plane, move->velocity),
        .deactivated = deactivated,
        .reckoned = true,
    };
    name_avatar(move->avatar, &state);
    uint8_t pdu[ENTITY_STATE_SIZE];
    pdu_write(pdu, &state);
    const bool sent = gateway->network->send(gateway->network, (struct bytes){pdu, sizeof pdu});
    core_count(&gateway->outside.client.core, sent ? COUNT_DIS_PDUS_OUT : COUNT_SEND_DROPS, now, 1);
}

static void send_now(struct gateway *gateway, struct neighbour *neighbour, bool deactivated, nanos now)
{
    neighbour->heartbeat =
        nanos_max(core_run_time(&gateway->outside.client.core, now), neighbour->latest.time);
    send_state(gateway, neighbour, neighbour->heartbeat, deactivated, now);
}

static void deactivate(struct gateway *gateway, struct neighbour *neighbour, nanos now)
{
    send_now(gateway, neighbour, true, now);
    aging_remove(&gateway->neighbours, neighbour->entry.key);
}

/* Each entity near a neighbour hears of the same move. A snapshot may give its place before its velocity. */
static bool is_news(const struct move *move, const struct move *latest)
{
    if (move->time != latest->time)
        return move->time > latest->time;
    if (move->sequence != latest->sequence)
        return (int32_t)(move->sequence - latest->sequence) > 0;
    return move->velocity.x != latest->velocity.x || move->velocity.y != latest->velocity.y;
}

/* The entity with that tag, unless it has gone or the avatar is an entity too: those hear each other on their
 * own network. */
static const struct entity *viewer_of(const struct gateway *gateway, uint32_t tag, uint32_t avatar)
{
    const bool is_entity = avatar - gateway->outside.first_id < gateway->outside.id_count;
    return is_entity ? NULL : entities_find(gateway, tag);
}

static uint64_t key_of(const struct entity *viewer, uint32_t avatar)
{
    return (uint64_t)viewer->exercise << 32 | avatar;
}

void neighbours_saw(struct client *client, uint32_t tag, const struct move *move, bool entered, nanos now)
{
    struct gateway *gateway = (struct gateway *)client;
    const struct entity *viewer = viewer_of(gateway, tag, move->avatar);
    if (!viewer)
        return;
    struct neighbour *neighbour = aging_find(&gateway->neighbours, key_of(viewer, move->avatar));
    if (!neighbour || is_news(move, &neighbour->latest)) {
        neighbour = aging_touch(&gateway->neighbours, key_of(viewer, move->avatar), now);
        neighbour->latest = *move;
        neighbour->latest.payload = (struct bytes){0};
        neighbour->version = viewer->version;
        neighbour->exercise = viewer->exercise;
        /* The move may be older than the last heartbeat, and receivers drop a PDU that goes back in time. */
        const nanos earliest = neighbour->heartbeat ? neighbour->heartbeat + MILLISECOND : 0;
        send_state(gateway, neighbour, nanos_max(move->time, earliest), false, now);
    }
    neighbour->viewers += entered;
}

void neighbours_lost(struct client *client, uint32_t tag, uint32_t avatar, nanos now)
{
    struct gateway *gateway = (struct gateway *)client;
    const struct entity *viewer = viewer_of(gateway, tag, avatar);
    struct neighbour *neighbour = viewer ? aging_find(&gateway->neighbours, key_of(viewer, avatar)) : NULL;
    if (neighbour && !--neighbour->viewers)
        deactivate(gateway, neighbour, now);
}

void neighbours_lose_all(struct client *client, uint32_t tag, nanos now)
{
    const struct picture *picture = client_picture(client, client_slot(client, tag));
    for (size_t i = 0; picture && i < picture->neighbours.count; i++)
        neighbours_lost(client, tag, picture->neighbours.items[i].move.avatar, now);
}

nanos neighbours_advance(struct gateway *gateway, nanos now)
{
    struct client *client = &gateway->outside.client;
    client_expire_neighbours(client, now);
    struct neighbour *due;
    while ((due = aging_expired(&gateway->neighbours, now))) {
        aging_touch(&gateway->neighbours, due->entry.key, now);
        /* Snapshots say nothing of a neighbour that rests or keeps its course. */
        if (client_takes_snapshots(client) || gateway->outside.longest_period > DIS_HEARTBEAT)
            send_now(gateway, due, false, now);
    }
    return nanos_min(aging_deadline(&gateway->neighbours), client_next_expiry(client));
}

void neighbours_finish(struct gateway *gateway, nanos now)
{
    struct neighbour *neighbour;
    while ((neighbour = aging_expired(&gateway->neighbours, NEVER)))
        deactivate(gateway, neighbour, now);
}
