#include "bench/sim/network.h"

#include "common/base/agenda.h"
#include "common/base/list.h"

#define LOAD_INTERVAL (10 * MILLISECOND)
#define LONGEST_TURN (500 * MICROSECOND)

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
    size_t port_size, port_used;
    nanos load_since, worked;
    struct load load;
};

struct lagging {
    struct node *to;
    struct arrival arrival;
    uint8_t bytes[];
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
};

/* Stands for any node's datagram port. */
#define PORT ((channel_id)UINT64_MAX)

static struct channel *channel_find(const struct network *network, channel_id id)
{
    if ((uint32_t)id >= network->channels.count)
        return NULL;
    struct channel *channel = &network->channels.items[(uint32_t)id];
    return channel->node && channel->generation == id >> 32 ? channel : NULL;
}

static channel_id channel_new(struct network *network, struct channel channel)
{
    const uint32_t index = network->spare_channels.count
                               ? network->spare_channels.items[--network->spare_channels.count]
                               : (uint32_t)network->channels.count;
    ARRAY_COVER(network->channels, index);
    channel.generation = network->channels.items[index].generation + 1;
    network->channels.items[index] = channel;
    return (channel_id)channel.generation << 32 | index;
}

static void wake_at(struct node *node, nanos time)
{
    struct network *network = node->network;
    time = nanos_max(time, node->busy_until);
    if (time <= network->now) {
        if (!node->ready.next)
            list_append(&network->ready, &node->ready);
    } else if (time < node->wake_time) {
        node->wake_time = time;
        agenda_add(&network->wakes, time, node);
    }
}

static size_t padded(size_t size)
{
    return (size + _Alignof(struct arrival) - 1) & ~(_Alignof(struct arrival) - 1);
}

static void arrive(struct node *node, struct arrival arrival, const uint8_t *bytes)
{
    if (!node || !node->core)
        return;
    if (arrival.kind == ARRIVAL_AT_PORT) {
        /* An idle node takes any burst in no time, so only a busy one can overflow. */
        if (node->busy_until > node->network->now && node->port_used > 2 * node->port_size) {
            core_count(node->core, COUNT_KERNEL_DROPS, node_now(node), 1);
            return;
        }
        node->port_used += arrival.size + DATAGRAM_OVERHEAD;
    }
    struct inbox *inbox = &node->filling;
    const size_t end = inbox->bytes.count + sizeof arrival + padded(arrival.size);
    ARRAY_RESERVE(inbox->bytes, end);
    uint8_t *at = inbox->bytes.items + inbox->bytes.count;
    memcpy(at, &arrival, sizeof arrival);
    put_raw(at + sizeof arrival, (struct bytes){bytes, arrival.size});
    inbox->bytes.count = end;
    wake_at(node, 0);
}

static void stream_carry(struct network *network, struct channel *channel, enum arrival_kind kind,
                         struct bytes bytes)
{
    const struct arrival arrival = {channel->far_end, kind, (uint32_t)bytes.size};
    if (!network->stream_lag) {
        arrive(channel->far_node, arrival, bytes.data);
        return;
    }
    struct lagging *lagging = memory_new(1, sizeof *lagging + bytes.size);
    lagging->to = channel->far_node;
    lagging->arrival = arrival;
    put_raw(lagging->bytes, bytes);
    const nanos lag = (nanos)rng_below(&network->rng, (uint64_t)network->stream_lag);
    channel->free_at = nanos_max(channel->free_at, network->now + lag);
    agenda_add(&network->lagging, channel->free_at, lagging);
}

static struct node *node_at(const struct network *network, const char *address)
{
    for (size_t i = 0; i < network->nodes.count; i++)
        if (network->nodes.items[i]->core && !strcmp(network->nodes.items[i]->address, address))
            return network->nodes.items[i];
    return NULL;
}

static channel_id driver_connect(struct driver *driver, const char *address, enum transport transport,
                                 void *owner)
{
    struct node *node = (struct node *)driver, *far_node = node_at(node->network, address);
    struct network *network = node->network;
    const bool is_stream = transport == TRANSPORT_TCP;
    const channel_id id = channel_new(network, (struct channel){0, is_stream, node, far_node, owner});
    if (is_stream && far_node) {
        const channel_id far_end = channel_new(network, (struct channel){0, true, far_node, node, NULL, id});
        channel_find(network, id)->far_end = far_end;
    } else if (is_stream) {
        arrive(node, (struct arrival){id, ARRIVAL_CLOSE}, NULL);
    }
    return id;
}

static void driver_own(struct driver *driver, channel_id id, void *owner, bool trusted)
{
    (void)trusted;
    struct channel *channel = channel_find(((struct node *)driver)->network, id);
    if (channel)
        channel->owner = owner;
}

