/* The world under replay: its clients and servers, and where each allocation has put the clients. All the
 * allocations serve the same clients whenever neighbours are asked for, so they share one index. */
#pragma once

#include "bench/offline/eval/checkpoint.h"
#include "bench/offline/eval/links.h"
#include "common/base/slots.h"

struct arena_client {
    uint64_t id;
    struct point position;
    bool present, served;
};

struct arena_server {
    uint64_t id;
    uint32_t capacity;
    bool present;
};

struct placement {
    ARRAY(uint32_t) server_of;   /* by client slot; NO_SLOT if it has none */
    ARRAY(uint32_t) loads;       /* by server slot */
    struct eval_figures figures; /* its links hold only after links_refresh() */
};

struct arena {
    struct slots client_slots, server_slots;
    ARRAY(struct arena_client) clients;
    ARRAY(struct arena_server) servers;
    uint64_t served, capacity; /* summed */
    struct placement *placements;
    size_t placement_count;
    struct neighbour_index *index;
    struct links links;
    struct checkpoint checkpoint;
};

void arena_init(struct arena *arena, const struct neighbourhood *neighbourhood, size_t placement_count);
void arena_clear(struct arena *arena);

void arena_add_server(struct arena *arena, uint64_t id, uint32_t capacity);
/* Its clients become unassigned. */
void arena_remove_server(struct arena *arena, uint32_t server);

/* Returns the slot. */
uint32_t arena_add_client(struct arena *arena, uint64_t id, struct point position);
void arena_move_client(struct arena *arena, uint32_t client, struct point position);
void arena_remove_client(struct arena *arena, uint32_t client);

/* `server` may be NO_SLOT. */
void arena_assign(struct arena *arena, size_t placement, uint32_t client, uint32_t server);
void arena_unassign_everywhere(struct arena *arena, uint32_t client);

/* Makes the index agree with the client's record. */
void arena_reindex(struct arena *arena, uint32_t client);

/* Of a served client; valid until the arena is next used. */
static inline struct found arena_neighbours(struct arena *arena, uint32_t client)
{
    return arena->index->find(arena->index, client, arena->clients.items[client].position);
}

/* How many of `others` are not on the client's server. */
static inline size_t placement_count_remote(const struct placement *placement, uint32_t client,
                                            struct found others)
{
    const uint32_t *server_of = placement->server_of.items;
    size_t remote = 0;
    for (size_t i = 0; i < others.count; i++)
        remote += server_of[others.slots[i]] != server_of[client];
    return remote;
}

/* Served clients for whom no server could have room. */
static inline uint64_t arena_beyond_capacity(const struct arena *arena)
{
    return arena->served > arena->capacity ? arena->served - arena->capacity : 0;
}
