#include "client/core/client.h"

#include "client/core/hearing.h"
#include "client/core/moves.h"
#include "client/core/receiving.h"
#include "common/base/invariants.h"

uint32_t client_join(struct client *client, uint32_t avatar, uint32_t tag, nanos time, struct point position)
{
    struct client_avatar joined = {.id = avatar, .tag = tag, .time = time, .position = position};
    joined.last_ticket = tickets_oldest(&client->pending) - 1;
    const uint32_t earlier = client_slot(client, avatar);
    if (earlier != NO_SLOT) {
        struct client_avatar *parting = &client->avatars.items[earlier];
        joined.waiting = parting->waiting;
        joined.last_waiting = parting->last_waiting;
        parting->waiting = NULL;
        client_leave(client, earlier, parting->time);
    }
    const uint32_t slot = slots_take(&client->slots, avatar);
    tickets_expect(&client->pending, slots_count(&client->slots), nanos_max(client->rules.move_period, 1),
                   USUAL_LONGEST_WAIT);
    ARRAY_COVER(client->avatars, slot);
    client->avatars.items[slot] = joined;
    uplink_send(&client->uplink,
                &(struct message){RECORD_JOIN, .avatar = avatar, .time = time, .position = position});
    return slot;
}

void client_move(struct client *client, uint32_t slot, const struct move *move)
{
    struct client_avatar *avatar = &client->avatars.items[slot];
    client_moves_send(client, avatar, move);
    if (client_takes_snapshots(client))
        receiving_send_receipt(client, avatar, move->time);
}

void client_observe(struct client *client, uint32_t slot)
{
    struct client_avatar *avatar = &client->avatars.items[slot];
    assert(!avatar->picture && !avatar->snapshots.epoch);
    avatar->picture = NEW(struct picture);
    hearing_watch(client, avatar->id);
}

void client_blind(struct client *client, uint32_t slot)
{
    client->avatars.items[slot].is_blind = true;
}

const struct picture *client_picture(const struct client *client, uint32_t slot)
{
    return client->avatars.items[slot].picture;
}

static void forget(struct client *client, uint32_t slot, nanos now)
{
    struct client_avatar *avatar = &client->avatars.items[slot];
    const struct rules *rules = &client->rules;
    if (client_takes_snapshots(client))
        client_moves_excuse(
            client, avatar,
            core_run_time(&client->core, now) -
                2 * (client_link_delay(client, avatar->serving.link) + rules->snapshot_period));
    if (client->handlers.dropping)
        client->handlers.dropping(client, avatar->tag, now);
    receiving_clear(avatar);
    attachments_end(client, avatar, now);
    client_moves_send_waiting(client, avatar);
    avatar->parting = false;
    slots_release(&client->slots, avatar->id);
}

void client_leave(struct client *client, uint32_t slot, nanos time)
{
    assert(client_slot(client, client->avatars.items[slot].id) == slot);
    uplink_send(&client->uplink,
                &(struct message){RECORD_LEAVE, .avatar = client->avatars.items[slot].id, .time = time});
    forget(client, slot, client->core.measures.zero + time);
}

void client_leave_after_moves(struct client *client, uint32_t slot, nanos time)
{
    struct client_avatar *avatar = &client->avatars.items[slot];
    if (!avatar->waiting) {
        client_leave(client, slot, time);
        return;
    }
    avatar->parting = true;
    avatar->time = time;
    avatar->give_up = client->core.measures.zero + time + client->rules.patience;
    agenda_add(&client->partings, avatar->give_up, (void *)(uintptr_t)slot);
}

static void finish_parting(struct client *client, uint32_t slot, nanos now)
{
    const struct client_avatar *avatar = &client->avatars.items[slot];
    if (avatar->parting && (!avatar->waiting || now >= avatar->give_up))
        client_leave(client, slot, avatar->time);
}

bool client_is_sending(const struct client *client)
{
    return slots_count(&client->slots) || client->outbox.emulator.line.count ||
           client_links_await_farewell(client);
}