static void driver_send(struct driver *driver, channel_id id, const struct endpoint *to, struct bytes bytes)
{
    const struct node *node = (struct node *)driver;
    struct network *network = node->network;
    if (to) {
        memcpy(&id, to->address, sizeof id);
        __builtin_prefetch(&network->channels.items[(uint32_t)id]);
        arrive(network->nodes.items[to->port], (struct arrival){id, ARRIVAL_PACKET, (uint32_t)bytes.size},
               bytes.data);
        return;
    }
    struct channel *channel = channel_find(network, id);
    if (channel && channel->is_stream)
        stream_carry(network, channel, ARRIVAL_PACKET, bytes);
    else if (channel)
        arrive(channel->far_node, (struct arrival){id, ARRIVAL_AT_PORT, (uint32_t)bytes.size, node->index},
               bytes.data);
}

/* All that waits for the far node stands in for what waits on this one stream. */
static size_t driver_backlog(struct driver *driver, channel_id id)
{
    const struct network *network = ((struct node *)driver)->network;
    const struct channel *channel = channel_find(network, id);
    const struct node *far_node = channel ? channel->far_node : NULL;
    return far_node && far_node->busy_until > network->now ? far_node->filling.bytes.count : 0;
}

static void driver_close(struct driver *driver, channel_id id)
{
    struct network *network = ((struct node *)driver)->network;
    struct channel *channel = channel_find(network, id);
    if (!channel)
        return;
    if (channel->is_stream)
        stream_carry(network, channel, ARRIVAL_CLOSE, (struct bytes){0});
    channel->node = NULL;
    ARRAY_PUSH(network->spare_channels) = (uint32_t)id;
}

static size_t driver_size_port(struct driver *driver, size_t size)
{
    return ((struct node *)driver)->port_size = size;
}

static void driver_random(struct driver *driver, void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)rng_next(&((struct node *)driver)->rng);
}

static void driver_work(struct driver *driver, nanos duration)
{
    struct node *node = (struct node *)driver;
    node->worked += duration;
    node_pause(node, duration);
}

static void hand_over(struct node *node, const struct arrival *arrival, nanos now)
{
    struct core *core = node->core;
    struct packet packet = {arrival->channel, .bytes = {(const uint8_t *)(arrival + 1), arrival->size}};
    if (arrival->kind == ARRIVAL_AT_PORT) {
        struct endpoint from = {.port = arrival->sender};
        memcpy(from.address, &arrival->channel, sizeof arrival->channel);
        node->port_used -= arrival->size + DATAGRAM_OVERHEAD;
        core->calls.receive(core, &(struct packet){PORT, NULL, &from, packet.bytes}, now);
        return;
    }
    const struct channel *channel = channel_find(node->network, arrival->channel);
    if (!channel)
        return;
    packet.owner = channel->owner;
    if (arrival->kind == ARRIVAL_PACKET) {
        core->calls.receive(core, &packet, now);
        return;
    }
    driver_close(&node->driver, arrival->channel);
    if (packet.owner)
        core->calls.closed(core, packet.owner, "the connection was closed", now);
}

/* In a large world each avatar's link is cold; this overlaps the misses of one move's recipients. */
static void prefetch_owners(const struct node *node)
{
    const struct inbox *inbox = &node->reading;
    for (size_t at = 0; at < inbox->bytes.count;) {
        const struct arrival *arrival = (const void *)(inbox->bytes.items + at);
        if (arrival->kind == ARRIVAL_PACKET)
            memory_prefetch(node->network->channels.items[(uint32_t)arrival->channel].owner, OWNER_SIZE);
        at += sizeof *arrival + padded(arrival->size);
    }
}

static void read_inbox(struct node *node)
{
    const nanos start = node->network->now;
    struct inbox *inbox = &node->reading;
    if (inbox->read == inbox->bytes.count) {
        const struct inbox empty = {{inbox->bytes.items, 0, inbox->bytes.capacity}};
        *inbox = node->filling;
        node->filling = empty;
        prefetch_owners(node);
    }
    while (inbox->read < inbox->bytes.count && node->core->state == CORE_RUNNING &&
           node->busy_until - start < LONGEST_TURN) {
        const struct arrival *arrival = (const void *)(inbox->bytes.items + inbox->read);
        inbox->read += sizeof *arrival + padded(arrival->size);
        hand_over(node, arrival, nanos_max(start, node->busy_until) + node->clock_offset);
    }
}

