#include "common/link/tickets.h"

#include "common/base/invariants.h"
#include <string.h>

/* Every run wraps its tickets early on, so that wrapping is never an untried path. */
#define FIRST_TICKET (UINT32_MAX - 100)

enum {
    LARGEST_RING = 1 << 20,
    LONGEST_SWEEP = 4096, /* entries set aside at a time, once the ring can grow no more */
};

void tickets_init(struct tickets *tickets, size_t entry_size, nanos patience)
{
    assert(entry_size >= sizeof(struct ticket));
    *tickets = (struct tickets){.entry_size = entry_size,
                                .mask = 15,
                                .first = FIRST_TICKET,
                                .next = FIRST_TICKET,
                                .patience = patience};
    tickets->entries = memory_new(tickets->mask + 1, entry_size);
    for (size_t age = 0; age < TICKET_AGES; age++)
        tickets->next_at_age[age] = FIRST_TICKET;
}

void tickets_clear(struct tickets *tickets)
{
    free(tickets->entries);
    free(tickets->aside_numbers.items);
    free(tickets->aside.items);
    *tickets = (struct tickets){0};
}

static bool is_largest(const struct tickets *tickets)
{
    return tickets->mask == LARGEST_RING - 1;
}

static void resize(struct tickets *tickets, uint32_t size)
{
    assert(size > tickets->mask && size <= LARGEST_RING && !(size & (size - 1)));
    const struct tickets old = *tickets;
    tickets->mask = size - 1;
    tickets->entries = memory_new(size, old.entry_size);
    for (uint32_t number = old.first; number != old.next; number++)
        memcpy(tickets_entry(tickets, number), tickets_entry(&old, number), old.entry_size);
    free(old.entries);
}

void tickets_expect(struct tickets *tickets, size_t avatars, nanos move_period, nanos wait)
{
    const double expected = (double)avatars * (double)wait / (double)move_period;
    if (expected <= tickets->mask || is_largest(tickets))
        return;
    uint32_t size = tickets->mask + 1;
    while (size <= expected && size < LARGEST_RING)
        size *= 2;
    resize(tickets, size);
    for (uint32_t number = tickets->next; number - tickets->first <= tickets->mask; number++)
        ((struct ticket *)tickets_entry(tickets, number))->open = false;
    if (expected < LARGEST_RING || tickets->aside_numbers.count)
        return;
    /* Up to half of the array may be entries that have gone. */
    const size_t room = 2 * (size_t)(TICKET_LIMIT - LARGEST_RING + 2 * LONGEST_SWEEP);
    ARRAY_RESERVE(tickets->aside_numbers, room);
    ARRAY_RESERVE(tickets->aside, room * tickets->entry_size);
    memset(tickets->aside_numbers.items, 0, room * sizeof(uint32_t));
    memset(tickets->aside.items, 0, room * tickets->entry_size);
}

static struct ticket *aside_entry(const struct tickets *tickets, size_t index)
{
    return (struct ticket *)(tickets->aside.items + index * tickets->entry_size);
}

static void set_aside(struct tickets *tickets, uint32_t number)
{
    const size_t index = tickets->aside_numbers.count;
    /* tickets_find_aside() searches by halves. */
    assert(index == tickets->aside_first || (int32_t)(number - tickets->aside_numbers.items[index - 1]) > 0);
    ARRAY_PUSH(tickets->aside_numbers) = number;
    ARRAY_RESERVE(tickets->aside, (index + 1) * tickets->entry_size);
    memcpy(aside_entry(tickets, index), tickets_entry(tickets, number), tickets->entry_size);
}

static void close_up_aside(struct tickets *tickets)
{
    size_t kept = 0;
    for (size_t i = tickets->aside_first; i < tickets->aside_numbers.count; i++) {
        if (!aside_entry(tickets, i)->open)
            continue;
        memmove(aside_entry(tickets, kept), aside_entry(tickets, i), tickets->entry_size);
        tickets->aside_numbers.items[kept++] = tickets->aside_numbers.items[i];
    }
    tickets->aside_numbers.count = kept;
    tickets->aside_first = 0;
}

/* A full ring grows only if many of its oldest entries are still open; a few are set aside. */
void tickets_make_room(struct tickets *tickets)
{
    assert(tickets->next - tickets->first == tickets->mask + 1);
    const uint32_t oldest = is_largest(tickets) ? LONGEST_SWEEP : tickets->mask / 4;
    uint32_t open = 0;
    for (uint32_t i = 0; i < oldest; i++)
        open += ((const struct ticket *)tickets_entry(tickets, tickets->first + i))->open;
    if (open > oldest / 4 && !is_largest(tickets)) {
        resize(tickets, 2 * (tickets->mask + 1));
        return;
    }
    if (tickets->aside_first > tickets->aside_numbers.count / 2)
        close_up_aside(tickets);
    for (uint32_t i = 0; i < oldest; i++, tickets->first++)
        if (((const struct ticket *)tickets_entry(tickets, tickets->first))->open)
            set_aside(tickets, tickets->first);
}

void *tickets_find_aside(const struct tickets *tickets, uint32_t number)
{
    const uint32_t *numbers = tickets->aside_numbers.items, oldest = tickets_oldest(tickets);
    size_t low = tickets->aside_first, high = tickets->aside_numbers.count;
    assert(low <= high);
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (numbers[middle] == number)
            return aside_entry(tickets, middle);
        if (numbers[middle] - oldest < number - oldest)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

void *tickets_expire(struct tickets *tickets, nanos now)
{
    if (now != NEVER && now >= tickets->next_ageing) {
        memmove(tickets->next_at_age + 1, tickets->next_at_age, (TICKET_AGES - 1) * sizeof(uint32_t));
        tickets->next_at_age[0] = tickets->next;
        assert(tickets->next - tickets->first <= tickets->mask + 1);
        tickets->next_ageing = now + tickets->patience / (TICKET_AGES - 1);
    }
    const uint32_t oldest_kept = now == NEVER ? tickets->next : tickets->next_at_age[TICKET_AGES - 1];
    while (!tickets_are_empty(tickets)) {
        const size_t aside = tickets->aside_numbers.count - tickets->aside_first;
        struct ticket *ticket =
            aside ? aside_entry(tickets, tickets->aside_first) : tickets_entry(tickets, tickets->first);
        const bool expired = (int32_t)(tickets_oldest(tickets) - oldest_kept) < 0;
        if (ticket->open && !expired && aside + (tickets->next - tickets->first) < TICKET_LIMIT)
            break;
        if (aside)
            tickets->aside_first++;
        else
            tickets->first++;
        if (ticket->open)
            return ticket;
    }
    return NULL;
}
