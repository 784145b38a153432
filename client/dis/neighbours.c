/* The entities' neighbours, out to DIS: a PDU for each move, and a last one when none of them sees it. */
#include <stdio.h>

#include "client/dis/state.h"

enum {
    FIRST_SITE = 60000,
    APPLICATIONS = UINT16_MAX - 1, /* the numbers of each that are not reserved */
    ENTITIES = UINT16_MAX - 2,
};

struct neighbour {
    struct view_entry entry;
    struct move latest; /* without its payload */
    uint8_t version, exercise;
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
    core_count(&gateway->guest.client.core, sent ? COUNT_DIS_PDUS_OUT : COUNT_SEND_DROPS, now, 1);
    if (deactivated)
        view_remove(&gateway->reminders, neighbour->entry.key);
    else if (gateway->neighbours.lifetime > neighbour_lifetime(DIS_HEARTBEAT))
        view_hear(&gateway->reminders, neighbour->entry.key, now);
}

static bool is_later(const struct move *move, const struct move *other)
{
    return move->time != other->time ? move->time > other->time
                                     : (int32_t)(move->sequence - other->sequence) > 0;
}

/* A move comes once for each server that has an entity near it, and names them all. */
static void take_for(struct gateway *gateway, const struct entity *entity, const struct move *move, nanos now)
{
    const uint64_t key = (uint64_t)entity->exercise << 32 | move->avatar;
    struct neighbour *neighbour = view_find(&gateway->neighbours, key);
    if (neighbour && !is_later(move, &neighbour->latest))
        return;
    neighbour = view_hear(&gateway->neighbours, key, now);
    neighbour->latest = *move;
    neighbour->latest.payload = (struct bytes){0};
    neighbour->version = entity->version;
    neighbour->exercise = entity->exercise;
    send_state(gateway, neighbour, move->time, false, now);
}

void neighbours_take(struct gateway *gateway, const struct move *move, struct id_list recipients, nanos now)
{
    /* Entities hear each other on their own network. */
    if (!gateway->options.send || entities_own_id(gateway, move->avatar))
        return;
    struct cursor cursor = id_list_cursor(recipients);
    for (uint32_t i = 0; i < recipients.count; i++) {
        const struct entity *entity = entities_find(gateway, cursor_u32(&cursor));
        if (entity)
            take_for(gateway, entity, move, now);
    }
}

static void send_now(struct gateway *gateway, const struct neighbour *neighbour, bool deactivated, nanos now)
{
    const nanos time = nanos_max(core_run_time(&gateway->guest.client.core, now), neighbour->latest.time);
    send_state(gateway, neighbour, time, deactivated, now);
}

void neighbours_expire(struct gateway *gateway, nanos until, nanos now)
{
    const struct neighbour *gone;
    while ((gone = view_lapsed(&gateway->neighbours, until))) {
        send_now(gateway, gone, true, now);
        view_remove(&gateway->neighbours, gone->entry.key);
    }
}

nanos neighbours_advance(struct gateway *gateway, nanos now)
{
    neighbours_expire(gateway, now, now);
    const struct view_entry *due;
    while ((due = view_lapsed(&gateway->reminders, now)))
        send_now(gateway, view_find(&gateway->neighbours, due->key), false, now);
    return nanos_min(view_deadline(&gateway->neighbours), view_deadline(&gateway->reminders));
}

void neighbours_init(struct gateway *gateway)
{
    view_init(&gateway->neighbours, sizeof(struct neighbour), 0);
    view_init(&gateway->reminders, sizeof(struct view_entry), DIS_HEARTBEAT);
}
