#include "common/link/outbox.h"

#include "common/base/invariants.h"
#include "common/link/losses.h"

enum {
    SESSION_CHUNK_SIZE = 4096,
    MOST_SPARE_LINK_CHUNKS = 4096,
    /* A broadcast takes one for each peer, and a simulation has all servers' spares in one process. */
    MOST_SPARE_SESSION_CHUNKS = 128,
    MOST_PADDING = 128,
    FULL_CHUNKS_TO_SEND = 8,
    LINK_BACKLOG_LIMIT = 1 << 20, /* a client that is this far behind loses packets */
};

struct chunk {
    struct chunk *next;
    uint32_t size, capacity;
    uint8_t bytes[];
};

static uint32_t usual_capacity(const struct outbox *outbox)
{
    return outbox->kind == OUTBOX_LINKS ? PACKET_LIMIT : SESSION_CHUNK_SIZE;
}

void outbox_init(struct outbox *outbox, enum outbox_kind kind, struct core *core, struct driver *driver)
{
    *outbox = (struct outbox){.kind = kind, .core = core, .driver = driver};
    list_init(&outbox->urgent);
    list_init(&outbox->held);
}

void outbox_clear(struct outbox *outbox)
{
    while (outbox->spare) {
        struct chunk *chunk = outbox->spare;
        outbox->spare = chunk->next;
        free(chunk);
    }
    delay_line_clear(&outbox->emulator.line);
}

static struct chunk *chunk_take(struct outbox *outbox, size_t size)
{
    struct chunk *chunk = outbox->spare;
    if (chunk && size <= chunk->capacity) {
        outbox->spare = chunk->next;
        outbox->spare_count--;
        chunk->next = NULL;
        return chunk;
    }
    const size_t capacity = size > usual_capacity(outbox) ? size : usual_capacity(outbox);
    chunk = memory_new(1, sizeof *chunk + capacity + SHORT_COPY);
    chunk->capacity = (uint32_t)capacity;
    return chunk;
}

static void empty_outlet(struct outbox *outbox, struct outlet *outlet)
{
    const size_t most_spares =
        outbox->kind == OUTBOX_LINKS ? MOST_SPARE_LINK_CHUNKS : MOST_SPARE_SESSION_CHUNKS;
    for (struct chunk *chunk = outlet->first, *next; chunk; chunk = next) {
        next = chunk->next;
        if (chunk->capacity != usual_capacity(outbox) || outbox->spare_count == most_spares) {
            free(chunk);
            continue;
        }
        chunk->next = outbox->spare;
        outbox->spare = chunk;
        outbox->spare_count++;
    }
    outlet->full_chunks = 0;
    outlet->first = outlet->last = NULL;
    outlet->at = outlet->end = NULL;
    outlet->urgency = URGENCY_NONE;
    list_remove(&outlet->node);
}

static void seal_chunk(struct outlet *outlet)
{
    assert(outlet->at <= outlet->end); /* no record outgrew what was reserved for it */
    outlet->last->size = (uint32_t)(outlet->at - outlet->last->bytes);
}

void outlet_add_chunk(struct outbox *outbox, struct outlet *outlet, size_t size)
{
    struct chunk *chunk = chunk_take(outbox, size);
    if (outlet->last) {
        /* The kernel takes a run of datagrams in one step only if they are the same size. */
        const size_t gap = (size_t)(outlet->end - outlet->at);
        if (outlet->transport == TRANSPORT_UDP && gap <= MOST_PADDING) {
            memset(outlet->at, TAG_NIL, gap);
            outlet->at = outlet->end;
        }
        seal_chunk(outlet);
        outlet->last->next = chunk;
        /* Holding on would fill no more datagrams, and only make a burst of them. */
        if (++outlet->full_chunks >= FULL_CHUNKS_TO_SEND)
            outlet_post(outbox, outlet, URGENCY_NOW, 0);
    } else {
        outlet->first = chunk;
    }
    outlet->last = chunk;
    outlet->at = chunk->bytes;
    outlet->end = chunk->bytes + chunk->capacity;
    if (outbox->kind == OUTBOX_LINKS) {
        outlet->at = link_head_put(outlet->at, outlet->head);
        outlet->head.number++;
    }
}

size_t outlet_send(struct outbox *outbox, struct outlet *outlet, const struct message *message)
{
    uint8_t *start = outlet_reserve(outbox, outlet, message_size_limit(message));
    outlet->at = message_put(start, message);
    outlet_post(outbox, outlet, URGENCY_NOW, 0);
    return (size_t)(outlet->at - start);
}

