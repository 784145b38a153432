#include "common/alloc/strategies/labels.h"

#include <string.h>

#include "common/base/order.h"
#include "common/base/slots.h"

struct overlap {
    uint32_t part, server, clients;
};

static int compare_overlaps(const void *left, const void *right)
{
    const struct overlap *a = left, *b = right;
    return ORDER(b->clients, a->clients) ?: ORDER(a->part, b->part) ?: ORDER(a->server, b->server);
}

/* Returns how many there are, largest first. `overlaps` is zeroed and has a place for each client. */
static size_t count_overlaps(const struct labelling *labelling, struct overlap *overlaps)
{
    struct slots pairs = {0};
    for (size_t i = 0; i < labelling->client_count; i++) {
        const uint32_t part = labelling->parts[i], server = labelling->homes[i];
        if (server == DVE_NONE)
            continue;
        const uint64_t pair = (uint64_t)server * labelling->part_count + part;
        uint32_t slot = slots_find(&pairs, pair);
        if (slot == NO_SLOT)
            slot = slots_take(&pairs, pair);
        overlaps[slot] = (struct overlap){part, server, overlaps[slot].clients + 1};
    }
    const size_t found = pairs.end;
    slots_clear(&pairs);
    qsort(overlaps, found, sizeof *overlaps, compare_overlaps);
    return found;
}

uint32_t *labels_match(const struct labelling *labelling)
{
    struct overlap *overlaps = memory_new(labelling->client_count, sizeof *overlaps);
    uint32_t *servers = memory_new(labelling->part_count, sizeof *servers);
    memset(servers, 0xff, labelling->part_count * sizeof *servers);
    struct idmap taken = {0};
    const size_t found = count_overlaps(labelling, overlaps);
    for (const struct overlap *overlap = overlaps; overlap < overlaps + found; overlap++)
        if (servers[overlap->part] == DVE_NONE && idmap_get(&taken, overlap->server) == NO_SLOT) {
            servers[overlap->part] = overlap->server;
            idmap_put(&taken, overlap->server, overlap->part);
        }
    for (uint32_t part = 0, next = 0; part < labelling->part_count; part++)
        for (; servers[part] == DVE_NONE; next++) {
            const uint32_t server = labelling->servers ? labelling->servers[next] : next;
            if (idmap_get(&taken, server) == NO_SLOT)
                servers[part] = server;
        }
    free(overlaps);
    idmap_clear(&taken);
    return servers;
}

uint32_t *labels_match_world(const struct dve_world *world, const uint32_t *clients, const uint32_t *parts,
                             size_t count, uint32_t part_count)
{
    uint32_t *homes = memory_new(count, sizeof *homes);
    for (size_t i = 0; i < count; i++)
        homes[i] = world->clients[clients[i]].server;
    uint32_t *servers =
        labels_match(&(struct labelling){parts, homes, count, part_count, world->server_order});
    free(homes);
    return servers;
}
