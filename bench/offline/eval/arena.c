#include "bench/offline/eval/arena.h"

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
    links_clear(&arena->links);
    checkpoint_clear(&arena->checkpoint);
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

void arena_reindex(struct arena *arena, uint32_t client)
{
    const struct arena_client *record = &arena->clients.items[client];
    if (record->served)
        arena->index->put(arena->index, client, record->id, record->position);
    else
        arena->index->remove(arena->index, client);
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

void arena_move_client(struct arena *arena, uint32_t client, struct point position)
{
    checkpoint_keep(arena, client);
    links_detach(arena, client);
    arena->clients.items[client].position = position;
    arena_reindex(arena, client);
    links_attach(arena, client);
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
    checkpoint_keep(arena, client);
    links_detach(arena, client);
    shift_load(arena, &arena->placements[placement], *server_of, server);
    *server_of = server;
    if (!placement && record->served != (server != NO_SLOT)) {
        record->served = !record->served;
        arena->served = record->served ? arena->served + 1 : arena->served - 1;
        arena_reindex(arena, client);
    }
    links_attach(arena, client);
}

void arena_unassign_everywhere(struct arena *arena, uint32_t client)
{
    for (size_t i = 0; i < arena->placement_count; i++)
        arena_assign(arena, i, client, NO_SLOT);
}
