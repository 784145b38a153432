#include "common/alloc/labels.h"

#include <string.h>

#include "common/base/slots.h"

struct overlap {
    uint32_t part, server, clients;
};

static int compare_overlaps(const void *left, const void *right)
{
    const struct overlap *a = left, *b = right;
    if (a->clients != b->clients)
        return a->clients > b->clients ? -1 : 1;
    if (a->part != b->part)
        return a->part < b->part ? -1 : 1;
    return (a->server > b->server) - (a->server < b->server);
}

/* Returns how many there are, largest first. `overlaps` is zeroed and has room for `count`. */
static size_t count_overlaps(const struct dve_world *world, const uint32_t *clients, const uint32_t *parts,
                             size_t count, struct overlap *overlaps)
{
    struct slots pairs = {0};
    for (size_t i = 0; i < count; i++) {
        const uint32_t server = world->clients[clients[i]].server;
        if (server == DVE_NONE)
            continue;
        const uint64_t pair = (uint64_t)parts[i] * world->server_slots + server;
        uint32_t slot = slots_find(&pairs, pair);
        if (slot == NO_SLOT)
            slot = slots_take(&pairs, pair);
        overlaps[slot] = (struct overlap){parts[i], server, overlaps[slot].clients + 1};
    }
    const size_t found = pairs.end;
    slots_clear(&pairs);
    qsort(overlaps, found, sizeof *overlaps, compare_overlaps);
    return found;
}

uint32_t *labels_match(const struct dve_world *world, const uint32_t *clients, const uint32_t *parts,
                       size_t count, uint32_t part_count)
{
    struct overlap *overlaps = memory_new(count, sizeof *overlaps);
    bool *taken = memory_new(world->server_slots, sizeof *taken);
    uint32_t *servers = memory_new(part_count, sizeof *servers);
    memset(servers, 0xff, part_count * sizeof *servers);
    const size_t found = count_overlaps(world, clients, parts, count, overlaps);
    for (const struct overlap *overlap = overlaps; overlap < overlaps + found; overlap++)
        if (servers[overlap->part] == DVE_NONE && !taken[overlap->server]) {
            servers[overlap->part] = overlap->server;
            taken[overlap->server] = true;
        }
    for (uint32_t part = 0, next = 0; part < part_count; part++) {
        if (servers[part] != DVE_NONE)
            continue;
        while (taken[world->server_order[next]])
            next++;
        servers[part] = world->server_order[next++];
    }
    free(overlaps);
    free(taken);
    return servers;
}
