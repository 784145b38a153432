/* An avatar's stay on this server. Only the main server starts one, and it hears of each end.
 * A stay that has ended still takes the moves that are on their way, even if its id has joined again. */
#include <sodium.h>

#include "common/scenario/classes.h"
#include "server/core/state.h"

/* How long to wait for a client's word that it has stopped sending moves here, beyond emulated delays. */
#define DETACH_PATIENCE (500 * MILLISECOND)

static uint32_t find_epoch(const struct server *server, const struct message *message)
{
    uint32_t slot = slots_find(&server->slots, message->avatar);
    while (slot != NO_SLOT && server->host.residents.items[slot].epoch != message->epoch)
        slot = server->tenures.items[slot].earlier;
    return slot;
}

/* What holds a stay's slot once its id names a later one. Epochs start at 1, so this is no avatar's id. */
static uint64_t superseded_key(const struct server *server, uint32_t slot)
{
    return (uint64_t)server->host.residents.items[slot].epoch << 32;
}

static void change_key(struct server *server, uint64_t from, uint64_t to)
{
    idmap_put(&server->slots.by_id, to, slots_find(&server->slots, from));
    idmap_remove(&server->slots.by_id, from);
}

static void free_slot(struct server *server, uint32_t slot)
{
    struct tenure *tenures = server->tenures.items;
    const uint32_t avatar = server->host.residents.items[slot].avatar, earlier = tenures[slot].earlier;
    uint32_t later = slots_find(&server->slots, avatar);
    if (later == slot) {
        slots_release(&server->slots, avatar);
        if (earlier != NO_SLOT)
            change_key(server, superseded_key(server, earlier), avatar);
        return;
    }
    while (tenures[later].earlier != slot)
        later = tenures[later].earlier;
    tenures[later].earlier = earlier;
    slots_release(&server->slots, superseded_key(server, slot));
}

static void set_deadline(struct server *server, uint32_t slot, nanos wait)
{
    server->tenures.items[slot].deadline = server->now + wait;
    agenda_add(&server->releases, server->now + wait, (void *)(uintptr_t)slot);
}

void resident_report(struct server *server, uint32_t slot, enum record_type type)
{
    const struct resident *resident = &server->host.residents.items[slot];
    uplink_send(&server->uplink,
                &(struct message){type, .avatar = resident->avatar, .epoch = resident->epoch});
}

void resident_set_state(struct server *server, uint32_t slot, enum tenure_state state)
{
    struct resident *resident = &server->host.residents.items[slot];
    server->owned += (uint32_t)((state == TENURE_OWNED) - resident->owned);
    resident->owned = state == TENURE_OWNED;
    server->tenures.items[slot].state = state;
}

void resident_adopt(struct server *server, const struct message *adopt)
{
    const uint32_t earlier = slots_find(&server->slots, adopt->avatar);
    if (adopt->bytes.size != TOKEN_SIZE || adopt->epoch <= server->last_epoch ||
        (earlier != NO_SLOT && !server->tenures.items[earlier].dropped))
        return;
    server->last_epoch = adopt->epoch;
    if (earlier != NO_SLOT)
        change_key(server, adopt->avatar, superseded_key(server, earlier));
    const uint32_t slot = slots_take(&server->slots, adopt->avatar);
    ARRAY_COVER(server->host.residents, slot);
    ARRAY_COVER(server->tenures, slot);
    server->host.residents.items[slot] = (struct resident){adopt->avatar, adopt->epoch};
    server->tenures.items[slot] = (struct tenure){.state = TENURE_EXPECTED,
                                                  .since = adopt->time,
                                                  .is_newcomer = adopt->time > 0,
                                                  .previous = adopt->previous,
                                                  .earlier = earlier};
    put_raw(server->tenures.items[slot].token, adopt->bytes);
    tickets_expect(&server->pending, slots_count(&server->slots),
                   scenario_extremes(server->scenario).mean_period, USUAL_LONGEST_WAIT);
    set_deadline(server, slot, 2 * server->pending.patience);
    resident_report(server, slot, RECORD_ADOPTED);
}

