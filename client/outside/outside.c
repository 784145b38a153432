#include "client/outside/outside.h"

bool outside_is_welcome(const struct outside_client *outside)
{
    return outside->id_count && outside->client.core.measures.started;
}

nanos outside_closing_time(const struct outside_client *outside)
{
    const nanos end = outside->client.uplink.run_end;
    return end == NEVER ? NEVER : outside->client.core.measures.zero + end;
}

struct outside_avatar *outside_find(const struct outside_client *outside, uint32_t avatar)
{
    const uint32_t slot = client_slot(&outside->client, avatar);
    return slot == NO_SLOT || !outside->avatars.items[slot].join ? NULL : &outside->avatars.items[slot];
}

uint32_t outside_free_id(struct outside_client *outside)
{
    if (slots_count(&outside->client.slots) >= outside->id_count)
        return AVATAR_ID_LIMIT;
    while (outside_find(outside, outside->first_id + outside->next_id % outside->id_count))
        outside->next_id++;
    return outside->first_id + outside->next_id++ % outside->id_count;
}

/* It always rises, even when a better estimate sets the run clock back. */
static nanos take_time(struct outside_client *outside, nanos now)
{
    return outside->last_time = nanos_max(outside->last_time + 1, core_run_time(&outside->client.core, now));
}

/* An avatar is on the agenda once, however often it moves. An entry that comes up early is put back. */
static void plan_heartbeat(struct outside_client *outside, struct outside_avatar *avatar, nanos time)
{
    avatar->heartbeat = time;
    if (time >= avatar->on_agenda)
        return;
    avatar->on_agenda = time;
    agenda_add(&outside->heartbeats, time, (void *)(uintptr_t)(avatar - outside->avatars.items));
}

uint32_t outside_join(struct outside_client *outside, uint32_t avatar, struct point position, nanos now)
{
    const nanos time = take_time(outside, now);
    const uint32_t slot = client_join(&outside->client, avatar, avatar, time, position);
    ARRAY_COVER(outside->avatars, slot);
    struct outside_avatar *joined = &outside->avatars.items[slot];
    free(joined->state.items);
    *joined = (struct outside_avatar){.last = {.avatar = avatar, .time = time, .position = position},
                                      .join = ++outside->joins,
                                      .on_agenda = NEVER};
    plan_heartbeat(outside, joined, now);
    return slot;
}

static void start_repeating_state(struct outside_avatar *avatar)
{
    avatar->repeats_state = avatar->state.count;
    avatar->state_sent = NEVER;
}

static void add_state(struct outside_avatar *avatar, struct move *move)
{
    if (move->payload.size) {
        ARRAY_RESERVE(avatar->state, move->payload.size);
        put_raw(avatar->state.items, move->payload);
        avatar->state.count = move->payload.size;
        start_repeating_state(avatar);
    }
    if (avatar->repeats_state) {
        move->payload = (struct bytes){avatar->state.items, avatar->state.count};
        avatar->state_sent = nanos_min(avatar->state_sent, move->time);
    }
}

static void send_move(struct outside_client *outside, struct outside_avatar *avatar, struct move *move,
                      nanos now)
{
    move->sequence = avatar->moves++;
    move->time = take_time(outside, now);
    if (client_takes_snapshots(&outside->client))
        add_state(avatar, move);
    if (now < outside_closing_time(outside))
        client_move(&outside->client, (uint32_t)(avatar - outside->avatars.items), move);
}

void outside_move(struct outside_client *outside, struct move *move, bool glides, nanos now)
{
    const nanos period = outside->client.rules.move_period;
    struct outside_avatar *avatar = outside_find(outside, move->avatar);
    send_move(outside, avatar, move, now);
    avatar->last = *move;
    avatar->last.payload = (struct bytes){0};
    avatar->glides = glides;
    /* The grace spares a caller that moves once a period a heartbeat just before each of its moves. */
    plan_heartbeat(outside, avatar, now + period + period / 8);
}

void outside_leave(struct outside_client *outside, uint32_t avatar, nanos now)
{
    outside_find(outside, avatar)->join = 0;
    client_leave_after_moves(&outside->client, client_slot(&outside->client, avatar),
                             take_time(outside, now));
}

static void beat(struct outside_client *outside, struct outside_avatar *avatar, nanos now)
{
    const nanos period = outside->client.rules.move_period;
    struct move move = avatar->last;
    if (avatar->glides)
        move.position = move_reckon(&move, core_run_time(&outside->client.core, now));
    else
        move.velocity = (struct point){0};
    send_move(outside, avatar, &move, now);
    avatar->heartbeat += ((now - avatar->heartbeat) / period + 1) * period;
}

nanos outside_advance(struct core *core, nanos now, struct load load)
{
    struct outside_client *outside = (struct outside_client *)core;
    while (agenda_next(&outside->heartbeats) <= now) {
        struct outside_avatar *avatar = &outside->avatars.items[(uintptr_t)agenda_take(&outside->heartbeats)];
        /* The entry may have been made for an avatar that has left this slot. */
        if (now < avatar->on_agenda || outside_find(outside, avatar->last.avatar) != avatar)
            continue;
        avatar->on_agenda = NEVER;
        if (avatar->heartbeat <= now)
            beat(outside, avatar, now);
        plan_heartbeat(outside, avatar, avatar->heartbeat);
    }
    return nanos_min(agenda_next(&outside->heartbeats), client_advance(core, now, load));
}

static void told(struct client *client, const struct message *message, nanos now)
{
    struct outside_client *outside = (struct outside_client *)client;
    if (message->type == RECORD_WELCOME) {
        outside->first_id = message->id;
        outside->id_count = message->count;
        outside->longest_period = client->rules.move_period;
    } else if (message->type == RECORD_LONGEST_PERIOD) {
        outside->longest_period = message->time;
    }
    outside->handlers.told(client, message, now);
}

static void settled(struct client *client, const struct move_result *result)
{
    struct outside_client *outside = (struct outside_client *)client;
    struct outside_avatar *avatar = outside_find(outside, result->tag);
    if (avatar && result->complete && result->time >= avatar->state_sent)
        avatar->repeats_state = false;
    if (outside->handlers.settled)
        outside->handlers.settled(client, result);
}

/* After a failover the new server has nobody else to get the game state from. */
static void attached(struct client *client, uint32_t tag, nanos now)
{
    (void)now;
    struct outside_avatar *avatar = outside_find((struct outside_client *)client, tag);
    if (avatar)
        start_repeating_state(avatar);
}

static nanos lifetime(struct client *client, uint32_t neighbour)
{
    (void)neighbour;
    return picture_lifetime(((struct outside_client *)client)->longest_period);
}

void outside_init(struct outside_client *outside, struct client_handlers handlers, struct driver *driver,
                  const char *main_address, const struct secret *secret)
{
    assert(!handlers.attached && !handlers.lifetime);
    outside->handlers = handlers;
    handlers.told = told;
    handlers.settled = settled;
    handlers.attached = attached;
    handlers.lifetime = lifetime;
    client_init(&outside->client, ROLE_CLIENT, handlers, driver, main_address, secret);
    outside->client.avatars_per_link = UINT32_MAX;
    outside->client.core.calls.advance = outside_advance;
}

void outside_clear(struct outside_client *outside)
{
    client_clear(&outside->client);
    agenda_clear(&outside->heartbeats);
    for (size_t slot = 0; slot < outside->avatars.count; slot++)
        free(outside->avatars.items[slot].state.items);
    free(outside->avatars.items);
}
