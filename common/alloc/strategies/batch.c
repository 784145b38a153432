#include "common/alloc/strategies/batch.h"

#include <glib.h>

#include "common/alloc/strategies/cuts.h"
#include "common/alloc/strategies/labels.h"

enum {
    MOST_SERVERS = 128,
    FEWEST_SERVERS = 8,
};

/* Each at its clients' mean, on a map that is turned at random. */
static struct cut_item *locate_servers(const struct dve_world *world, struct rng *rng)
{
    const double angle = rng_uniform(rng) * 2 * M_PI;
    struct cut_item *servers = memory_new(world->server_count, sizeof *servers);
    for (uint32_t i = 0; i < world->server_count; i++) {
        const uint32_t server = world->server_order[i];
        const struct point at = world->servers[server].load
                                    ? survey_mean(world, server)
                                    : survey_position(world, (uint32_t)rng_below(rng, world->client_slots));
        servers[i] = (struct cut_item){.position = at, .id = rng_next(rng), .slot = server};
    }
    cuts_turn(servers, world->server_count, angle);
    return servers;
}

static void fill(struct batch *batch, const struct dve_world *world, const struct cut_item *servers,
                 const uint32_t *homes)
{
    g_autofree uint32_t *numbers = memory_new(world->server_slots, sizeof *numbers);
    memset(numbers, 0xff, world->server_slots * sizeof *numbers);
    batch->servers = memory_new(batch->server_count, sizeof(uint32_t));
    for (uint32_t i = 0; i < batch->server_count; i++) {
        batch->servers[i] = servers[i].slot;
        numbers[servers[i].slot] = i;
        batch->client_count += world->servers[servers[i].slot].load;
    }
    batch->clients = memory_new(batch->client_count, sizeof(uint32_t));
    batch->server_of = memory_new(batch->client_count, sizeof(uint32_t));
    batch->homes = memory_new(batch->client_count, sizeof(uint32_t));
    for (uint32_t i = 0, client = 0; i < batch->server_count; i++)
        for (uint32_t slot = world->servers[servers[i].slot].first; slot != DVE_NONE;
             slot = world->clients[slot].next) {
            batch->clients[client] = slot;
            batch->homes[client] = homes[slot] == DVE_NONE ? DVE_NONE : numbers[homes[slot]];
            batch->server_of[client++] = i;
        }
}

struct batch *batches_form(const struct dve_world *world, const uint32_t *homes, uint32_t most_clients,
                           struct rng *rng, size_t *count)
{
    const uint32_t total = world->server_count;
    const uint32_t parts = MAX((total - 1) / MOST_SERVERS + 1,
                               MIN(world->client_count / most_clients + 1, total / FEWEST_SERVERS));
    g_autofree struct cut_item *servers = locate_servers(world, rng);
    struct cuts cuts = {0};
    cuts_reset(&cuts);
    cuts_split(&cuts, 0, servers, total, NULL, parts);

    struct batch *batches = memory_new(parts, sizeof *batches);
    for (uint32_t i = 0; i < total; i++)
        batches[cuts.nodes.items[servers[i].leaf].label].server_count++;
    for (uint32_t part = 0, first = 0; part < parts; first += batches[part++].server_count)
        fill(&batches[part], world, servers + first, homes);
    free(cuts.nodes.items);
    *count = parts;
    return batches;
}

void batches_free(struct batch *batches, size_t count)
{
    for (struct batch *batch = batches; batch < batches + count; batch++) {
        free(batch->servers);
        free(batch->clients);
        free(batch->server_of);
        free(batch->homes);
    }
    free(batches);
}

uint32_t *batch_bisect(const struct batch *batch, const struct dve_world *world, uint32_t parts)
{
    const uint32_t count = batch->client_count;
    g_autofree struct cut_item *items = cuts_items(world, batch->clients, count);
    for (uint32_t i = 0; i < count; i++)
        items[i].slot = i;
    struct cuts cuts = {0};
    cuts_reset(&cuts);
    cuts_split(&cuts, 0, items, count, NULL, parts);
    uint32_t *server_of = memory_new(count, sizeof *server_of);
    for (uint32_t i = 0; i < count; i++)
        server_of[items[i].slot] = cuts.nodes.items[items[i].leaf].label;
    free(cuts.nodes.items);

    g_autofree uint32_t *servers =
        labels_match(&(struct labelling){server_of, batch->homes, count, parts, NULL});
    for (uint32_t i = 0; i < count; i++)
        server_of[i] = servers[server_of[i]];
    return server_of;
}
