#include "bench/offline/eval/arena.h"

#include <assert.h>

enum {
    SEARCHES_PER_CHANGE = 2,
    FEWEST_WORTH_SORTING = 256,
};

void arena_init(struct arena *arena, const struct neighbourhood *neighbourhood, size_t placement_count)
{
    *arena = (struct arena){
        .placements = memory_new(placement_count, sizeof *arena->placements),
        .placement_count = placement_count,
        .index = neighbourhood->kind->open(neighbourhood),
        .links.mutual = neighbourhood->kind->mutual,
        .checkpoint.figures = memory_new(placement_count, sizeof *arena->checkpoint.figures),
    };
}

void arena_clear(struct arena *arena)
{
    for (size_t i = 0; i < arena->placement_count; i++) {
        free(arena->placements[i].server_of.items);
        free(arena->placements[i].loads.items);
    }
    free(arena->placements);
    slots_clear(&arena->client_slots);
    slots_clear(&arena->server_slots);
    free(arena->clients.items);
    free(arena->servers.items);
    arena->index->close(arena->index);
    free(arena->links.reaches.items);
    free(arena->links.uncounted.items);
    free(arena->checkpoint.figures);
    free(arena->checkpoint.clients.items);
    free(arena->checkpoint.servers.items);
    free(arena->checkpoint.is_kept.items);
}

struct keyed_client {
    uint32_t slot, cell;
};

/* Puts a zero between each two of the low 16 bits. */
static uint32_t spread_bits(uint32_t bits)
{
    bits = (bits | bits << 8) & 0x00ff00ff;
    bits = (bits | bits << 4) & 0x0f0f0f0f;
    bits = (bits | bits << 2) & 0x33333333;
    return (bits | bits << 1) & 0x55555555;
}

void arena_sort_by_place(const struct arena *arena, uint32_t *clients, size_t count)
{
    if (count < FEWEST_WORTH_SORTING)
        return;
    struct bounds box = EMPTY_BOUNDS;
    for (size_t i = 0; i < count; i++)
        bounds_include(&box, arena->clients.items[clients[i]].position);
    size_t side = 1;
    while (side * side < count)
        side *= 2;
    const double scale = ((double)side - 0.5) / fmax(fmax(bounds_size(box).x, bounds_size(box).y), 1e-100);

    struct keyed_client *keyed = memory_new(count, sizeof *keyed);
    uint32_t *starts = memory_new(side * side + 1, sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        const struct point position = arena->clients.items[clients[i]].position;
        const uint32_t column = (uint32_t)((position.x - box.min.x) * scale);
        const uint32_t row = (uint32_t)((position.y - box.min.y) * scale);
        keyed[i] = (struct keyed_client){clients[i], spread_bits(column) | spread_bits(row) << 1};
        starts[keyed[i].cell + 1]++;
    }
    for (size_t cell = 1; cell < side * side; cell++)
        starts[cell] += starts[cell - 1];
    for (size_t i = 0; i < count; i++)
        clients[starts[keyed[i].cell]++] = keyed[i].slot;
    free(starts);
    free(keyed);
}

/* `sign` is 1 or -1. */
static void add_links(struct arena *arena, uint32_t client, struct found others, int64_t sign)
{
    for (size_t i = 0; i < arena->placement_count; i++) {
        struct placement *placement = &arena->placements[i];
        const size_t remote = placement_count_remote(placement, client, others);
        placement->figures.interserver_links += (uint64_t)sign * remote;
        placement->figures.intraserver_links += (uint64_t)sign * (others.count - remote);
    }
}

static void follow_change(struct arena *arena, uint32_t client, int64_t sign)
{
    if (arena->links.current && arena->clients.items[client].served)
        add_links(arena, client, arena_neighbours(arena, client), sign);
}

void arena_begin_census(struct arena *arena)
{
    for (size_t i = 0; i < arena->placement_count; i++) {
        arena->placements[i].figures.interserver_links = 0;
        arena->placements[i].figures.intraserver_links = 0;
    }
    arena->links.current = true;
    arena->links.census++;
    ARRAY_RESERVE(arena->links.uncounted, arena->served + 1);
    if (!arena->links.mutual)
        ARRAY_COVER(arena->links.reaches, arena->clients.count);
}

