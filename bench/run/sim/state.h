/* What network.c, which gives nodes their turns, shares with channels.c, which carries their packets. */
#pragma once

#include "bench/run/sim/meter.h"
#include "bench/run/sim/network.h"
#include "common/base/agenda.h"
#include "common/base/list.h"

enum {
    DATAGRAM_OVERHEAD = 700, /* about what the kernel charges a buffer for each */
};

enum arrival_kind {
    ARRIVAL_PACKET,  /* on `channel` */
    ARRIVAL_AT_PORT, /* a datagram from `channel` */
    ARRIVAL_CLOSE,   /* of `channel` */
};

/* An inbox is a run of these, each followed by its bytes and padded to its alignment. */
struct arrival {
    channel_id channel;
    enum arrival_kind kind;
    uint32_t size;
    uint32_t sender; /* of a datagram at a port: the index of its node */
};

struct inbox {
    ARRAY(uint8_t) bytes;
    size_t read;
};

struct channel {
    uint32_t generation;
    bool is_stream;
    struct node *node, *far_node; /* `node` is NULL once closed */
    void *owner;
    channel_id far_end; /* of a stream */
    nanos free_at;      /* when its last lagging frame arrives */
    uint64_t read_in_pass;
};

struct node {
    struct driver driver;
    struct network *network;
    struct core *core; /* NULL unless it runs */
    uint32_t index;
    char *address;
    void *context;
    nanos clock_offset;
    struct rng rng;

    struct list ready;
    nanos wake_time, busy_until;   /* on the network's clock */
    struct inbox reading, filling; /* apart, since a core may cause arrivals for itself while it reads */
    bool owes_output;
    size_t blocked_bytes; /* of frames on their way to it */
    size_t port_size, port_used;
    nanos load_since, worked;
    struct load load;

    /* With a meter, the node's turns follow the passes of the live loop. */
    struct meter *meter;
    uint64_t passes;
    bool left_unread;
    nanos woke, next_look; /* it reads nothing before its next look */
};

struct lagging {
    struct node *to;
    struct arrival arrival;
    uint8_t bytes[];
};

/* One direction in which the network drops everything. */
struct blockage {
    const struct node *from, *to;
};

/* A stream's frame that cannot get through, and that TCP would send again until it did. */
struct blocked_frame {
    const struct node *from;
    struct lagging *frame;
};

struct network {
    uint64_t seed;
    nanos now, stream_lag;
    struct rng rng;
    ARRAY(struct node *) nodes;
    ARRAY(struct channel) channels;
    ARRAY(uint32_t) spare_channels;
    struct list ready;
    struct agenda wakes, lagging;
    ARRAY(struct blockage) blockages;
    ARRAY(struct blocked_frame) blocked; /* in the order of sending */
};

extern const struct driver SIMULATED_DRIVER;

void node_take_arrival(struct node *node, struct arrival arrival, const uint8_t *bytes);
/* All of a node's channels, or with `far_node` only its streams to that one. */
void channels_close(struct node *node, const struct node *far_node);

static inline struct channel *channel_find(const struct network *network, channel_id id)
{
    if ((uint32_t)id >= network->channels.count)
        return NULL;
    struct channel *channel = &network->channels.items[(uint32_t)id];
    return channel->node && channel->generation == id >> 32 ? channel : NULL;
}

static inline void wake_at(struct node *node, nanos time)
{
    struct network *network = node->network;
    time = nanos_max(time, nanos_max(node->busy_until, node->next_look));
    if (time <= network->now) {
        if (!node->ready.next)
            list_append(&network->ready, &node->ready);
    } else if (time < node->wake_time) {
        node->wake_time = time;
        agenda_add(&network->wakes, time, node);
    }
}

/* Keeps it busy for that long, as its load and its counters then show. */
static inline void node_work(struct node *node, nanos duration)
{
    node->worked += duration;
    core_count(node->core, COUNT_BUSY_TIME, node_now(node), (uint64_t)duration);
    node_pause(node, duration);
}

static inline size_t padded(size_t size)
{
    return (size + _Alignof(struct arrival) - 1) & ~(_Alignof(struct arrival) - 1);
}
