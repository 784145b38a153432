#include "server/base/links.h"

void links_init(struct links *links, struct host *host)
{
    links->host = host;
    outbox_init(&links->outbox, OUTBOX_LINKS, &host->core, host->driver);
    list_init(&links->idle);
}

static void begin_idling(struct links *links, struct link *link)
{
    link->idle_since = links->host->now;
    link->tickets_end = links->pending ? links->pending->next : 0;
    list_append(&links->idle, &link->idle);
}

struct link *link_new(struct links *links, const struct packet *packet, struct link_head head)
{
    struct host *host = links->host;
    struct link *link = NEW(struct link);
    link->kind = OWNER_LINK;
    link->outlet.channel = packet->channel;
    link->outlet.shaper.path = network_usual_path(host->scenario);
    link->outlet.transport = packet->from ? TRANSPORT_UDP : TRANSPORT_TCP;
    /* Numbering by the clock lets a link that was forgotten here carry on past its client's duplicate filter.
     */
    link->outlet.head = (struct link_head){head.key, (uint32_t)(host->now / MICROSECOND)};
    if (packet->from) {
        link->endpoint = *packet->from;
        link->outlet.to = &link->endpoint;
    } else {
        host->driver->own(host->driver, packet->channel, link, true);
    }
    duplicate_filter_accept(&link->duplicates, head.number);
    link->slot = slots_take(&links->slots, head.key);
    ARRAY_COVER(links->all, link->slot);
    links->all.items[link->slot] = link;
    begin_idling(links, link);
    return link;
}

static void link_free(struct links *links, struct link *link)
{
    links->all.items[link->slot] = NULL;
    slots_release(&links->slots, link->outlet.head.key);
    outlet_close(&links->outbox, &link->outlet);
    list_remove(&link->idle);
    free(link);
}

void link_add_avatar(struct link *link)
{
    link->avatars++;
    list_remove(&link->idle);
}

void link_drop_avatar(struct links *links, struct link *link)
{
    assert(link->avatars);
    if (!--link->avatars)
        begin_idling(links, link);
}

/* A link outlives its last avatar for as long as ACKs may still come from it or be due to it. */
void links_advance(struct links *links)
{
    struct list *node;
    while ((node = list_first(&links->idle))) {
        struct link *link = CONTAINER_OF(node, struct link, idle);
        assert(!link->avatars);
        if (links->host->now - link->idle_since < 2 * links->host->patience ||
            (links->pending && (int32_t)(tickets_oldest(links->pending) - link->tickets_end) < 0))
            return;
        link_free(links, link);
    }
}

void links_clear(struct links *links)
{
    for (size_t slot = 0; slot < links->all.count; slot++)
        if (links->all.items[slot])
            link_free(links, links->all.items[slot]);
    free(links->all.items);
    slots_clear(&links->slots);
    outbox_clear(&links->outbox);
}