/* Whether the census has met `other` already, and found `client` among its neighbours. */
static bool was_counted(const struct arena *arena, uint32_t client, uint32_t other)
{
    const struct reach *reach = &arena->links.reaches.items[other];
    const struct arena_client *clients = arena->clients.items;
    const double distance = point_distance_squared(clients[other].position, clients[client].position);
    /* Without branches, the reads for several neighbours overlap. */
    return (reach->census == arena->links.census) &
           ((distance < reach->distance) |
            ((distance == reach->distance) & (clients[client].id <= reach->id)));
}

void arena_count_client(struct arena *arena, uint32_t client, struct found neighbours)
{
    struct links *links = &arena->links;
    const bool is_npc = arena->clients.items[client].is_npc;
    size_t count = 0;
    for (size_t i = 0; i < neighbours.count; i++) {
        const uint32_t other = neighbours.slots[i];
        links->uncounted.items[count] = other;
        count += is_npc || (links->mutual ? other > client : !was_counted(arena, client, other));
    }
    add_links(arena, client, (struct found){links->uncounted.items, count}, 1);
    if (!links->mutual && neighbours.count) {
        const struct arena_client *farthest = &arena->clients.items[neighbours.slots[0]];
        const double distance =
            point_distance_squared(arena->clients.items[client].position, farthest->position);
        links->reaches.items[client] = (struct reach){distance, farthest->id, links->census};
    }
}

static void recount(struct arena *arena)
{
    uint32_t *served = memory_new(arena->served, sizeof *served);
    size_t count = 0;
    for (uint32_t client = 0; client < arena->clients.count; client++)
        if (arena->clients.items[client].served)
            served[count++] = client;
    arena_sort_by_place(arena, served, count);
    arena_begin_census(arena);
    for (size_t i = 0; i < count; i++)
        arena_count_client(arena, served[i], arena_neighbours(arena, served[i]));
    free(served);
}

void arena_count_links(struct arena *arena)
{
    struct links *links = &arena->links;
    if (!links->current)
        recount(arena);
    /* The last interval is the best guess at the next. */
    const uint64_t break_even = arena->served / SEARCHES_PER_CHANGE;
    links->allowed = links->mutual && !links->has_npcs && links->changes <= break_even ? break_even : 0;
    links->changes = 0;
}

static void reindex(struct arena *arena, uint32_t client)
{
    const struct arena_client *record = &arena->clients.items[client];
    if (record->served && !record->is_npc)
        arena->index->put(arena->index, client, record->id, record->position);
    else
        arena->index->remove(arena->index, client);
}

void arena_drop_checkpoint(struct arena *arena)
{
    struct checkpoint *checkpoint = &arena->checkpoint;
    for (size_t i = 0; i < checkpoint->clients.count; i++)
        checkpoint->is_kept.items[checkpoint->clients.items[i].slot] = false;
    checkpoint->clients.count = checkpoint->servers.count = 0;
    checkpoint->lacks_links = false;
}

void arena_take_checkpoint(struct arena *arena)
{
    arena_drop_checkpoint(arena);
    arena->checkpoint.lacks_links = !arena->links.current;
    for (size_t i = 0; i < arena->placement_count; i++)
        arena->checkpoint.figures[i] = arena->placements[i].figures;
}

static void checkpoint_keep(struct arena *arena, uint32_t client)
{
    struct checkpoint *checkpoint = &arena->checkpoint;
    if (!checkpoint->lacks_links)
        return;
    ARRAY_COVER(checkpoint->is_kept, client);
    if (checkpoint->is_kept.items[client])
        return;
    checkpoint->is_kept.items[client] = true;
    const struct arena_client *record = &arena->clients.items[client];
    ARRAY_PUSH(checkpoint->clients) =
        (struct kept_client){client, record->id, record->position, record->served, record->is_npc};
    for (size_t i = 0; i < arena->placement_count; i++)
        ARRAY_PUSH(checkpoint->servers) = arena->placements[i].server_of.items[client];
}

/* Restores as much as a count of links reads. */
static void restore(struct arena *arena)
{
    const uint32_t *server = arena->checkpoint.servers.items;
    for (size_t k = 0; k < arena->checkpoint.clients.count; k++) {
        const struct kept_client *kept = &arena->checkpoint.clients.items[k];
        struct arena_client *record = &arena->clients.items[kept->slot];
        arena->served = arena->served - record->served + kept->served;
        *record = (struct arena_client){
            .id = kept->id, .position = kept->position, .served = kept->served, .is_npc = kept->is_npc};
        for (size_t i = 0; i < arena->placement_count; i++)
            arena->placements[i].server_of.items[kept->slot] = *server++;
        reindex(arena, kept->slot);
        arena->links.current = false;
    }
}

