#include "client/guest/guest.h"

bool guest_is_welcome(const struct guest *guest)
{
    return guest->id_count && guest->client.core.measures.started;
}

nanos guest_closing_time(const struct guest *guest)
{
    const nanos end = guest->client.uplink.run_end;
    return end == NEVER ? NEVER : guest->client.core.measures.zero + end;
}

struct guest_avatar *guest_find(const struct guest *guest, uint32_t avatar)
{
    const uint32_t slot = client_slot(&guest->client, avatar);
    return slot == NO_SLOT || !guest->avatars.items[slot].stay ? NULL : &guest->avatars.items[slot];
}

uint32_t guest_free_id(struct guest *guest)
{
    if (slots_count(&guest->client.slots) >= guest->id_count)
        return AVATAR_ID_LIMIT;
    while (guest_find(guest, guest->first_id + guest->next_id % guest->id_count))
        guest->next_id++;
    return guest->first_id + guest->next_id++ % guest->id_count;
}

/* It always rises, even when a better estimate sets the run clock back. */
static nanos take_time(struct guest *guest, nanos now)
{
    return guest->last_time = nanos_max(guest->last_time + 1, core_run_time(&guest->client.core, now));
}

/* An avatar is on the agenda once, however often it moves. An entry that comes up early is put back. */
static void plan_heartbeat(struct guest *guest, struct guest_avatar *avatar, nanos time)
{
    avatar->heartbeat = time;
    if (time >= avatar->on_agenda)
        return;
    avatar->on_agenda = time;
    agenda_add(&guest->heartbeats, time, (void *)(uintptr_t)(avatar - guest->avatars.items));
}

void guest_join(struct guest *guest, uint32_t avatar, struct point position, nanos now)
{
    const nanos time = take_time(guest, now);
    const uint32_t slot = client_join(&guest->client, avatar, avatar, time, position);
    ARRAY_COVER(guest->avatars, slot);
    struct guest_avatar *joined = &guest->avatars.items[slot];
    *joined = (struct guest_avatar){.last = {.avatar = avatar, .time = time, .position = position},
                                    .stay = ++guest->stays,
                                    .on_agenda = NEVER};
    plan_heartbeat(guest, joined, now);
}

static void send_move(struct guest *guest, struct guest_avatar *avatar, struct move *move, nanos now)
{
    move->sequence = avatar->moves++;
    move->time = take_time(guest, now);
    if (now < guest_closing_time(guest))
        client_move(&guest->client, (uint32_t)(avatar - guest->avatars.items), move);
}

void guest_move(struct guest *guest, struct move *move, bool glides, nanos now)
{
    const nanos period = guest->client.rules.move_period;
    struct guest_avatar *avatar = guest_find(guest, move->avatar);
    send_move(guest, avatar, move, now);
    avatar->last = *move;
    avatar->last.payload = (struct bytes){0};
    avatar->glides = glides;
    /* The grace spares a caller that moves once a period a heartbeat just before each of its moves. */
    plan_heartbeat(guest, avatar, now + period + period / 8);
}

void guest_leave(struct guest *guest, uint32_t avatar, nanos now)
{
    guest_find(guest, avatar)->stay = 0;
    client_leave_after_moves(&guest->client, client_slot(&guest->client, avatar), take_time(guest, now));
}

static void beat(struct guest *guest, struct guest_avatar *avatar, nanos now)
{
    const nanos period = guest->client.rules.move_period;
    struct move move = avatar->last;
    if (avatar->glides)
        move.position = move_reckon(&move, core_run_time(&guest->client.core, now));
    else
        move.velocity = (struct point){0};
    send_move(guest, avatar, &move, now);
    avatar->heartbeat += ((now - avatar->heartbeat) / period + 1) * period;
}

nanos guest_advance(struct core *core, nanos now, struct load load)
{
    struct guest *guest = (struct guest *)core;
    while (agenda_next(&guest->heartbeats) <= now) {
        struct guest_avatar *avatar = &guest->avatars.items[(uintptr_t)agenda_take(&guest->heartbeats)];
        /* The entry may have been made for an avatar that has left this slot. */
        if (now < avatar->on_agenda || guest_find(guest, avatar->last.avatar) != avatar)
            continue;
        avatar->on_agenda = NEVER;
        if (avatar->heartbeat <= now)
            beat(guest, avatar, now);
        plan_heartbeat(guest, avatar, avatar->heartbeat);
    }
    return nanos_min(agenda_next(&guest->heartbeats), client_advance(core, now, load));
}

static void told(struct client *client, const struct message *message, nanos now)
{
    struct guest *guest = (struct guest *)client;
    if (message->type == RECORD_WELCOME) {
        guest->first_id = message->id;
        guest->id_count = message->count;
    }
    guest->told(client, message, now);
}

void guest_init(struct guest *guest, struct client_handlers handlers, struct driver *driver,
                const char *main_address, const struct secret *secret)
{
    guest->told = handlers.told;
    handlers.told = told;
    client_init(&guest->client, ROLE_CLIENT, handlers, driver, main_address, secret);
    guest->client.avatars_per_link = UINT32_MAX;
    guest->client.core.calls.advance = guest_advance;
}

void guest_clear(struct guest *guest)
{
    client_clear(&guest->client);
    agenda_clear(&guest->heartbeats);
    free(guest->avatars.items);
}
