/* Moves that wait for their ACKs: a bounded ring in which a ticket finds its entry with no search. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/base/nanos.h"

enum {
    TICKET_LIMIT = 3 << 20,
    TICKET_AGES = 4,
};

/* The first member of every entry. */
struct ticket {
    bool open;
};

struct tickets {
    unsigned char *entries;
    size_t entry_size;
    uint32_t mask;
    uint32_t first, next; /* the ring holds [first, next); tickets wrap */
    nanos patience, next_ageing;
    uint32_t next_at_age[TICKET_AGES]; /* what `next` was, youngest first */
};

/* Entries expire after between one and four thirds of `patience`. */
void tickets_init(struct tickets *tickets, size_t entry_size, nanos patience);
void tickets_clear(struct tickets *tickets);
void tickets_grow(struct tickets *tickets);

static inline void *tickets_entry(const struct tickets *tickets, uint32_t number)
{
    return tickets->entries + (number & tickets->mask) * tickets->entry_size;
}

static inline bool tickets_are_empty(const struct tickets *tickets)
{
    return tickets->first == tickets->next;
}

/* The caller fills the entry in. Earlier entries may move. */
static inline void *tickets_issue(struct tickets *tickets, uint32_t *number)
{
    if (tickets->next - tickets->first > tickets->mask)
        tickets_grow(tickets);
    *number = tickets->next++;
    return tickets_entry(tickets, *number);
}

/* NULL unless that entry is open. */
static inline void *tickets_find(const struct tickets *tickets, uint32_t number)
{
    struct ticket *ticket = tickets_entry(tickets, number);
    return number - tickets->first < tickets->next - tickets->first && ticket->open ? ticket : NULL;
}

/* Drops closed entries, and removes and returns an open one that has expired or is beyond the limit; call
 * it until it returns NULL. With `now` NEVER, every entry has expired. */
void *tickets_expire(struct tickets *tickets, nanos now);
