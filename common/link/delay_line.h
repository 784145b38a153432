/* Holds packets until they are due. They leave by time, and among equal times in the order in which they
 * came. Only the next millisecond's are sorted; the rest wait on a timing wheel. All zero is empty. */
#pragma once

#include "common/base/agenda.h"
#include "common/base/slots.h"
#include "common/link/core.h"

enum {
    DELAYED_SIZE_CLASSES = 32,
};

struct destination {
    channel_id channel;
    const struct endpoint *endpoint; /* on a server's port; otherwise NULL */
};

/* Of a link that has shuffled datagrams waiting. */
struct numbering {
    uint64_t key;
    uint32_t next, waiting;
};

struct delayed;
struct wheel_slot;

struct delay_line {
    size_t count;
    uint64_t added;
    nanos horizon;            /* packets that are due before this are in `soon`, */
    struct agenda soon;       /* which is empty only if the wheel is too */
    struct wheel_slot *wheel; /* NULL until it is needed */
    struct delayed *spare[DELAYED_SIZE_CLASSES];
    struct slots links; /* by key, for the numberings */
    ARRAY(struct numbering) numberings;
};

/* Copies the packet. `is_shuffled` is for a datagram of a link that may pass, or be passed by, its others. */
void delay_line_add(struct delay_line *line, struct destination to, struct bytes bytes, nanos due,
                    bool is_shuffled);
/* Sends what is due, and returns when the next is. */
nanos delay_line_advance(struct delay_line *line, struct driver *driver, nanos now);
void delay_line_clear(struct delay_line *line);
