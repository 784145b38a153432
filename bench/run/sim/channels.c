/* The driver that a simulated core sees: its streams and datagrams, from a send to the far inbox. */
#include "bench/run/sim/state.h"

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

void node_take_arrival(struct node *node, struct arrival arrival, const uint8_t *bytes)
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

static bool is_blocked(const struct network *network, const struct node *from, const struct node *to)
{
    for (size_t i = 0; i < network->blockages.count; i++)
        if (network->blockages.items[i].from == from && network->blockages.items[i].to == to)
            return true;
    return false;
}

static bool streams_are_blocked(const struct network *network, const struct node *one,
                                const struct node *other)
{
    return is_blocked(network, one, other) || is_blocked(network, other, one);
}

static void stream_carry(struct network *network, struct channel *channel, enum arrival_kind kind,
                         struct bytes bytes)
{
    const struct arrival arrival = {channel->far_end, kind, (uint32_t)bytes.size};
    const bool blocked = streams_are_blocked(network, channel->node, channel->far_node);
    if (!network->stream_lag && !blocked) {
        node_take_arrival(channel->far_node, arrival, bytes.data);
        return;
    }
    struct lagging *lagging = memory_new(1, sizeof *lagging + bytes.size);
    lagging->to = channel->far_node;
    lagging->arrival = arrival;
    put_raw(lagging->bytes, bytes);
    if (blocked) {
        ARRAY_PUSH(network->blocked) = (struct blocked_frame){channel->node, lagging};
        lagging->to->blocked_bytes += bytes.size;
        return;
    }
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
        node_take_arrival(node, (struct arrival){id, ARRIVAL_CLOSE}, NULL);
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

/* One that works, or sleeps out its input interval, needs no waking. */
static bool is_waiting(const struct node *node)
{
    return node && nanos_max(node->busy_until, node->next_look) <= node->network->now;
}

static void driver_send(struct driver *driver, channel_id id, const struct endpoint *to, struct bytes bytes)
{
    const struct node *node = (struct node *)driver;
    struct network *network = node->network;
    if (to) {
        memcpy(&id, to->address, sizeof id);
        __builtin_prefetch(&network->channels.items[(uint32_t)id]);
        struct node *far_node = network->nodes.items[to->port];
        if (node->meter)
            meter_send(node->meter, id, false, is_waiting(far_node), bytes.size);
        if (!is_blocked(network, node, far_node))
            node_take_arrival(far_node, (struct arrival){id, ARRIVAL_PACKET, (uint32_t)bytes.size},
                              bytes.data);
        return;
    }
    struct channel *channel = channel_find(network, id);
    if (channel && node->meter)
        meter_send(node->meter, id, channel->is_stream, is_waiting(channel->far_node), bytes.size);
    if (channel && channel->is_stream)
        stream_carry(network, channel, ARRIVAL_PACKET, bytes);
    else if (channel && !is_blocked(network, node, channel->far_node))
        node_take_arrival(channel->far_node,
                          (struct arrival){id, ARRIVAL_AT_PORT, (uint32_t)bytes.size, node->index},
                          bytes.data);
}

/* All that waits for the far node stands in for what waits on this one stream. */
static size_t driver_backlog(struct driver *driver, channel_id id)
{
    const struct network *network = ((struct node *)driver)->network;
    const struct channel *channel = channel_find(network, id);
    const struct node *far_node = channel ? channel->far_node : NULL;
    if (far_node && streams_are_blocked(network, channel->node, far_node))
        return far_node->blocked_bytes;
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

static nanos driver_work(struct driver *driver, nanos duration)
{
    node_work((struct node *)driver, duration);
    return duration;
}

const struct driver SIMULATED_DRIVER = {driver_connect, driver_own,   driver_send,
                                        driver_backlog, driver_close, driver_size_port,
                                        driver_random,  driver_work,  .charge = driver_work};

void channels_close(struct node *node, const struct node *far_node)
{
    struct network *network = node->network;
    for (uint32_t index = 0; index < network->channels.count; index++) {
        const struct channel *channel = &network->channels.items[index];
        const channel_id id = (channel_id)channel->generation << 32 | index;
        if (channel->node == node && !far_node)
            driver_close(&node->driver, id);
        else if (channel->node == node && channel->far_node == far_node && channel->is_stream)
            node_take_arrival(node, (struct arrival){id, ARRIVAL_CLOSE}, NULL);
    }
}

void node_cut(struct node *node, struct node *other)
{
    channels_close(node, other);
}

void node_block(struct node *from, struct node *to)
{
    if (!is_blocked(from->network, from, to))
        ARRAY_PUSH(from->network->blockages) = (struct blockage){from, to};
}

void node_unblock(struct node *from, struct node *to)
{
    struct network *network = from->network;
    for (size_t i = 0; i < network->blockages.count; i++)
        if (network->blockages.items[i].from == from && network->blockages.items[i].to == to)
            network->blockages.items[i] = network->blockages.items[--network->blockages.count];
    size_t kept = 0;
    for (size_t i = 0; i < network->blocked.count; i++) {
        const struct blocked_frame blocked = network->blocked.items[i];
        struct lagging *frame = blocked.frame;
        if (streams_are_blocked(network, blocked.from, frame->to)) {
            network->blocked.items[kept++] = blocked;
            continue;
        }
        frame->to->blocked_bytes -= frame->arrival.size;
        node_take_arrival(frame->to, frame->arrival, frame->bytes);
        free(frame);
    }
    network->blocked.count = kept;
}
