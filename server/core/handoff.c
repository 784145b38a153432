/* While an avatar changes hands, its client is attached to both servers. The new one sends every peer a
 * CLAIM, and each peer answers both with a MARK, in the same stream as its moves. The old server delivers a
 * peer's moves up to its mark and the new one after it, so each move reaches the avatar exactly once. The old
 * server stops being the owner when the claim arrives, and the new one starts at the old one's mark. */
#include "common/scenario/classes.h"
#include "server/core/state.h"

static void send_to_peer(struct server *server, uint32_t id, const struct message *message)
{
    struct peer *peer = mesh_peer_if_up(server, id);
    if (peer)
        server_count(server, COUNT_HANDOFF_BYTES, server->host.now,
                     outlet_send(&server->to_peers, &peer->session.outlet, message));
}

static struct server_set *switched_set(struct server *server, uint32_t slot)
{
    struct tenure *tenure = &server->tenures.items[slot];
    if (!tenure->switched)
        tenure->switched = NEW(struct server_set);
    deliveries_label(server, slot);
    return tenure->switched;
}

void handoff_end(struct server *server, uint32_t slot)
{
    struct tenure *tenure = &server->tenures.items[slot];
    free(tenure->switched);
    tenure->switched = NULL;
    tenure->previous = NO_SERVER;
    deliveries_label(server, slot);
}

/* Marks are awaited only from the servers that the claim went to. */
static void switch_all_but(struct server *server, uint32_t slot, struct bytes awaited)
{
    struct server_set *switched = switched_set(server, slot);
    for (size_t i = 0; i < sizeof switched->bits; i++)
        switched->bits[i] |= (uint8_t) ~(i < awaited.size ? awaited.data[i] : 0);
}

static void end_if_nothing_is_awaited(struct server *server, uint32_t slot)
{
    const struct tenure *tenure = &server->tenures.items[slot];
    /* The old owner's mark will never come, and only the main server can tell whether it has let go. */
    if (tenure->state == TENURE_INCOMING && !mesh_peer_if_up(server, tenure->previous)) {
        resident_release(server, slot, false);
        return;
    }
    const bool may_end = tenure->state == (tenure->previous != NO_SERVER ? TENURE_OWNED : TENURE_OUTGOING);
    if (!may_end || !tenure->switched)
        return;
    for (size_t i = 0; i < server->host.peers.count; i++)
        if (!server_set_has(tenure->switched, server->host.peers.items[i]))
            return;
    if (tenure->state == TENURE_OUTGOING) {
        resident_wind_down(server, slot);
    } else {
        handoff_end(server, slot);
        resident_report(server, slot, RECORD_SERVING);
    }
}

void handoff_claim(struct server *server, uint32_t slot)
{
    const struct resident *resident = &server->host.residents.items[slot];
    struct server_set peers = {0};
    struct bytes awaited = {peers.bits, 0};
    for (size_t i = 0; i < server->host.peers.count; i++) {
        const uint32_t id = server->host.peers.items[i];
        server_set_add(&peers, id);
        awaited.size = id / 8 < awaited.size ? awaited.size : id / 8 + 1;
    }
    switch_all_but(server, slot, awaited);
    const struct message claim = {RECORD_CLAIM,
                                  .avatar = resident->avatar,
                                  .epoch = resident->epoch,
                                  .previous = server->tenures.items[slot].previous,
                                  .time = resident->time,
                                  .position = resident->position,
                                  .bytes = awaited};
    for (size_t i = 0; i < server->host.peers.count; i++)
        send_to_peer(server, server->host.peers.items[i], &claim);
    end_if_nothing_is_awaited(server, slot);
}

/* The slot of an avatar that this server still delivers to, if the message is of a later owner. */
static uint32_t find_outgoing(const struct server *server, const struct message *message)
{
    const uint32_t slot = slots_find(&server->slots, message->avatar);
    if (slot == NO_SLOT)
        return NO_SLOT;
    const struct resident *resident = &server->host.residents.items[slot];
    return resident->present && resident->epoch < message->epoch ? slot : NO_SLOT;
}

void handoff_take_claim(struct server *server, struct peer *peer, const struct message *claim)
{
    const struct message mark = {RECORD_MARK, .avatar = claim->avatar, .epoch = claim->epoch};
    if (avatar_traits(server->scenario, claim->avatar).sees)
        SYNC_NOTIFY(server, claimed, peer->id,
                    &(struct resident){claim->avatar, claim->epoch, claim->time, claim->position});
    send_to_peer(server, peer->id, &mark);
    if (server->ready)
        send_to_peer(server, claim->previous, &mark);
    else
        ARRAY_PUSH(server->owed_marks) = (struct owed_mark){claim->previous, claim->avatar, claim->epoch};

    const uint32_t slot = find_outgoing(server, claim);
    if (slot == NO_SLOT)
        return;
    resident_set_state(server, slot, TENURE_OUTGOING);
    switch_all_but(server, slot, claim->bytes);
    server_set_add(switched_set(server, slot), server->core.measures.id);
    end_if_nothing_is_awaited(server, slot);
}

void handoffs_send_owed_marks(struct server *server)
{
    for (size_t i = 0; i < server->owed_marks.count; i++) {
        const struct owed_mark *owed = &server->owed_marks.items[i];
        send_to_peer(server, owed->server,
                     &(struct message){RECORD_MARK, .avatar = owed->avatar, .epoch = owed->epoch});
    }
    server->owed_marks.count = 0;
}

void handoff_take_mark(struct server *server, struct peer *peer, const struct message *mark)
{
    const uint32_t slot = slots_find(&server->slots, mark->avatar);
    if (slot == NO_SLOT)
        return;
    const struct tenure *tenure = &server->tenures.items[slot];
    const bool incoming = tenure->switched && server->host.residents.items[slot].epoch == mark->epoch;
    if (!incoming && find_outgoing(server, mark) == NO_SLOT)
        return;
    server_set_add(switched_set(server, slot), peer->id);
    if (incoming && peer->id == tenure->previous)
        resident_set_state(server, slot, TENURE_OWNED);
    end_if_nothing_is_awaited(server, slot);
}

void handoffs_forget_peer(struct server *server)
{
    for (uint32_t slot = 0; slot < server->tenures.count; slot++)
        end_if_nothing_is_awaited(server, slot);
}
