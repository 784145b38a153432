/* Holds packets until they are due. They leave by time, and among equal times in the order in which they
 * came. Only the next millisecond's are sorted; the rest wait on a timing wheel. All zero is empty. */
#pragma once

#include "common/base/agenda.h"
#include "common/base/idmap.h"
#include "common/base/memory.h"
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
    ARRAY(struct numbering) numberings;
    ARRAY(uint32_t) spare_numberings;
};

/* Copies the packet. `numbering` is NULL, except for a datagram that may pass, or be passed by, its link's
 * others. The link keeps it from one to the next, and it may start as anything. */
void delay_line_add(struct delay_line *line, struct destination to, struct bytes bytes, nanos due,
                    uint32_t *numbering);
/* Sends what is due, and returns when the next is. */
nanos delay_line_advance(struct delay_line *line, struct driver *driver, nanos now);
void delay_line_clear(struct delay_line *line);
