#include "common/link/delay_line.h"

#define WHEEL_STEP ((nanos)1 << 20)

enum {
    WHEEL_SLOTS = 1024,
    SMALLEST_SIZE_CLASS = 7,
};

struct delayed {
    struct delayed *next; /* among the spares */
    channel_id channel;
    uint32_t size;
    uint32_t numbering; /* NO_SLOT unless it is shuffled */
    uint8_t size_class; /* it takes 2 to this power of bytes */
    bool has_endpoint;
    struct endpoint endpoint;
    uint8_t bytes[];
};

/* The times are kept here, since a packet that has waited is no longer in the cache. */
struct wheel_slot {
    ARRAY(struct agenda_entry) entries;
};

static struct delayed *take_spare(struct delay_line *line, size_t size)
{
    uint8_t size_class = SMALLEST_SIZE_CLASS;
    while ((size_t)1 << size_class < sizeof(struct delayed) + size)
        size_class++;
    struct delayed *delayed = line->spare[size_class];
    if (delayed) {
        line->spare[size_class] = delayed->next;
        __builtin_prefetch(delayed->next);
        return delayed;
    }
    delayed = memory_new(1, (size_t)1 << size_class);
    delayed->size_class = size_class;
    return delayed;
}

static struct wheel_slot *wheel_slot(const struct delay_line *line, nanos time)
{
    return &line->wheel[(uint64_t)time / WHEEL_STEP % WHEEL_SLOTS];
}

/* On a busy link, jitter lets thousands of datagrams overtake one, which the far end would then refuse as a
 * possible replay. So a link's datagrams take its numbers in the order in which they leave. */
static uint32_t await_number(struct delay_line *line, struct bytes bytes, uint32_t slot)
{
    struct cursor cursor = cursor_over(bytes);
    struct link_head head = {0};
    link_head_read(&cursor, &head);
    if (slot >= line->numberings.count || !line->numberings.items[slot].waiting ||
        line->numberings.items[slot].key != head.key) {
        slot = line->spare_numberings.count ? line->spare_numberings.items[--line->spare_numberings.count]
                                            : (uint32_t)line->numberings.count;
        ARRAY_COVER(line->numberings, slot);
        line->numberings.items[slot] = (struct numbering){head.key, head.number};
    }
    line->numberings.items[slot].waiting++;
    return slot;
}

static void take_number(struct delay_line *line, struct delayed *delayed)
{
    struct numbering *numbering = &line->numberings.items[delayed->numbering];
    link_head_put(delayed->bytes, (struct link_head){numbering->key, numbering->next++});
    if (!--numbering->waiting)
        ARRAY_PUSH(line->spare_numberings) = delayed->numbering;
}

void delay_line_add(struct delay_line *line, struct destination to, struct bytes bytes, nanos due,
                    uint32_t *numbering)
{
    struct delayed *delayed = take_spare(line, bytes.size);
    delayed->channel = to.channel;
    delayed->size = (uint32_t)bytes.size;
    if (numbering)
        *numbering = await_number(line, bytes, *numbering);
    delayed->numbering = numbering ? *numbering : NO_SLOT;
    delayed->has_endpoint = to.endpoint;
    if (to.endpoint)
        delayed->endpoint = *to.endpoint;
    put_raw(delayed->bytes, bytes);

    if (!line->count++)
        line->horizon = (due / WHEEL_STEP + 1) * WHEEL_STEP;
    if (due < line->horizon) {
        agenda_add_ordered(&line->soon, due, line->added++, delayed);
        return;
    }
    if (!line->wheel)
        line->wheel = memory_new(WHEEL_SLOTS, sizeof *line->wheel);
    struct wheel_slot *slot = wheel_slot(line, due);
    ARRAY_PUSH(slot->entries) = (struct agenda_entry){due, line->added++, delayed};
}

/* A slot also holds the packets of the wheel's later turns, which stay. */
static void turn_wheel(struct delay_line *line)
{
    struct wheel_slot *slot = wheel_slot(line, line->horizon);
    line->horizon += WHEEL_STEP;
    size_t kept = 0;
    for (size_t i = 0; i < slot->entries.count; i++) {
        const struct agenda_entry entry = slot->entries.items[i];
        if (entry.time >= line->horizon) {
            slot->entries.items[kept++] = entry;
            continue;
        }
        __builtin_prefetch(entry.item);
        __builtin_prefetch(((struct delayed *)entry.item)->bytes);
        agenda_add_ordered(&line->soon, entry.time, entry.order, entry.item);
    }
    slot->entries.count = kept;
}

/* The packet stays whole until the next is added. */
static struct delayed *take_first(struct delay_line *line)
{
    struct delayed *delayed = agenda_take(&line->soon);
    delayed->next = line->spare[delayed->size_class];
    line->spare[delayed->size_class] = delayed;
    for (line->count--; line->count && !line->soon.heap.count;)
        turn_wheel(line);
    return delayed;
}

nanos delay_line_advance(struct delay_line *line, struct driver *driver, nanos now)
{
    while (agenda_next(&line->soon) <= now) {
        struct delayed *delayed = take_first(line);
        if (delayed->numbering != NO_SLOT)
            take_number(line, delayed);
        driver->send(driver, delayed->channel, delayed->has_endpoint ? &delayed->endpoint : NULL,
                     (struct bytes){delayed->bytes, delayed->size});
    }
    return agenda_next(&line->soon);
}

void delay_line_clear(struct delay_line *line)
{
    while (line->count)
        take_first(line);
    for (size_t size_class = 0; size_class < DELAYED_SIZE_CLASSES; size_class++)
        for (struct delayed *delayed = line->spare[size_class], *next; delayed; delayed = next) {
            next = delayed->next;
            free(delayed);
        }
    for (size_t slot = 0; line->wheel && slot < WHEEL_SLOTS; slot++)
        free(line->wheel[slot].entries.items);
    free(line->wheel);
    agenda_clear(&line->soon);
    free(line->numberings.items);
    free(line->spare_numberings.items);
}
