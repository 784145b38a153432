/* Emulated links, applied by the sender just above the driver. A packet passes its server's card, then its
 * own link's queue, then meets the link's loss and delay. docs/networks.md has the model. */
#pragma once

#include "common/link/core.h"
#include "common/link/delay_line.h"
#include "common/wire/net_path.h"

/* One direction of one link. Set `path`, and leave the rest zero. */
struct shaper {
    struct net_path path;
    nanos idle_at;      /* when its queue will be empty */
    nanos last_arrival; /* of a stream, which keeps its order */
    enum burst_state {
        BURST_UNKNOWN,
        BURST_OUTSIDE,
        BURST_INSIDE,
    } burst;
    uint32_t numbering; /* for delay_line_add() */
};

/* A server's network card, which all its links share. */
struct card {
    uint64_t rate; /* 0 for no limit */
    nanos idle_at;
};

struct emulator {
    struct card *card; /* NULL if there is no limit */
    struct rng rng;
    struct delay_line line;
    nanos longest_wait; /* of any packet, in queues */
};

enum packet_kind {
    PACKET_DATAGRAM, /* of a client link, as is the next */
    PACKET_FRAME,    /* a full queue drops it whole, but a loss only stalls its stream */
    PACKET_STREAM,   /* between servers: never dropped, so its sender must heed card_is_congested() */
};

enum packet_fate {
    FATE_SENT,
    FATE_LOST,
    FATE_LINK_FULL,
    FATE_CARD_FULL,
};

static inline bool emulator_affects(const struct emulator *emulator, const struct shaper *shaper)
{
    const struct net_path *path = &shaper->path;
    return path->delay || path->jitter || path->loss > 0 || path->rate || emulator->card;
}

/* Client packets stop at one queue's length, so only traffic between servers can take it this far. */
static inline bool card_is_congested(const struct card *card, nanos now)
{
    return card->rate && card->idle_at - now > 2 * queue_time(card->rate);
}

/* A packet that is sent waits in `line` until it is due. */
enum packet_fate emulator_send(struct emulator *emulator, struct shaper *shaper, enum packet_kind kind,
                               struct destination to, struct bytes bytes, nanos now);