uint32_t resident_authenticate(const struct server *server, const struct message *attach)
{
    uint32_t slot = attach->bytes.size == TOKEN_SIZE ? slots_find(&server->slots, attach->avatar) : NO_SLOT;
    while (slot != NO_SLOT &&
           sodium_memcmp(attach->bytes.data, server->tenures.items[slot].token, TOKEN_SIZE))
        slot = server->tenures.items[slot].earlier;
    return slot;
}

static uint64_t token_key(const uint8_t *token)
{
    return load_u64(token);
}

static bool forget_token(struct server *server, uint64_t key)
{
    const bool is_known = slots_find(&server->unused_tokens, key) != NO_SLOT;
    if (is_known)
        slots_release(&server->unused_tokens, key);
    return is_known;
}

/* Its ATTACH may be on the way, and must not be taken for a forgery. A client repeats one for this long. */
static void remember_unused_token(struct server *server, const uint8_t *token)
{
    slots_take(&server->unused_tokens, token_key(token));
    agenda_add(&server->token_expiries, server->now + 4 * server->pending.patience,
               (void *)(uintptr_t)token_key(token));
}

bool resident_take_unused_token(struct server *server, const struct message *attach)
{
    return attach->bytes.size == TOKEN_SIZE && forget_token(server, token_key(attach->bytes.data));
}

void resident_place(struct server *server, uint32_t slot, const struct move *move)
{
    struct resident *resident = &server->host.residents.items[slot];
    if (!resident->present || move->time < resident->time)
        return;
    resident->time = move->time;
    resident->position = move->position;
    resident->velocity = move->velocity;
    if (!resident->sees)
        return;
    grid_put(server->grid, slot, move->position);
    deliveries_note_time(server, slot, move->time);
    SYNC_NOTIFY(server, moved, slot);
}

/* In a handoff the client sends each move to one server, and just its position to the other. */
static void place_by_message(struct server *server, uint32_t slot, const struct message *message)
{
    const struct resident *resident = &server->host.residents.items[slot];
    if (message->time > resident->time)
        resident_place(server, slot,
                       &(struct move){.time = message->time,
                                      .position = message->position,
                                      .velocity = resident->velocity});
}

static void settle_in(struct server *server, uint32_t slot, const struct message *attach)
{
    struct resident *resident = &server->host.residents.items[slot];
    struct tenure *tenure = &server->tenures.items[slot];
    const bool by_handoff = tenure->previous != NO_SERVER;
    tenure->deadline = NEVER;
    resident->present = true;
    resident->time = attach->time;
    resident->position = attach->position;
    resident_set_state(server, slot, by_handoff ? TENURE_INCOMING : TENURE_OWNED);
    resident->sees = avatar_traits(server->scenario, resident->avatar).sees;
    if (resident->sees) {
        grid_put(server->grid, slot, attach->position);
        deliveries_label(server, slot);
        SYNC_NOTIFY(server, arrived, slot, by_handoff);
    }
    if (by_handoff)
        handoff_claim(server, slot);
    else
        resident_report(server, slot, RECORD_SERVING);
}

static void take_link(struct server *server, uint32_t slot, struct link *link, const struct message *attach)
{
    struct tenure *tenure = &server->tenures.items[slot];
    link->avatars++;
    list_remove(&link->idle);
    server->tenures.items[slot].link = link;
    tenure->log = downsample_start(attach->time);
    if (tenure->state == TENURE_EXPECTED)
        settle_in(server, slot, attach);
    else
        resident_wind_down(server, slot);
}

void resident_attach(struct server *server, uint32_t slot, struct link *link, const struct message *attach)
{
    if (!server->tenures.items[slot].link)
        take_link(server, slot, link, attach);
    if (server->tenures.items[slot].link != link)
        return;
    place_by_message(server, slot, attach);
    outlet_send(&server->to_clients, &link->outlet,
                &(struct message){RECORD_ATTACHED, .avatar = attach->avatar,
                                  .epoch = server->host.residents.items[slot].epoch});
}

static void withdraw(struct server *server, uint32_t slot)
{
    handoff_end(server, slot);
    resident_set_state(server, slot, TENURE_LEAVING);
    if (!server->host.residents.items[slot].present)
        return;
    if (server->host.residents.items[slot].sees)
        SYNC_NOTIFY(server, departed, slot);
    server->host.residents.items[slot].present = server->host.residents.items[slot].sees = false;
    grid_remove(server->grid, slot);
    deliveries_label(server, slot);
}

