/* Client links. A link comes into being with its first valid ATTACH, and is known from then on by its key
 * together with its address. */
#include "server/core/state.h"

static struct link *link_new(struct server *server, const struct packet *packet, struct link_head head)
{
    struct link *link = NEW(struct link);
    link->kind = OWNER_LINK;
    link->outlet.channel = packet->channel;
    link->outlet.transport = packet->from ? TRANSPORT_UDP : TRANSPORT_TCP;
    /* Numbering by the clock lets a link that was forgotten here carry on past its client's replay window. */
    link->outlet.head = (struct link_head){head.key, (uint32_t)(server->now / MICROSECOND)};
    if (packet->from) {
        link->endpoint = *packet->from;
        link->outlet.to = &link->endpoint;
    } else {
        server->driver->own(server->driver, packet->channel, link, true);
    }
    replay_accept(&link->replay, head.number);
    link->slot = slots_take(&server->link_slots, head.key);
    ARRAY_COVER(server->links, link->slot);
    server->links.items[link->slot] = link;
    return link;
}

static void link_free(struct server *server, struct link *link)
{
    server->links.items[link->slot] = NULL;
    slots_release(&server->link_slots, link->outlet.head.key);
    outlet_close(&server->to_clients, &link->outlet);
    list_remove(&link->idle);
    free(link);
}

static void begin_idling(struct server *server, struct link *link)
{
    link->idle_since = server->now;
    link->tickets_end = server->pending.next;
    list_append(&server->idle_links, &link->idle);
}

static bool comes_from(const struct link *link, const struct packet *packet)
{
    if (!packet->from)
        return packet->owner == link;
    return link->outlet.to && !memcmp(packet->from, &link->endpoint, sizeof link->endpoint);
}

/* Reads on to the first ATTACH that proves an avatar's right to be here, or to have been. */
static struct link *admit(struct server *server, const struct packet *packet, struct link_head head,
                          struct cursor *cursor)
{
    struct record record;
    struct message attach;
    while (!packet->owner && record_next(cursor, &record) && record.type == RECORD_ATTACH &&
           message_read(cursor, record, &attach)) {
        const uint32_t slot = resident_authenticate(server, &attach);
        if (slot != NO_SLOT && !server->tenures.items[slot].link) {
            struct link *link = link_new(server, packet, head);
            resident_attach(server, slot, link, &attach);
            return link;
        }
        if (resident_take_unused_token(server, &attach)) {
            struct link *link = link_new(server, packet, head);
            begin_idling(server, link);
            return link;
        }
    }
    return NULL;
}

static void take_message(struct server *server, struct link *link, struct cursor *cursor,
                         struct record record)
{
    struct message message;
    if (!message_read(cursor, record, &message))
        return;
    if (message.type == RECORD_ATTACH) {
        const uint32_t slot = resident_authenticate(server, &message);
        if (slot != NO_SLOT)
            resident_attach(server, slot, link, &message);
    } else if (message.type == RECORD_DETACH) {
        resident_detach(server, link, &message);
    } else {
        cursor_fail(cursor);
    }
}

bool server_links_receive(struct server *server, const struct packet *packet, struct link_head head,
                          struct cursor *cursor)
{
    const uint32_t slot = slots_find(&server->link_slots, head.key);
    struct link *link = slot == NO_SLOT ? admit(server, packet, head, cursor) : server->links.items[slot];
    if (!link ||
        (slot != NO_SLOT && !(comes_from(link, packet) && replay_accept(&link->replay, head.number))))
        return false;
    struct record record;
    while (record_next(cursor, &record)) {
        if (record_is(record, RECORD_ACK, ACK_FIELDS))
            moves_take_acks(server, false, cursor);
        else if (record_is(record, RECORD_MOVE, MOVE_FIELDS))
            moves_take_from_client(server, link, cursor);
        else
            take_message(server, link, cursor, record);
    }
    return !cursor->failed;
}

void link_drop_avatar(struct server *server, struct link *link)
{
    if (!--link->avatars)
        begin_idling(server, link);
}

void link_closed(struct server *server, struct link *link)
{
    outlet_close(&server->to_clients, &link->outlet);
    for (uint32_t slot = 0; link->avatars && slot < server->tenures.count; slot++)
        if (server->tenures.items[slot].link == link)
            resident_release(server, slot, false);
}

/* A link outlives its last avatar for as long as ACKs may still come from it or be due to it. */
void server_links_advance(struct server *server)
{
    struct list *node;
    while ((node = list_first(&server->idle_links))) {
        struct link *link = CONTAINER_OF(node, struct link, idle);
        if (server->now - link->idle_since < 2 * server->pending.patience ||
            (int32_t)(tickets_oldest(&server->pending) - link->tickets_end) < 0)
            return;
        link_free(server, link);
    }
}

void server_links_clear(struct server *server)
{
    for (size_t slot = 0; slot < server->links.count; slot++)
        if (server->links.items[slot])
            link_free(server, server->links.items[slot]);
    free(server->links.items);
    slots_clear(&server->link_slots);
    outbox_clear(&server->to_clients);
}
