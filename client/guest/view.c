#include "client/guest/view.h"

void view_init(struct view *view, size_t entry_size, nanos lifetime)
{
    *view = (struct view){.entry_size = entry_size, .lifetime = lifetime};
    list_init(&view->by_age);
}

void view_clear(struct view *view)
{
    for (size_t slot = 0; slot < view->entries.count; slot++)
        free(view->entries.items[slot]);
    free(view->entries.items);
    slots_clear(&view->slots);
}

void *view_find(const struct view *view, uint64_t key)
{
    const uint32_t slot = slots_find(&view->slots, key);
    return slot == NO_SLOT ? NULL : view->entries.items[slot];
}

void *view_hear(struct view *view, uint64_t key, nanos now)
{
    struct view_entry *entry = view_find(view, key);
    if (!entry) {
        const uint32_t slot = slots_take(&view->slots, key);
        ARRAY_COVER(view->entries, slot);
        entry = view->entries.items[slot] = memory_new(1, view->entry_size);
        entry->key = key;
    }
    entry->heard = now;
    list_append(&view->by_age, &entry->node);
    return entry;
}

void view_remove(struct view *view, uint64_t key)
{
    const uint32_t slot = slots_find(&view->slots, key);
    if (slot == NO_SLOT)
        return;
    list_remove(&view->entries.items[slot]->node);
    free(view->entries.items[slot]);
    view->entries.items[slot] = NULL;
    slots_release(&view->slots, key);
}

nanos view_deadline(const struct view *view)
{
    const struct view_entry *oldest = (struct view_entry *)list_first(&view->by_age);
    return oldest ? oldest->heard + view->lifetime : NEVER;
}

void *view_lapsed(const struct view *view, nanos now)
{
    return view_deadline(view) <= now ? list_first(&view->by_age) : NULL;
}
