#include "server/base/handoff.h"

#include "common/scenario/classes.h"

static void send_to_peer(struct handoffs *handoffs, uint32_t id, const struct message *message)
{
    struct host *host = handoffs->mesh->host;
    host_count(host, COUNT_HANDOFF_BYTES, host->run_time, mesh_send(handoffs->mesh, id, message));
}

static struct server_set *switched_set(struct handoffs *handoffs, uint32_t slot)
{
    struct stay *stay = &handoffs->stays->all.items[slot];
    if (!stay->switched)
        stay->switched = NEW(struct server_set);
    handoffs->stays->changed(handoffs->stays, slot);
    return stay->switched;
}

/* Marks are awaited only from the servers that the claim went to. */
static void switch_all_but(struct handoffs *handoffs, uint32_t slot, struct bytes awaited)
{
    struct server_set *switched = switched_set(handoffs, slot);
    for (size_t i = 0; i < sizeof switched->bits; i++)
        switched->bits[i] |= (uint8_t) ~(i < awaited.size ? awaited.data[i] : 0);
}

static void end_if_nothing_is_awaited(struct handoffs *handoffs, uint32_t slot)
{
    const struct stay *stay = &handoffs->stays->all.items[slot];
    /* The old owner's mark will never come, and only the main server can tell whether it has let go. */
    if (stay->state == STAY_INCOMING && !mesh_peer_if_up(handoffs->mesh, stay->previous)) {
        stay_release(handoffs->stays, slot, false);
        return;
    }
    const bool may_end = stay->state == (stay->previous != NO_SERVER ? STAY_OWNED : STAY_OUTGOING);
    if (!may_end || !stay->switched)
        return;
    for (size_t i = 0; i < handoffs->mesh->host->sync_host.peers.count; i++)
        if (!server_set_has(stay->switched, handoffs->mesh->host->sync_host.peers.items[i]))
            return;
    if (stay->state == STAY_OUTGOING) {
        stay_wind_down(handoffs->stays, slot);
    } else {
        stay_end_handoff(handoffs->stays, slot);
        stay_report(handoffs->stays, slot, RECORD_SERVING);
    }
}

void handoff_claim(struct handoffs *handoffs, uint32_t slot)
{
    const struct dve_avatar *avatar = stay_avatar(handoffs->stays, slot);
    assert(handoffs->stays->all.items[slot].state == STAY_INCOMING);
    struct server_set peers = {0};
    struct bytes awaited = {peers.bits, 0};
    for (size_t i = 0; i < handoffs->mesh->host->sync_host.peers.count; i++) {
        const uint32_t id = handoffs->mesh->host->sync_host.peers.items[i];
        server_set_add(&peers, id);
        awaited.size = id / 8 < awaited.size ? awaited.size : id / 8 + 1;
    }
    switch_all_but(handoffs, slot, awaited);
    const struct message claim = {
        RECORD_CLAIM,           .avatar = avatar->avatar,
        .epoch = avatar->epoch, .previous = handoffs->stays->all.items[slot].previous,
        .time = avatar->time,   .position = avatar->position,
        .bytes = awaited};
    for (size_t i = 0; i < handoffs->mesh->host->sync_host.peers.count; i++)
        send_to_peer(handoffs, handoffs->mesh->host->sync_host.peers.items[i], &claim);
    end_if_nothing_is_awaited(handoffs, slot);
}

/* The slot of an avatar that this server still delivers to, if the message is of a later owner. */
static uint32_t find_outgoing(const struct handoffs *handoffs, const struct message *message)
{
    const uint32_t slot = stays_find(handoffs->stays, message->avatar);
    if (slot == NO_SLOT)
        return NO_SLOT;
    const struct dve_avatar *avatar = stay_avatar(handoffs->stays, slot);
    return avatar->present && avatar->epoch < message->epoch ? slot : NO_SLOT;
}

void handoff_take_claim(struct handoffs *handoffs, const struct peer *peer, const struct message *claim)
{
    const struct message mark = {RECORD_MARK, .avatar = claim->avatar, .epoch = claim->epoch};
    if (avatar_traits(handoffs->mesh->host->scenario, claim->avatar).sees)
        SYNC_NOTIFY(handoffs->mesh->host, claimed, peer->id,
                    &(struct dve_avatar){claim->avatar, claim->epoch, claim->time, claim->position});
    send_to_peer(handoffs, peer->id, &mark);
    if (handoffs->mesh->is_ready)
        send_to_peer(handoffs, claim->previous, &mark);
    else
        ARRAY_PUSH(handoffs->owed_marks) = (struct owed_mark){claim->previous, claim->avatar, claim->epoch};

    const uint32_t slot = find_outgoing(handoffs, claim);
    if (slot == NO_SLOT)
        return;
    stay_set_state(handoffs->stays, slot, STAY_OUTGOING);
    switch_all_but(handoffs, slot, claim->bytes);
    server_set_add(switched_set(handoffs, slot), handoffs->mesh->host->core.measures.id);
    end_if_nothing_is_awaited(handoffs, slot);
}

void handoffs_send_owed_marks(struct handoffs *handoffs)
{
    for (size_t i = 0; i < handoffs->owed_marks.count; i++) {
        const struct owed_mark *owed = &handoffs->owed_marks.items[i];
        send_to_peer(handoffs, owed->server,
                     &(struct message){RECORD_MARK, .avatar = owed->avatar, .epoch = owed->epoch});
    }
    handoffs->owed_marks.count = 0;
}

void handoff_take_mark(struct handoffs *handoffs, const struct peer *peer, const struct message *mark)
{
    const uint32_t slot = stays_find(handoffs->stays, mark->avatar);
    if (slot == NO_SLOT)
        return;
    const struct stay *stay = &handoffs->stays->all.items[slot];
    const bool incoming = stay->switched && stay_avatar(handoffs->stays, slot)->epoch == mark->epoch;
    if (!incoming && find_outgoing(handoffs, mark) == NO_SLOT)
        return;
    server_set_add(switched_set(handoffs, slot), peer->id);
    if (incoming && peer->id == stay->previous) {
        stay_set_state(handoffs->stays, slot, STAY_OWNED);
        handoffs->stays->changed(handoffs->stays, slot);
    }
    end_if_nothing_is_awaited(handoffs, slot);
}

void handoffs_forget_peer(struct handoffs *handoffs)
{
    for (uint32_t slot = 0; slot < handoffs->stays->all.count; slot++)
        end_if_nothing_is_awaited(handoffs, slot);
}