void resident_wind_down(struct server *server, uint32_t slot)
{
    const struct scenario *scenario = server->scenario;
    withdraw(server, slot);
    /* Jitter can let a DETACH overtake the last move. */
    set_deadline(server, slot,
                 server->tenures.items[slot].client_detached
                     ? 2 * scenario->jitter
                     : DETACH_PATIENCE + 4 * (scenario->delay + scenario->jitter));
}

void resident_detach(struct server *server, struct link *link, const struct message *detach)
{
    const uint32_t slot = find_epoch(server, detach);
    if (slot == NO_SLOT) {
        outlet_send(&server->to_clients, &link->outlet,
                    &(struct message){RECORD_DETACHED, .avatar = detach->avatar, .epoch = detach->epoch});
        return;
    }
    struct tenure *tenure = &server->tenures.items[slot];
    if (server->tenures.items[slot].link != link)
        return;
    place_by_message(server, slot, detach);
    const bool is_first = !tenure->client_detached;
    tenure->client_detached = true;
    if (is_first && tenure->state == TENURE_LEAVING)
        resident_wind_down(server, slot);
}

static void report_release(struct server *server, uint32_t slot, bool clean)
{
    const struct resident *resident = &server->host.residents.items[slot];
    if (!server->tenures.items[slot].dropped)
        uplink_send(&server->uplink, &(struct message){RECORD_RELEASED, .avatar = resident->avatar,
                                                       .epoch = resident->epoch, .clean = clean});
    server->tenures.items[slot].dropped = true;
}

void resident_drop(struct server *server, const struct message *drop)
{
    const uint32_t slot = find_epoch(server, drop);
    if (slot == NO_SLOT)
        return;
    if (!drop->clean) {
        resident_release(server, slot, false);
        return;
    }
    /* It delivers nothing from now on, so the id is free to join again, here or elsewhere. */
    resident_wind_down(server, slot);
    report_release(server, slot, true);
}

void resident_release(struct server *server, uint32_t slot, bool clean)
{
    const struct resident *resident = &server->host.residents.items[slot];
    struct tenure *tenure = &server->tenures.items[slot];
    struct link *link = server->tenures.items[slot].link;
    withdraw(server, slot);
    downsample_flush(&tenure->log, server->journal, resident->avatar);
    report_release(server, slot, clean);
    if (link && link->outlet.channel != NO_CHANNEL)
        outlet_send(&server->to_clients, &link->outlet,
                    &(struct message){RECORD_DETACHED, .avatar = resident->avatar, .epoch = resident->epoch});
    if (link)
        link_drop_avatar(server, link);
    else
        remember_unused_token(server, tenure->token);
    server->tenures.items[slot].link = NULL;
    tenure->deadline = NEVER;
    tenure->moves_since_digest = 0;
    free_slot(server, slot);
}

static void send_digest(struct server *server)
{
    for (size_t slot = 0; slot < server->tenures.count; slot++) {
        const struct resident *resident = &server->host.residents.items[slot];
        uint32_t *moves = &server->tenures.items[slot].moves_since_digest;
        if (!resident->owned || !*moves)
            continue;
        uplink_send(&server->uplink, &(struct message){RECORD_POSITION, .avatar = resident->avatar,
                                                       .position = resident->position, .count = *moves});
        *moves = 0;
    }
}

nanos residents_advance(struct server *server)
{
    while (agenda_next(&server->token_expiries) <= server->now)
        forget_token(server, (uintptr_t)agenda_take(&server->token_expiries));
    while (agenda_next(&server->releases) <= server->now) {
        const uint32_t slot = (uint32_t)(uintptr_t)agenda_take(&server->releases);
        if (server->tenures.items[slot].deadline <= server->now)
            resident_release(server, slot, server->tenures.items[slot].state == TENURE_LEAVING);
    }
    if (!server->digest_interval || server->host.now < 0)
        return agenda_next(&server->releases);
    if (server->host.now >= server->next_digest) {
        send_digest(server);
        server->next_digest = (server->host.now / server->digest_interval + 1) * server->digest_interval;
    }
    return nanos_min(agenda_next(&server->releases), server->core.measures.zero + server->next_digest);
}