uint32_t client_server(const struct client *client, uint32_t slot)
{
    const struct attachment *serving = &client->avatars.items[slot].serving;
    return serving->confirmed ? serving->link->server : NO_SERVER;
}

static void take_rules(struct client *client, struct rules rules)
{
    struct emulator *emulator = &client->outbox.emulator;
    client->rules = rules;
    client_moves_init(client);
    client->next_path = client_usual_path(client);
    client->outbox.driver->random(client->outbox.driver, &emulator->rng, sizeof emulator->rng);
}

static void take_snapshot_rules(struct client *client, struct rules rules)
{
    if (rules.precision <= 0 || !rules.velocity_time || !client->rules.move_period)
        return;
    client->rules.snapshot_period = rules.snapshot_period;
    client->units = (struct pose_units){rules.precision, rules.velocity_time, client->rules.move_period};
    uplink_send(&client->uplink, &(struct message){RECORD_READS_SNAPSHOTS});
}

/* Returns whether to tell of it: an outside client no longer cares about an avatar that it has told to leave.
 */
static bool take_refusal(struct client *client, uint32_t avatar, nanos now)
{
    const uint32_t slot = client_slot(client, avatar);
    const bool was_staying = slot != NO_SLOT && !client->avatars.items[slot].parting;
    if (slot != NO_SLOT)
        forget(client, slot, now);
    return was_staying || client->core.measures.role == ROLE_BOTS;
}

static void take_assign(struct client *client, const struct message *assign, nanos now)
{
    const uint32_t slot = client_slot(client, assign->avatar);
    if (slot == NO_SLOT || !attachments_take_assign(client, &client->avatars.items[slot], assign, now))
        return;
    client_moves_send_waiting(client, &client->avatars.items[slot]);
    finish_parting(client, slot, now);
}

static void take_from_main(struct uplink *uplink, const struct message *message, nanos now)
{
    struct client *client = CONTAINER_OF(uplink, struct client, uplink);
    const bool has_rules = client->pending.entries;
    if (message->type == RECORD_RULES && !has_rules) {
        take_rules(client, message->rules);
    } else if (message->type == RECORD_SNAPSHOT_RULES) {
        take_snapshot_rules(client, message->rules);
    } else if (message->type == RECORD_PATH) {
        client->next_path = message->path;
    } else if (message->type == RECORD_ASSIGN) {
        take_assign(client, message, now);
        client->next_path = client_usual_path(client);
    } else if (message->type == RECORD_ALIVE) {
        client_links_take_alive(client, message, now);
    } else if (has_rules) {
        if (message->type != RECORD_REFUSED || take_refusal(client, message->avatar, now))
            client->handlers.told(client, message, now);
    }
}

static bool take_from_server(struct client *client, struct client_link *link, struct bytes packet, nanos now)
{
    struct cursor cursor = cursor_over(packet);
    struct link_head head;
    /* Only an answer shows that the link works both ways; a delivery does not. */
    struct watch *watch = &client->servers.items[link->server]->watch;
    if (!link_head_read(&cursor, &head)) {
        const bool is_echo = probe_is(packet, RECORD_ECHO, client->core.measures.run);
        watch->heard = is_echo ? now : watch->heard;
        return is_echo;
    }
    if (packet.size > PACKET_LIMIT || head.key != link->outlet.head.key ||
        !duplicate_filter_accept(&link->duplicates, head.number))
        return false;
    if (link->received)
        core_count_traffic(&client->core, link->received, link->outlet.transport, packet.size, now);
    struct record record;
    struct message message;
    while (record_next(&cursor, &record)) {
        if (record_is(record, RECORD_DELIVER, DELIVER_FIELDS)) {
            client_moves_take_deliveries(client, link, &cursor, now);
        } else if (record_is(record, RECORD_ACK, ACK_FIELDS)) {
            watch->heard = now;
            client_moves_take_acks(client, &cursor, now);
        } else if (record_is(record, RECORD_SNAPSHOT, SNAPSHOT_FIELDS)) {
            nanos confirmed = 0;
            const struct client_avatar *avatar =
                receiving_take_snapshot(client, link, &cursor, now, &confirmed);
            if (avatar && client_moves_confirm(client, avatar, confirmed, now))
                watch->heard = now;
        } else if (message_read(&cursor, record, &message)) {
            attachments_take_reply(client, link, &message, now);
        }
    }
    return !cursor.failed;
}

