/* A table whose entries expire a fixed time after they were last touched. */
#pragma once

#include "common/base/list.h"
#include "common/base/nanos.h"
#include "common/base/slots.h"

/* The first member of every entry. Entries never move. */
struct aging_entry {
    struct list node;
    uint64_t key;
    nanos touched;
};

struct aging_table {
    size_t entry_size;
    nanos lifetime;
    struct slots slots;
    ARRAY(struct aging_entry *) entries;
    struct list by_age; /* oldest first */
};

void aging_init(struct aging_table *table, size_t entry_size, nanos lifetime);
void aging_clear(struct aging_table *table);

/* NULL if absent. */
void *aging_find(const struct aging_table *table, uint64_t key);
/* Starts the entry's lifetime afresh. If there is none, it adds one that is zero after its first member. */
void *aging_touch(struct aging_table *table, uint64_t key, nanos now);
/* Frees the entry, if there is one. */
void aging_remove(struct aging_table *table, uint64_t key);

/* When the next entry expires, or NEVER. */
nanos aging_deadline(const struct aging_table *table);
/* An entry that has expired, for the caller to remove or touch; else NULL. With `now` NEVER, all have. */
void *aging_expired(const struct aging_table *table, nanos now);