const struct eval_figures *arena_final_figures(struct arena *arena)
{
    struct checkpoint *checkpoint = &arena->checkpoint;
    if (checkpoint->lacks_links) {
        restore(arena);
        arena_count_links(arena);
        for (size_t i = 0; i < arena->placement_count; i++) {
            checkpoint->figures[i].interserver_links = arena->placements[i].figures.interserver_links;
            checkpoint->figures[i].intraserver_links = arena->placements[i].figures.intraserver_links;
        }
    }
    return checkpoint->figures;
}

/* Takes the client's links out of the counts; follow_change() puts them back after the change. */
static void begin_change(struct arena *arena, uint32_t client)
{
    assert(arena->clients.items[client].present);
    checkpoint_keep(arena, client);
    if (++arena->links.changes > arena->links.allowed)
        arena->links.current = false;
    follow_change(arena, client, -1);
}

void arena_add_server(struct arena *arena, uint64_t id, uint32_t capacity)
{
    const uint32_t server = slots_take(&arena->server_slots, id);
    ARRAY_COVER(arena->servers, server);
    arena->servers.items[server] = (struct arena_server){id, capacity, true};
    arena->capacity += capacity;
    for (size_t i = 0; i < arena->placement_count; i++)
        ARRAY_COVER(arena->placements[i].loads, server);
}

void arena_remove_server(struct arena *arena, uint32_t server)
{
    for (size_t i = 0; i < arena->placement_count; i++)
        for (uint32_t client = 0; arena->placements[i].loads.items[server]; client++)
            if (arena->placements[i].server_of.items[client] == server)
                arena_assign(arena, i, client, NO_SLOT);
    arena->servers.items[server].present = false;
    arena->capacity -= arena->servers.items[server].capacity;
    slots_release(&arena->server_slots, arena->servers.items[server].id);
}

uint32_t arena_add_client(struct arena *arena, uint64_t id, struct point position)
{
    const uint32_t client = slots_take(&arena->client_slots, id);
    ARRAY_COVER(arena->clients, client);
    arena->clients.items[client] = (struct arena_client){.id = id, .position = position, .present = true};
    for (size_t i = 0; i < arena->placement_count; i++) {
        ARRAY_COVER(arena->placements[i].server_of, client);
        arena->placements[i].server_of.items[client] = NO_SLOT;
    }
    return client;
}

void arena_set_npc(struct arena *arena, uint32_t client, bool is_npc)
{
    assert(!arena->clients.items[client].served);
    arena->clients.items[client].is_npc = is_npc;
    arena->links.has_npcs |= is_npc;
    if (is_npc)
        arena->links.allowed = 0;
}

void arena_move_client(struct arena *arena, uint32_t client, struct point position)
{
    begin_change(arena, client);
    arena->clients.items[client].position = position;
    reindex(arena, client);
    follow_change(arena, client, 1);
}

void arena_remove_client(struct arena *arena, uint32_t client)
{
    arena_unassign_everywhere(arena, client);
    arena->clients.items[client].present = false;
    slots_release(&arena->client_slots, arena->clients.items[client].id);
}

static void shift_load(const struct arena *arena, struct placement *placement, uint32_t from, uint32_t to)
{
    if (from != NO_SLOT && placement->loads.items[from]-- > arena->servers.items[from].capacity)
        placement->figures.overfull_clients--;
    if (to != NO_SLOT && ++placement->loads.items[to] > arena->servers.items[to].capacity)
        placement->figures.overfull_clients++;
}

void arena_assign(struct arena *arena, size_t placement, uint32_t client, uint32_t server)
{
    uint32_t *server_of = &arena->placements[placement].server_of.items[client];
    struct arena_client *record = &arena->clients.items[client];
    begin_change(arena, client);
    shift_load(arena, &arena->placements[placement], *server_of, server);
    *server_of = server;
    if (!placement && record->served != (server != NO_SLOT)) {
        record->served = !record->served;
        arena->served = record->served ? arena->served + 1 : arena->served - 1;
        reindex(arena, client);
    }
    follow_change(arena, client, 1);
}

void arena_unassign_everywhere(struct arena *arena, uint32_t client)
{
    for (size_t i = 0; i < arena->placement_count; i++)
        arena_assign(arena, i, client, NO_SLOT);
}
