/* DIS entities, into the world. Each PDU is a move, and heartbeats fill the pauses between them. */
#include "client/dis/state.h"

#define ID_FORMAT "entity %u:%u:%u"
#define ID_FIELDS(id) (id).site, (id).application, (id).entity

/* Beyond this, distances on the plane are more than a ten-thousandth short. */
#define FAR 100e3

void entities_remove(struct gateway *gateway, const struct entity *entity, nanos now)
{
    const bool is_joined = outside_find(&gateway->outside, entity->avatar);
    /* Its avatar may linger for its last moves, but what that sees no longer counts. */
    if (is_joined)
        neighbours_lose_all(&gateway->outside.client, entity->avatar, now);
    gateway->by_avatar.items[entity->avatar - gateway->outside.first_id] = NULL;
    if (is_joined)
        outside_leave(&gateway->outside, entity->avatar, now);
    aging_remove(&gateway->entities, entity->entry.key);
}

static uint64_t key_of(const struct entity_state *state)
{
    return (uint64_t)state->exercise << 48 | (uint64_t)state->id.site << 32 |
           (uint64_t)state->id.application << 16 | state->id.entity;
}

static void take_origin_from(struct gateway *gateway, const struct entity_state *state)
{
    const struct place place = place_rounded(location_place(state->location));
    gateway->plane = plane_at(place);
    gateway->has_plane = true;
    gateway_hint(gateway, HINT_ORIGIN,
                 "the world's (0, 0) is where " ID_FORMAT " first was; to keep it there, pass --dis-origin "
                 "%.7f,%.7f",
                 ID_FIELDS(state->id), place.latitude, place.longitude);
}

static bool read_motion(struct gateway *gateway, const struct entity_state *state, struct move *move)
{
    const bool plausible = location_is_plausible(state->location);
    if (plausible && !gateway->has_plane)
        take_origin_from(gateway, state);
    move->position = plane_position(&gateway->plane, state->location);
    move->velocity = plane_velocity(&gateway->plane, state->velocity);
    if (plausible && point_is_valid(move->velocity) && !plane_is_opposite(&gateway->plane, state->location))
        return true;
    gateway_hint(gateway, HINT_LOCATION,
                 "skipping " ID_FORMAT ": it is inside the Earth or opposite the origin, or its location or "
                 "velocity is not a number",
                 ID_FIELDS(state->id));
    return false;
}

static bool admit(struct gateway *gateway, const struct entity_state *state, struct point position, nanos now)
{
    struct outside_client *outside = &gateway->outside;
    const uint32_t avatar = outside_free_id(outside);
    if (avatar == AVATAR_ID_LIMIT) {
        gateway_hint(gateway, HINT_FULL, "skipping new entities: there are %u, which is the limit",
                     outside->id_count);
        return false;
    }
    if (!point_within(position, (struct point){0}, fmax(FAR, 2 * gateway->scenario->world))) {
        const struct place place = location_place(state->location);
        gateway_hint(gateway, HINT_FAR, ID_FORMAT " is at %.5f,%.5f, far from the world; check --dis-origin",
                     ID_FIELDS(state->id), place.latitude, place.longitude);
    }
    const uint32_t slot = outside_join(outside, avatar, position, now);
    if (gateway->options.send)
        client_observe(&outside->client, slot);
    else
        gateway_hint(gateway, HINT_SILENT, "entities are joining, but without --dis-send they hear nothing");
    struct entity *entity = aging_touch(&gateway->entities, key_of(state), now);
    entity->avatar = avatar;
    ARRAY_COVER(gateway->by_avatar, avatar - outside->first_id);
    gateway->by_avatar.items[avatar - outside->first_id] = entity;
    core_count(&outside->client.core, COUNT_DIS_ENTITIES, now, 1);
    return true;
}

bool entities_take(struct gateway *gateway, const struct entity_state *state, nanos now)
{
    if (!entity_id_is_valid(state->id)) {
        gateway_hint(gateway, HINT_RESERVED, "skipping " ID_FORMAT ": DIS reserves 0, 65535 and entity 65534",
                     ID_FIELDS(state->id));
        return false;
    }
    struct entity *entity = aging_find(&gateway->entities, key_of(state));
    if (state->deactivated) {
        if (entity)
            entities_remove(gateway, entity, now);
        return true;
    }
    struct move move = {0};
    if (!read_motion(gateway, state, &move) || (!entity && !admit(gateway, state, move.position, now)))
        return false;
    entity = aging_touch(&gateway->entities, key_of(state), now);
    entity->version = state->version;
    entity->exercise = state->exercise;
    const bool may_be_quiet = state->version >= 7 && move.velocity.x == 0 && move.velocity.y == 0;
    entity->stays_until = now + (may_be_quiet ? DIS_STATIONARY_TIMEOUT : DIS_TIMEOUT);
    move.avatar = entity->avatar;
    outside_move(&gateway->outside, &move, state->reckoned, now);
    return true;
}

nanos entities_advance(struct gateway *gateway, nanos now)
{
    const struct entity *silent;
    while ((silent = aging_expired(&gateway->entities, now))) {
        if (now < silent->stays_until)
            aging_touch(&gateway->entities, silent->entry.key, now);
        else
            entities_remove(gateway, silent, now);
    }
    return aging_deadline(&gateway->entities);
}
