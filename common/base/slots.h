/* Hands out small array indexes to ids, reusing those given back. All zero is empty. */
#pragma once

#include "common/base/idmap.h"
#include "common/base/memory.h"

struct slots {
    struct idmap by_id;
    ARRAY(uint32_t) spare;
    uint32_t end; /* every slot is below this */
};

/* NO_SLOT if absent. */
static inline uint32_t slots_find(const struct slots *slots, uint64_t id)
{
    return idmap_get(&slots->by_id, id);
}

static inline size_t slots_count(const struct slots *slots)
{
    return slots->by_id.count;
}

/* The id must be absent. */
uint32_t slots_take(struct slots *slots, uint64_t id);
/* The id must be present. */
void slots_release(struct slots *slots, uint64_t id);
void slots_clear(struct slots *slots);
