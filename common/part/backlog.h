/* Fixed records on their way from one thread to another, with no lock and a bound on their memory. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct backlog_block {
    struct backlog_block *_Atomic next;
    atomic_size_t used; /* bytes */
    _Alignas(max_align_t) char records[(64 << 10) - 32];
};

struct backlog {
    struct backlog_block *newest; /* only the producer uses it */
    struct backlog_block *oldest; /* only the consumer uses it, and `taken` */
    size_t taken;
    atomic_size_t later_blocks; /* after the oldest */
    size_t most_later_blocks;
};

void backlog_init(struct backlog *backlog, size_t most_bytes);
void backlog_clear(struct backlog *backlog);

/* For backlog_push() alone. */
bool backlog_extend(struct backlog *backlog);

/* False if the backlog is full. All its records must have one size. */
static inline bool backlog_push(struct backlog *backlog, const void *record, size_t size)
{
    size_t used = atomic_load_explicit(&backlog->newest->used, memory_order_relaxed);
    if (used + size > sizeof backlog->newest->records) {
        if (!backlog_extend(backlog))
            return false;
        used = 0;
    }
    memcpy(backlog->newest->records + used, record, size);
    atomic_store_explicit(&backlog->newest->used, used + size, memory_order_release);
    return true;
}

/* The next whole records, valid until the next call, and their bytes; 0 if there is none. */
size_t backlog_take(struct backlog *backlog, const void **records);

/* Bytes in the blocks after the one last taken from. */
static inline size_t backlog_bytes(const struct backlog *backlog)
{
    return backlog->later_blocks * sizeof(struct backlog_block);
}