static void receive(struct core *core, const struct packet *packet, nanos now)
{
    struct client *client = (struct client *)core;
    if (packet->owner == &client->uplink)
        uplink_receive(&client->uplink, packet, now);
    else if (!take_from_server(client, packet->owner, packet->bytes, now))
        core_count(core, COUNT_BAD_PACKETS, now, 1);
}

static void prefetch(const struct core *core, const void *owner)
{
    const struct client_link *link = owner;
    if (owner == &((const struct client *)core)->uplink)
        return;
    memory_prefetch(link, sizeof *link);
    __builtin_prefetch(link->received);
}

/* The server sees a link close too, and tells the main server, which places its avatars afresh. */
static void closed(struct core *core, void *owner, const char *cause, nanos now)
{
    struct client *client = (struct client *)core;
    if (owner == &client->uplink) {
        uplink_closed(&client->uplink, cause, now);
        return;
    }
    struct client_link *link = owner;
    outlet_close(&client->outbox, &link->outlet);
    attachments_lose_link(client, link, now);
}

static void check_avatars(const struct client *client)
{
    for (uint32_t slot = 0; slot < client->avatars.count; slot++) {
        const struct client_avatar *avatar = &client->avatars.items[slot];
        const struct attachment *serving = &avatar->serving, *other = &avatar->other;
        assert(serving->link ? serving->link->avatars > 0 : !serving->confirmed);
        assert(other->link ? other->link->avatars > 0 : !other->confirmed);
        /* Of the two servers in a handoff, the later takes the moves once it has confirmed. */
        assert(!other->link || !serving->link || other->confirmed == (other->epoch < serving->epoch));
        assert(!(serving->link && avatar->waiting));
    }
}

nanos client_advance(struct core *core, nanos now, struct load load)
{
    (void)load;
    struct client *client = (struct client *)core;
    if (costly_checks)
        check_avatars(client);
    client_moves_give_up(client, now);
    client_links_expire(client, now);
    while (agenda_next(&client->partings) <= now)
        finish_parting(client, (uint32_t)(uintptr_t)agenda_take(&client->partings), now);
    nanos next = nanos_min(agenda_next(&client->partings), attachments_advance(client, now));
    /* An outside client's network is its own affair, and cannot make a run invalid. */
    if (core->measures.role == ROLE_BOTS)
        next = nanos_min(next, client_links_watch(client, now));
    next = nanos_min(next, outbox_advance(&client->outbox, now));
    return nanos_min(next, uplink_advance(&client->uplink, now));
}

void client_finish(struct core *core, nanos now)
{
    (void)now;
    client_moves_give_up((struct client *)core, NEVER);
}

void client_init(struct client *client, enum role role, struct client_handlers handlers,
                 struct driver *driver, const char *main_address, const struct secret *secret)
{
    core_init(&client->core, role,
              (struct core_calls){receive, closed, client_advance, client_finish, .prefetch = prefetch});
    client->handlers = handlers;
    client->avatars_per_link = 1;
    uplink_init(&client->uplink, &client->core, driver, main_address, secret, take_from_main);
    outbox_init(&client->outbox, OUTBOX_LINKS, &client->core, driver);
    list_init(&client->idle_links);
}

void client_clear(struct client *client)
{
    for (size_t slot = 0; slot < client->avatars.count; slot++) {
        client->avatars.items[slot].serving.link = NULL;
        receiving_clear(&client->avatars.items[slot]);
        client_moves_send_waiting(client, &client->avatars.items[slot]);
    }
    client_links_clear(client);
    uplink_clear(&client->uplink);
    tickets_clear(&client->pending);
    agenda_clear(&client->retries);
    agenda_clear(&client->partings);
    agenda_clear(&client->lapses);
    free(client->may_observe);
    slots_clear(&client->slots);
    free(client->avatars.items);
    measures_clear(&client->core.measures);
}
