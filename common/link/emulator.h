/* Emulated delay, jitter and loss, applied by the sender just above the driver. */
#pragma once

#include "common/base/agenda.h"
#include "common/base/slots.h"
#include "common/link/core.h"
#include "common/wire/net_path.h"

/* Of a link that has datagrams waiting. */
struct numbering {
    uint32_t next, waiting;
};

/* All zero passes everything at once. */
struct emulator {
    struct net_path impairment;
    struct rng rng;
    struct agenda waiting;
    struct slots links; /* each link's packet numbers, by its key */
    ARRAY(struct numbering) numberings;
};

static inline bool emulator_is_on(const struct emulator *emulator)
{
    return emulator->impairment.delay || emulator->impairment.jitter || emulator->impairment.loss > 0;
}

/* Queues a packet; false if it was lost. A stream passes `stream_free_at`, its own record of when its last
 * packet leaves: it keeps its order, and a loss stalls it for one retransmission instead. A datagram must
 * be a link's. */
bool emulator_send(struct emulator *emulator, channel_id channel, const struct endpoint *to,
                   nanos *stream_free_at, struct bytes bytes, nanos now);

/* Sends what is due, and returns when the next is. */
nanos emulator_advance(struct emulator *emulator, struct driver *driver, nanos now);
void emulator_clear(struct emulator *emulator);
