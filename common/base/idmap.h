/* A hash table from 64-bit ids to 32-bit slots, for paths too hot for GLib. All zero is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NO_SLOT UINT32_MAX

struct idmap_entry {
    uint64_t id;
    uint32_t slot_plus_one; /* 0 marks a free entry */
} __attribute__((packed, aligned(4)));

struct idmap {
    struct idmap_entry *entries;
    size_t count, mask;
};

static inline size_t idmap_home(const struct idmap *map, uint64_t id)
{
    return (size_t)(((id ^ id >> 32) * 0x9e3779b97f4a7c15u) >> 32) & map->mask;
}

/* NO_SLOT if absent. */
static inline uint32_t idmap_get(const struct idmap *map, uint64_t id)
{
    if (!map->entries)
        return NO_SLOT;
    size_t at = idmap_home(map, id);
    while (map->entries[at].slot_plus_one && map->entries[at].id != id)
        at = (at + 1) & map->mask;
    return map->entries[at].slot_plus_one - 1;
}

static inline void idmap_prefetch(const struct idmap *map, uint64_t id)
{
    if (map->entries)
        __builtin_prefetch(&map->entries[idmap_home(map, id)]);
}

void idmap_put(struct idmap *map, uint64_t id, uint32_t slot);
void idmap_remove(struct idmap *map, uint64_t id);
void idmap_clear(struct idmap *map);
