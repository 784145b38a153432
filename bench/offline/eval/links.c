#include "bench/offline/eval/links.h"

#include "bench/offline/eval/locality.h"

enum {
    SEARCHES_PER_CHANGE = 2,
};

void links_clear(struct links *links)
{
    free(links->reaches.items);
    free(links->uncounted.items);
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

void links_detach(struct arena *arena, uint32_t client)
{
    if (++arena->links.changes > arena->links.allowed)
        arena->links.current = false;
    follow_change(arena, client, -1);
}

void links_attach(struct arena *arena, uint32_t client)
{
    follow_change(arena, client, 1);
}

void links_begin_census(struct arena *arena)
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

void links_count_client(struct arena *arena, uint32_t client, struct found neighbours)
{
    struct links *links = &arena->links;
    size_t count = 0;
    for (size_t i = 0; i < neighbours.count; i++) {
        const uint32_t other = neighbours.slots[i];
        links->uncounted.items[count] = other;
        count += links->mutual ? other > client : !was_counted(arena, client, other);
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
    locality_sort(arena, served, count);
    links_begin_census(arena);
    for (size_t i = 0; i < count; i++)
        links_count_client(arena, served[i], arena_neighbours(arena, served[i]));
    free(served);
}

void links_refresh(struct arena *arena)
{
    struct links *links = &arena->links;
    if (!links->current)
        recount(arena);
    /* The last interval is the best guess at the next. */
    const uint64_t break_even = arena->served / SEARCHES_PER_CHANGE;
    links->allowed = links->mutual && links->changes <= break_even ? break_even : 0;
    links->changes = 0;
}
