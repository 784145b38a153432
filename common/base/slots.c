#include "common/base/slots.h"
#include "common/base/invariants.h"

uint32_t slots_take(struct slots *slots, uint64_t id)
{
    const uint32_t slot = slots->spare.count ? slots->spare.items[--slots->spare.count] : slots->end++;
    idmap_put(&slots->by_id, id, slot);
    /* This fails if the id had a slot already. */
    assert(slots_count(slots) + slots->spare.count == slots->end);
    return slot;
}

void slots_release(struct slots *slots, uint64_t id)
{
    const uint32_t slot = slots_find(slots, id);
    assert(slot < slots->end);
    ARRAY_PUSH(slots->spare) = slot;
    idmap_remove(&slots->by_id, id);
}

void slots_clear(struct slots *slots)
{
    idmap_clear(&slots->by_id);
    free(slots->spare.items);
    *slots = (struct slots){0};
}
