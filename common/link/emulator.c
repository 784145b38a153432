#include "common/link/emulator.h"

struct delayed {
    channel_id channel;
    bool addressed, is_shuffled;
    struct endpoint to;
    size_t size;
    uint8_t bytes[];
};

static struct link_head head_of(const struct delayed *delayed)
{
    struct cursor cursor = cursor_over((struct bytes){delayed->bytes, delayed->size});
    struct link_head head = {0};
    link_head_read(&cursor, &head);
    return head;
}

/* On a busy link, jitter lets thousands of datagrams overtake one, which the far end would then refuse as a
 * possible replay. So a link's datagrams take its numbers in the order in which they leave. */
static void await_number(struct emulator *emulator, const struct delayed *delayed)
{
    const struct link_head head = head_of(delayed);
    uint32_t slot = slots_find(&emulator->links, head.key);
    if (slot == NO_SLOT) {
        slot = slots_take(&emulator->links, head.key);
        ARRAY_COVER(emulator->numberings, slot);
        emulator->numberings.items[slot].next = head.number;
    }
    emulator->numberings.items[slot].waiting++;
}

static void take_number(struct emulator *emulator, struct delayed *delayed)
{
    const uint64_t key = head_of(delayed).key;
    struct numbering *numbering = &emulator->numberings.items[slots_find(&emulator->links, key)];
    link_head_put(delayed->bytes, (struct link_head){key, numbering->next++});
    if (!--numbering->waiting)
        slots_release(&emulator->links, key);
}

bool emulator_send(struct emulator *emulator, channel_id channel, const struct endpoint *to,
                   nanos *stream_free_at, struct bytes bytes, nanos now)
{
    const struct net_path *impairment = &emulator->impairment;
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
    delayed->is_shuffled = spread && !stream_free_at;
    if (delayed->is_shuffled)
        await_number(emulator, delayed);
    agenda_add(&emulator->waiting, due, delayed);
    return true;
}

nanos emulator_advance(struct emulator *emulator, struct driver *driver, nanos now)
{
    while (agenda_next(&emulator->waiting) <= now) {
        struct delayed *delayed = agenda_take(&emulator->waiting);
        if (delayed->is_shuffled)
            take_number(emulator, delayed);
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
    slots_clear(&emulator->links);
    free(emulator->numberings.items);
}