static void advance(struct node *node)
{
    const nanos now = node->network->now;
    if (now - node->load_since >= LOAD_INTERVAL) {
        node->load =
            (struct load){(double)node->worked / (double)(now - node->load_since),
                          node->worked ? (double)node->port_used / (2.0 * (double)node->port_size) : 0};
        node->load_since = now;
        node->worked = 0;
    }
    node_wake(node, node->core->calls.advance(node->core, node_now(node), node->load));
    if (node->filling.bytes.count || node->reading.read < node->reading.bytes.count)
        wake_at(node, 0);
}

/* What a node produces while it works leaves when the work is done. */
static void take_turn(struct node *node)
{
    if (!node->owes_output && node->busy_until <= node->network->now)
        read_inbox(node);
    node->owes_output = node->busy_until > node->network->now;
    if (node->owes_output)
        wake_at(node, 0);
    else if (node->core->state == CORE_RUNNING)
        advance(node);
}

nanos network_next(const struct network *network)
{
    if (list_first(&network->ready))
        return network->now;
    return nanos_min(agenda_next(&network->wakes), agenda_next(&network->lagging));
}

static void pass_time(struct network *network)
{
    network->now = network_next(network);
    while (agenda_next(&network->lagging) == network->now) {
        struct lagging *lagging = agenda_take(&network->lagging);
        arrive(lagging->to, lagging->arrival, lagging->bytes);
        free(lagging);
    }
    while (agenda_next(&network->wakes) == network->now) {
        struct node *node = agenda_take(&network->wakes);
        if (node->wake_time != network->now || !node->core)
            continue;
        node->wake_time = NEVER;
        wake_at(node, 0);
    }
}

struct node *network_step(struct network *network)
{
    struct list *first = list_first(&network->ready);
    if (!first) {
        pass_time(network);
        return NULL;
    }
    struct node *node = CONTAINER_OF(first, struct node, ready);
    list_remove(first);
    take_turn(node);
    return node;
}

struct network *network_new(uint64_t seed, nanos stream_lag)
{
    struct network *network = NEW(struct network);
    *network =
        (struct network){.seed = seed, .stream_lag = stream_lag, .rng = rng_stream(seed, "network", 0)};
    list_init(&network->ready);
    return network;
}

void network_free(struct network *network)
{
    for (size_t i = 0; i < network->nodes.count; i++) {
        struct node *node = network->nodes.items[i];
        free(node->reading.bytes.items);
        free(node->filling.bytes.items);
        free(node->address);
        free(node);
    }
    while (network->lagging.heap.count)
        free(agenda_take(&network->lagging));
    agenda_clear(&network->lagging);
    agenda_clear(&network->wakes);
    free(network->nodes.items);
    free(network->channels.items);
    free(network->spare_channels.items);
    free(network);
}

nanos network_now(const struct network *network)
{
    return network->now;
}

struct node *node_new(struct network *network, const char *address, void *context)
{
    struct node *node = NEW(struct node);
    *node = (struct node){
        .driver = {driver_connect, driver_own, driver_send, driver_backlog, driver_close, driver_size_port,
                   driver_random, driver_work},
        .network = network,
        .index = (uint32_t)network->nodes.count,
        .address = memory_text(address, strlen(address)),
        .context = context,
        .rng = rng_stream(network->seed, "node", network->nodes.count),
        .wake_time = NEVER,
    };
    node->clock_offset = (nanos)rng_below(&node->rng, 1000 * SECOND);
    ARRAY_PUSH(network->nodes) = node;
    return node;
}

struct driver *node_driver(struct node *node)
{
    return &node->driver;
}

void node_start(struct node *node, struct core *core)
{
    node->core = core;
    wake_at(node, 0);
}

void *node_context(const struct node *node)
{
    return node->context;
}

nanos node_now(const struct node *node)
{
    return node->network->now + node->clock_offset;
}

void node_wake(struct node *node, nanos time)
{
    if (time != NEVER)
        wake_at(node, time - node->clock_offset);
}

void node_pause(struct node *node, nanos duration)
{
    node->busy_until = nanos_max(node->busy_until, node->network->now) + duration;
}

static void close_channels(struct node *node, const struct node *far_node)
{
    struct network *network = node->network;
    for (uint32_t index = 0; index < network->channels.count; index++) {
        const struct channel *channel = &network->channels.items[index];
        const channel_id id = (channel_id)channel->generation << 32 | index;
        if (channel->node == node && !far_node)
            driver_close(&node->driver, id);
        else if (channel->node == node && channel->far_node == far_node && channel->is_stream)
            arrive(node, (struct arrival){id, ARRIVAL_CLOSE}, NULL);
    }
}

void node_end(struct node *node)
{
    node->core = NULL;
    list_remove(&node->ready);
    close_channels(node, NULL);
}

void node_cut(struct node *node, struct node *other)
{
    close_channels(node, other);
}
