#include "common/link/tickets.h"

#include <string.h>

#include "common/base/memory.h"

/* Every run wraps its tickets early on, so that wrapping is never an untried path. */
#define FIRST_TICKET (UINT32_MAX - 100)

void tickets_init(struct tickets *tickets, size_t entry_size, nanos patience)
{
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
    *tickets = (struct tickets){0};
}

void tickets_grow(struct tickets *tickets)
{
    const struct tickets old = *tickets;
    tickets->mask = old.mask * 2 + 1;
    tickets->entries = memory_new((size_t)tickets->mask + 1, old.entry_size);
    for (uint32_t number = old.first; number != old.next; number++)
        memcpy(tickets_entry(tickets, number), tickets_entry(&old, number), old.entry_size);
    free(old.entries);
}

void *tickets_expire(struct tickets *tickets, nanos now)
{
    if (now != NEVER && now >= tickets->next_ageing) {
        memmove(tickets->next_at_age + 1, tickets->next_at_age, (TICKET_AGES - 1) * sizeof(uint32_t));
        tickets->next_at_age[0] = tickets->next;
        tickets->next_ageing = now + tickets->patience / (TICKET_AGES - 1);
    }
    const uint32_t oldest_kept = now == NEVER ? tickets->next : tickets->next_at_age[TICKET_AGES - 1];
    while (!tickets_are_empty(tickets)) {
        struct ticket *ticket = tickets_entry(tickets, tickets->first);
        const bool expired = (int32_t)(tickets->first - oldest_kept) < 0;
        if (ticket->open && !expired && tickets->next - tickets->first < TICKET_LIMIT)
            break;
        tickets->first++;
        if (ticket->open)
            return ticket;
    }
    return NULL;
}
