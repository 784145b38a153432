#include "client/core/hearing.h"

#include "client/core/client.h"

/* Nearly every neighbour is heard again in time, so a timer for each would be wasted. A picture is swept
 * twice in a lifetime, and only those that would lapse before the next sweep get a timer. An item of
 * `client->lapses` names a slot, and a neighbour or SWEEP. */

#define SWEEP UINT32_MAX

static void set_timer(struct client *client, nanos time, uint32_t slot, uint32_t neighbour)
{
    agenda_add(&client->lapses, time, (void *)((uintptr_t)slot << 32 | neighbour));
}

void hearing_watch(struct client *client, uint32_t avatar)
{
    if (!client->may_observe)
        client->may_observe = memory_new(OBSERVER_FILTER_SIZE, sizeof(bool));
    client->may_observe[avatar % OBSERVER_FILTER_SIZE] = true;
}

static void hear(struct client *client, uint32_t slot, const struct move *move, nanos now)
{
    struct client_avatar *avatar = &client->avatars.items[slot];
    struct pictured *neighbour = picture_find_next(avatar->picture, move->avatar);
    const bool enters = !neighbour;
    if (enters) {
        picture_put(avatar->picture, move);
        neighbour = picture_find(avatar->picture, move->avatar);
        neighbour->lifetime = client->handlers.lifetime ? client->handlers.lifetime(client, move->avatar)
                                                        : picture_lifetime(client->rules.move_period);
    } else if (move->time >= neighbour->move.time) {
        pictured_take(neighbour, move);
    }
    neighbour->lapses = now + neighbour->lifetime;
    if (!avatar->next_sweep || neighbour->lapses < avatar->next_sweep) {
        avatar->next_sweep = now + neighbour->lifetime / 2 + 1;
        set_timer(client, avatar->next_sweep, slot, SWEEP);
    }
    client->handlers.saw(client, avatar->tag, move, enters, now);
}

void hearing_take(struct client *client, const struct move *move, const struct id_list *recipients, nanos now)
{
    const bool *may_observe = client->may_observe;
    struct cursor cursor = id_list_cursor(*recipients);
    for (uint32_t left = recipients->count; left; left--) {
        const uint32_t recipient = cursor_u32(&cursor);
        if (__builtin_expect(!may_observe[recipient % OBSERVER_FILTER_SIZE], 1))
            continue;
        const uint32_t slot = client_slot(client, recipient);
        if (slot != NO_SLOT && client->avatars.items[slot].picture)
            hear(client, slot, move, now);
    }
}

static void sweep(struct client *client, uint32_t slot, nanos now)
{
    struct client_avatar *avatar = &client->avatars.items[slot];
    const struct pictured *neighbours = avatar->picture->neighbours.items;
    const size_t count = avatar->picture->neighbours.count;
    nanos shortest = NEVER;
    for (size_t i = 0; i < count; i++)
        shortest = nanos_min(shortest, neighbours[i].lifetime);
    avatar->next_sweep = count ? now + shortest / 2 + 1 : 0;
    for (size_t i = 0; i < count; i++)
        if (neighbours[i].lapses < avatar->next_sweep)
            set_timer(client, neighbours[i].lapses, slot, neighbours[i].move.avatar);
    if (count)
        set_timer(client, avatar->next_sweep, slot, SWEEP);
}

nanos client_next_expiry(const struct client *client)
{
    return agenda_next(&client->lapses);
}

nanos client_expire_neighbours(struct client *client, nanos now)
{
    for (nanos due; (due = agenda_next(&client->lapses)) <= now;) {
        const uintptr_t item = (uintptr_t)agenda_take(&client->lapses);
        const uint32_t slot = (uint32_t)(item >> 32), neighbour = (uint32_t)item;
        const struct client_avatar *avatar = &client->avatars.items[slot];
        if (!avatar->picture)
            continue;
        const struct pictured *pictured = picture_find(avatar->picture, neighbour);
        if (neighbour == SWEEP && due == avatar->next_sweep) {
            sweep(client, slot, now);
        } else if (pictured && pictured->lapses <= now) {
            picture_remove(avatar->picture, neighbour);
            client->handlers.lost(client, avatar->tag, neighbour, now);
        }
    }
    return agenda_next(&client->lapses);
}
