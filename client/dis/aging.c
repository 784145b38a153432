#include "client/dis/aging.h"

void aging_init(struct aging_table *table, size_t entry_size, nanos lifetime)
{
    *table = (struct aging_table){.entry_size = entry_size, .lifetime = lifetime};
    list_init(&table->by_age);
}

void aging_clear(struct aging_table *table)
{
    for (size_t slot = 0; slot < table->entries.count; slot++)
        free(table->entries.items[slot]);
    free(table->entries.items);
    slots_clear(&table->slots);
}

void *aging_find(const struct aging_table *table, uint64_t key)
{
    const uint32_t slot = slots_find(&table->slots, key);
    return slot == NO_SLOT ? NULL : table->entries.items[slot];
}

void *aging_touch(struct aging_table *table, uint64_t key, nanos now)
{
    struct aging_entry *entry = aging_find(table, key);
    if (!entry) {
        const uint32_t slot = slots_take(&table->slots, key);
        ARRAY_COVER(table->entries, slot);
        entry = table->entries.items[slot] = memory_new(1, table->entry_size);
        entry->key = key;
    }
    entry->touched = now;
    list_append(&table->by_age, &entry->node);
    return entry;
}

void aging_remove(struct aging_table *table, uint64_t key)
{
    const uint32_t slot = slots_find(&table->slots, key);
    if (slot == NO_SLOT)
        return;
    list_remove(&table->entries.items[slot]->node);
    free(table->entries.items[slot]);
    table->entries.items[slot] = NULL;
    slots_release(&table->slots, key);
}

nanos aging_deadline(const struct aging_table *table)
{
    const struct aging_entry *oldest = (struct aging_entry *)list_first(&table->by_age);
    return oldest ? oldest->touched + table->lifetime : NEVER;
}

void *aging_expired(const struct aging_table *table, nanos now)
{
    return aging_deadline(table) <= now ? list_first(&table->by_age) : NULL;
}
