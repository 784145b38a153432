#include "common/link/emulator.h"

enum {
    SEGMENT_SIZE = 1448, /* TCP's payload in a packet of 1,500 bytes */
};

static uint64_t size_with_headers(enum packet_kind kind, size_t size)
{
    if (kind == PACKET_DATAGRAM)
        return size + packet_overhead(TRANSPORT_UDP);
    return size + (size + SEGMENT_SIZE - 1) / SEGMENT_SIZE * packet_overhead(TRANSPORT_TCP);
}

/* Moves `time` on to when the packet's last bit leaves. False if the queue has no room for it. */
static bool pass_queue(uint64_t rate, nanos *idle_at, enum packet_kind kind, size_t size, nanos *time)
{
    if (!rate)
        return true;
    const nanos sent = nanos_max(*time, *idle_at) + transmission_time(rate, size_with_headers(kind, size));
    if (kind != PACKET_STREAM && sent - *time > USUAL_QUEUE_TIME && sent - *time > queue_time(rate))
        return false;
    *time = *idle_at = sent;
    return true;
}

/* Gilbert's model: every packet in a burst is lost, and none outside one. */
static bool draw_loss(struct shaper *shaper, struct rng *rng)
{
    const struct net_path *path = &shaper->path;
    double chance = path->loss;
    if (path->loss_burst >= 1 && path->loss < 1 && shaper->burst != BURST_UNKNOWN)
        chance = shaper->burst == BURST_INSIDE ? 1 - 1 / path->loss_burst
                                               : path->loss / (1 - path->loss) / path->loss_burst;
    const bool lost = rng_uniform(rng) < chance;
    shaper->burst = lost ? BURST_INSIDE : BURST_OUTSIDE;
    return lost;
}

enum packet_fate emulator_send(struct emulator *emulator, struct shaper *shaper, enum packet_kind kind,
                               struct destination to, struct bytes bytes, nanos now)
{
    const struct net_path *path = &shaper->path;
    struct card *card = emulator->card;
    nanos due = now;
    if (card && !pass_queue(card->rate, &card->idle_at, kind, bytes.size, &due))
        return FATE_CARD_FULL;
    if (!pass_queue(path->rate, &shaper->idle_at, kind, bytes.size, &due))
        return FATE_LINK_FULL;
    emulator->longest_wait = nanos_max(emulator->longest_wait, due - now);

    const bool lost = draw_loss(shaper, &emulator->rng);
    if (lost && kind == PACKET_DATAGRAM)
        return FATE_LOST;
    const nanos least = nanos_max(0, path->delay - path->jitter);
    const nanos spread = path->delay + path->jitter - least;
    due += least + (nanos)rng_below(&emulator->rng, (uint64_t)spread + 1);
    if (kind != PACKET_DATAGRAM)
        due = shaper->last_arrival = nanos_max(due + (lost ? RETRANSMISSION : 0), shaper->last_arrival);
    delay_line_add(&emulator->line, to, bytes, due,
                   spread && kind == PACKET_DATAGRAM ? &shaper->numbering : NULL);
    return FATE_SENT;
}
