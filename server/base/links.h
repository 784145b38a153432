/* Client links. A link comes into being with its first valid ATTACH, and is known from then on by its key
 * together with its address. */
#pragma once

#include "common/base/slots.h"
#include "common/link/duplicates.h"
#include "common/link/tickets.h"
#include "server/base/host.h"

/* One client socket, which carries any number of avatars. */
struct link {
    enum owner_kind kind;
    uint32_t slot, avatars;
    uint64_t open_move;       /* the move whose DELIVER record ends the outlet, */
    uint8_t *recipient_count; /* and where that record counts its recipients */
    struct outlet outlet;
    struct endpoint endpoint;
    struct duplicate_filter duplicates;
    struct list idle; /* while it has no avatars */
    nanos idle_since;
    uint32_t tickets_end; /* its moves' tickets are all before this */
};

struct links {
    struct host *host;
    struct outbox outbox;
    struct slots slots; /* by key */
    ARRAY(struct link *) all;
    struct list idle;
    const struct tickets *pending; /* moves that may point to a link, and so keep it; may be NULL */
};

void links_init(struct links *links, struct host *host);
void links_clear(struct links *links);
/* Frees those that have been idle for long enough. */
void links_advance(struct links *links);

/* It starts idle. */
struct link *link_new(struct links *links, const struct packet *packet, struct link_head head);
void link_add_avatar(struct link *link);
void link_drop_avatar(struct links *links, struct link *link);

/* NULL if no link has that key. */
static inline struct link *link_with_key(const struct links *links, uint64_t key)
{
    const uint32_t slot = slots_find(&links->slots, key);
    return slot == NO_SLOT ? NULL : links->all.items[slot];
}

/* False for a packet from another address, and for one that has come before. */
static inline bool link_accepts(struct link *link, const struct packet *packet, struct link_head head)
{
    const bool is_its_own =
        packet->from ? link->outlet.to && !memcmp(packet->from, &link->endpoint, sizeof link->endpoint)
                     : packet->owner == link;
    return is_its_own && duplicate_filter_accept(&link->duplicates, head.number);
}