static bool is_blocked(const struct outbox *outbox, const struct outlet *outlet)
{
    if (outlet->channel == NO_CHANNEL)
        return true;
    return outbox->kind == OUTBOX_LINKS && outlet->transport == TRANSPORT_TCP &&
           outbox->driver->backlog(outbox->driver, outlet->channel) > LINK_BACKLOG_LIMIT;
}

/* Out of line, so that a packet on a plain link does not pay for its registers. */
__attribute__((noinline)) static enum packet_fate emulate(struct outbox *outbox, struct outlet *outlet,
                                                          struct bytes bytes, nanos now)
{
    struct core *core = outbox->core;
    const enum packet_kind kind = outbox->kind != OUTBOX_LINKS         ? PACKET_STREAM
                                  : outlet->transport == TRANSPORT_TCP ? PACKET_FRAME
                                                                       : PACKET_DATAGRAM;
    const enum packet_fate fate =
        emulator_send(&outbox->emulator, &outlet->shaper, kind,
                      (struct destination){outlet->channel, outlet->to}, bytes, now);
    int64_t *longest = &core->measures.gauges[GAUGE_LONGEST_QUEUE];
    *longest = nanos_max(*longest, outbox->emulator.longest_wait);
    if (fate != FATE_SENT)
        losses_count_emulated(core, bytes, now);
    if (fate == FATE_LINK_FULL || fate == FATE_CARD_FULL)
        core_count(core, fate == FATE_LINK_FULL ? COUNT_LINK_QUEUE_DROPS : COUNT_CARD_QUEUE_DROPS, now, 1);
    return fate;
}

static void send_packet(struct outbox *outbox, struct outlet *outlet, struct bytes bytes, nanos now)
{
    if (outbox->kind == OUTBOX_LINKS) {
        core_count(outbox->core, COUNT_CLIENT_PACKETS, now, 1);
        core_count(outbox->core, COUNT_CLIENT_BYTES, now, bytes.size);
    }
    if (!emulator_affects(&outbox->emulator, &outlet->shaper))
        outbox->driver->send(outbox->driver, outlet->channel, outlet->to, bytes);
    else if (emulate(outbox, outlet, bytes, now) == FATE_LINK_FULL)
        return;
    if (outlet->sent)
        core_count_traffic(outbox->core, outlet->sent, outlet->transport, bytes.size, now);
}

void outlet_flush(struct outbox *outbox, struct outlet *outlet, nanos now)
{
    if (outlet->last)
        seal_chunk(outlet);
    const bool blocked = is_blocked(outbox, outlet);
    for (const struct chunk *chunk = outlet->first; chunk; chunk = chunk->next) {
        if (blocked)
            core_count(outbox->core, COUNT_SEND_DROPS, now, 1);
        else
            send_packet(outbox, outlet, (struct bytes){chunk->bytes, chunk->size}, now);
    }
    empty_outlet(outbox, outlet);
}

void outlet_close(struct outbox *outbox, struct outlet *outlet)
{
    empty_outlet(outbox, outlet);
    if (outlet->channel != NO_CHANNEL && !outlet->to)
        outbox->driver->close(outbox->driver, outlet->channel);
    outlet->channel = NO_CHANNEL;
}

/* Returns when the next is due. */
static nanos release_held(struct outbox *outbox, nanos now)
{
    const nanos hold = outbox->hold;
    if (hold)
        pace_advance(&outbox->pace, hold, now);
    struct list *node;
    while ((node = list_first(&outbox->held))) {
        struct outlet *outlet = CONTAINER_OF(node, struct outlet, node);
        /* Outlets that are nearly due leave too, which saves a wake-up for each. */
        const nanos early = pace_is_behind(&outbox->pace) ? hold / 2 : input_interval_for(hold);
        if (outlet->since + hold > now + early)
            return outlet->since + hold;
        outlet_flush(outbox, outlet, now);
        pace_note_departure(&outbox->pace);
    }
    return NEVER;
}

static void check_held(const struct outbox *outbox)
{
    for (const struct list *node = outbox->held.next; node != &outbox->held; node = node->next) {
        const struct outlet *outlet = CONTAINER_OF(node, struct outlet, node);
        assert(outlet->urgency == URGENCY_LOW || outlet->urgency == URGENCY_NORMAL);
        assert(node->next == &outbox->held ||
               outlet->since <= CONTAINER_OF(node->next, struct outlet, node)->since);
    }
}

nanos outbox_advance(struct outbox *outbox, nanos now)
{
    struct list *node;
    while ((node = list_first(&outbox->urgent)))
        outlet_flush(outbox, CONTAINER_OF(node, struct outlet, node), now);

    if (costly_checks)
        check_held(outbox);
    nanos next = release_held(outbox, now);
    if (outbox->emulator.line.count)
        next = nanos_min(next, delay_line_advance(&outbox->emulator.line, outbox->driver, now));
    return next;
}
