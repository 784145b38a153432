/* Packs records into packets, one queue (an outlet) for each destination, and decides when they leave. */
#pragma once

#include "common/base/list.h"
#include "common/link/emulator.h"
#include "common/link/pace.h"
#include "common/stats/traffic.h"

enum urgency {
    URGENCY_NONE,
    URGENCY_LOW,    /* leaves with whatever comes next, or after the hold if nothing does */
    URGENCY_NORMAL, /* leaves after the hold */
    URGENCY_NOW,    /* leaves at the end of this pass, with all that waits in its outlet */
};

struct chunk;

/* It must not move while it holds records. */
struct outlet {
    uint8_t *at, *end; /* room in the last chunk */
    enum urgency urgency;
    enum transport transport;
    struct list node;
    nanos since;
    struct chunk *first, *last;
    size_t full_chunks;
    channel_id channel;
    const struct endpoint *to;
    struct link_head head; /* client links only */
    struct traffic *sent;  /* if not NULL, it counts the measured window */
    struct shaper shaper;
};

enum outbox_kind {
    OUTBOX_LINKS,    /* client links: small packets that open with a LINK record, and may be dropped */
    OUTBOX_SESSIONS, /* streams between daemons */
};

/* A core that holds records may as well let its input gather for a small part of that time. */
static inline nanos input_interval_for(nanos hold)
{
    return nanos_min(nanos_max(hold, 0) / 64, MILLISECOND);
}

struct outbox {
    enum outbox_kind kind;
    struct core *core; /* for its counters */
    struct driver *driver;
    struct emulator emulator;
    nanos hold;
    struct list urgent, held; /* `held` is ordered by `since` */
    struct pace pace;
    struct chunk *spare;
    size_t spare_count;
};

void outbox_init(struct outbox *outbox, enum outbox_kind kind, struct core *core, struct driver *driver);
/* Close its outlets first. */
void outbox_clear(struct outbox *outbox);

/* Sends what is due, and returns when more is. */
nanos outbox_advance(struct outbox *outbox, nanos now);

void outlet_add_chunk(struct outbox *outbox, struct outlet *outlet, size_t size);

static inline bool outlet_has_room(const struct outlet *outlet, size_t size)
{
    return (size_t)(outlet->end - outlet->at) >= size;
}

/* Room for a record of at most `size` bytes, and SHORT_COPY more to scribble on. Write it, set outlet->at to
 * its end, and call outlet_post(). */
static inline uint8_t *outlet_reserve(struct outbox *outbox, struct outlet *outlet, size_t size)
{
    if (!outlet_has_room(outlet, size))
        outlet_add_chunk(outbox, outlet, size);
    return outlet->at;
}

static inline void outlet_post(struct outbox *outbox, struct outlet *outlet, enum urgency urgency, nanos now)
{
    if (urgency <= outlet->urgency)
        return;
    outlet->urgency = outbox->hold ? urgency : URGENCY_NOW;
    outlet->since = now;
    list_append(outlet->urgency == URGENCY_NOW ? &outbox->urgent : &outbox->held, &outlet->node);
}

/* Queues a message to leave at the end of this pass, and returns its size. */
size_t outlet_send(struct outbox *outbox, struct outlet *outlet, const struct message *message);
/* Sends what waits, so that the next record opens a packet. */
void outlet_flush(struct outbox *outbox, struct outlet *outlet, nanos now);
/* Forgets what waits and closes a stream or connected socket. Later records are dropped, and counted. */
void outlet_close(struct outbox *outbox, struct outlet *outlet);
