#include "common/link/emulator.h"

/* Linux's least retransmission timeout. */
#define RETRANSMISSION (200 * MILLISECOND)

struct delayed {
    channel_id channel;
    bool addressed;
    struct endpoint to;
    size_t size;
    uint8_t bytes[];
};

bool emulator_send(struct emulator *emulator, channel_id channel, const struct endpoint *to,
                   nanos *stream_free_at, struct bytes bytes, nanos now)
{
    const struct impairment *impairment = &emulator->impairment;
    const bool lost = rng_uniform(&emulator->rng) < impairment->loss;
    if (lost && !stream_free_at)
        return false;
    const nanos least = nanos_max(0, impairment->delay - impairment->jitter);
    const nanos spread = impairment->delay + impairment->jitter - least;
    nanos due = now + least + (nanos)rng_below(&emulator->rng, (uint64_t)spread + 1);
    if (stream_free_at)
        due = *stream_free_at = nanos_max(due + (lost ? RETRANSMISSION : 0), *stream_free_at);

    struct delayed *delayed = memory_new(1, sizeof *delayed + bytes.size);
    *delayed = (struct delayed){.channel = channel, .addressed = to != NULL, .size = bytes.size};
    if (to)
        delayed->to = *to;
    put_raw(delayed->bytes, bytes);
    agenda_add(&emulator->waiting, due, delayed);
    return true;
}

nanos emulator_advance(struct emulator *emulator, struct driver *driver, nanos now)
{
    while (agenda_next(&emulator->waiting) <= now) {
        struct delayed *delayed = agenda_take(&emulator->waiting);
        driver->send(driver, delayed->channel, delayed->addressed ? &delayed->to : NULL,
                     (struct bytes){delayed->bytes, delayed->size});
        free(delayed);
    }
    return agenda_next(&emulator->waiting);
}

void emulator_clear(struct emulator *emulator)
{
    while (emulator->waiting.heap.count)
        free(agenda_take(&emulator->waiting));
    agenda_clear(&emulator->waiting);
}
