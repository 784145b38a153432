/* The virtual clock, and whose turn it is. */
#include "bench/run/sim/state.h"

#define LOAD_INTERVAL (10 * MILLISECOND)
#define LONGEST_TURN (500 * MICROSECOND)
#define TIMER_SLACK (50 * MICROSECOND) /* by which Linux lets a sleep run over */

enum {
    PORT_BATCH = 32, /* the live driver reads so many datagrams, or runs of them, in a pass */
};

/* Stands for any node's datagram port. */
#define PORT ((channel_id)UINT64_MAX)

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
    node->driver.close(&node->driver, arrival->channel);
    if (packet.owner)
        core->calls.closed(core, packet.owner, "the connection was closed", now);
}

/* In a large world each avatar's link is cold; this overlaps the misses of one move's recipients. */
static void prefetch_owners(const struct node *node)
{
    const struct inbox *inbox = &node->reading;
    for (size_t at = 0; at < inbox->bytes.count;) {
        const struct arrival *arrival = (const void *)(inbox->bytes.items + at);
        const struct channel *channel =
            arrival->kind == ARRIVAL_PACKET ? channel_find(node->network, arrival->channel) : NULL;
        if (channel)
            core_prefetch(node->core, channel->owner);
        at += sizeof *arrival + padded(arrival->size);
    }
}

static void pay(struct node *node)
{
    const nanos duration = meter_collect(node->meter);
    if (node->meter->is_bots)
        node_pause(node, duration);
    else
        node_work(node, duration);
}

/* Returns whether it takes a place in the port's batch. */
static bool meter_arrival(struct node *node, const struct arrival *arrival)
{
    if (arrival->kind == ARRIVAL_AT_PORT)
        return meter_datagram_in(node->meter, arrival->channel, arrival->size);
    struct channel *channel = channel_find(node->network, arrival->channel);
    if (channel && channel->is_stream) {
        /* One read takes all the frames that wait on a stream. */
        meter_count(node->meter, OP_STREAM_READ, channel->read_in_pass != node->passes);
        meter_count(node->meter, OP_BYTE, arrival->size);
        channel->read_in_pass = node->passes;
    } else if (channel) {
        meter_datagram_in(node->meter, arrival->channel, arrival->size);
    }
    return false;
}

static bool has_input(const struct node *node)
{
    return node->filling.bytes.count || node->reading.read < node->reading.bytes.count;
}

/* The live loop first sleeps out its input interval, and then waits for a packet or a deadline. */
static void begin_pass(struct node *node)
{
    const nanos now = node->network->now, waiting_since = nanos_max(node->busy_until, node->next_look);
    if (node->next_look > node->busy_until)
        meter_wake_up(node->meter, OP_TIMER_WAKE_UP, node->next_look - node->busy_until);
    if (now > waiting_since)
        meter_wake_up(node->meter, has_input(node) ? OP_INPUT_WAKE_UP : OP_TIMER_WAKE_UP,
                      now - waiting_since);
    node->woke = now + (nanos)node->meter->owed;
    node->passes++;
}

static void end_pass(struct node *node)
{
    meter_end_pass(node->meter);
    pay(node);
    const nanos next_look = node->woke + node->core->input_interval;
    node->next_look = next_look > node->busy_until && !node->left_unread ? next_look + TIMER_SLACK : 0;
}

/* Returns whether there is any to read. */
static bool refill_inbox(struct node *node)
{
    struct inbox *inbox = &node->reading;
    if (inbox->read == inbox->bytes.count) {
        const struct inbox empty = {{inbox->bytes.items, 0, inbox->bytes.capacity}};
        *inbox = node->filling;
        node->filling = empty;
        prefetch_owners(node);
    }
    return inbox->read < inbox->bytes.count;
}

static void read_inbox(struct node *node)
{
    const nanos start = node->network->now;
    struct inbox *inbox = &node->reading;
    size_t batch = 0;
    refill_inbox(node);
    /* A metered server fills its batch, with what came while it was still at the packets before. */
    const bool is_server = node->meter && !node->meter->is_bots;
    while ((is_server ? batch < PORT_BATCH && refill_inbox(node) : inbox->read < inbox->bytes.count) &&
           node->core->state == CORE_RUNNING && node->busy_until - start < LONGEST_TURN) {
        const struct arrival *arrival = (const void *)(inbox->bytes.items + inbox->read);
        inbox->read += sizeof *arrival + padded(arrival->size);
        if (node->meter)
            batch += meter_arrival(node, arrival);
        hand_over(node, arrival, nanos_max(start, node->busy_until) + node->clock_offset);
        if (is_server)
            pay(node);
    }
    node->left_unread = batch == PORT_BATCH || inbox->read < inbox->bytes.count;
    if (node->meter)
        pay(node);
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
        if (node->meter)
            meter_refresh(node->meter, core_run_time(node->core, node_now(node)));
    }
    const nanos deadline = node->core->calls.advance(node->core, node_now(node), node->load);
    if (node->meter)
        end_pass(node);
    node_wake(node, deadline);
    if (has_input(node))
        wake_at(node, 0);
}

/* What a node produces while it works leaves when the work is done. */
static void take_turn(struct node *node)
{
    /* A turn that was due before it became busy, or fell asleep. */
    if (node->meter && nanos_max(node->busy_until, node->next_look) > node->network->now) {
        wake_at(node, 0);
        return;
    }
    if (!node->owes_output && node->busy_until <= node->network->now) {
        if (node->meter)
            begin_pass(node);
        read_inbox(node);
    }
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
        node_take_arrival(lagging->to, lagging->arrival, lagging->bytes);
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
        free(node->meter);
        free(node->address);
        free(node);
    }
    while (network->lagging.heap.count)
        free(agenda_take(&network->lagging));
    for (size_t i = 0; i < network->blocked.count; i++)
        free(network->blocked.items[i].frame);
    free(network->blocked.items);
    free(network->blockages.items);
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
        .driver = SIMULATED_DRIVER,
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

void node_set_meter(struct node *node, struct meter *meter)
{
    node->meter = meter;
}

const struct meter *node_meter(const struct node *node)
{
    return node->meter;
}

void *node_context(const struct node *node)
{
    return node->context;
}

void node_wake(struct node *node, nanos time)
{
    if (time != NEVER)
        wake_at(node, time - node->clock_offset);
}

void node_end(struct node *node)
{
    node->core = NULL;
    list_remove(&node->ready);
    channels_close(node, NULL);
}
