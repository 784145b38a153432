/* Soft state: a table whose entries lapse a fixed time after they were last heard of. */
#pragma once

#include "common/base/list.h"
#include "common/base/nanos.h"
#include "common/base/slots.h"

/* The first member of every entry. Entries never move. */
struct view_entry {
    struct list node;
    uint64_t key;
    nanos heard;
};

struct view {
    size_t entry_size;
    nanos lifetime;
    struct slots slots;
    ARRAY(struct view_entry *) entries;
    struct list by_age; /* oldest first */
};

/* Long enough for one move to be lost and the next to be late; it is the ratio of DIS's timeout to its
 * heartbeat. */
static inline nanos neighbour_lifetime(nanos move_period)
{
    return move_period * 12 / 5;
}

void view_init(struct view *view, size_t entry_size, nanos lifetime);
void view_clear(struct view *view);

/* NULL if absent. */
void *view_find(const struct view *view, uint64_t key);
/* Starts the entry's lifetime afresh. If there is none, it adds one that is zero after its first member. */
void *view_hear(struct view *view, uint64_t key, nanos now);
/* Frees the entry, if there is one. */
void view_remove(struct view *view, uint64_t key);

/* When the next entry lapses, or NEVER. */
nanos view_deadline(const struct view *view);
/* An entry that has lapsed, for the caller to remove or hear; else NULL. With `now` NEVER, all have. */
void *view_lapsed(const struct view *view, nanos now);
