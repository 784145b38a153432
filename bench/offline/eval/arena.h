/* The world being evaluated: its clients and servers, where each allocation has put the clients, and the
 * links that follow from that. All allocations serve the same clients, so they share one index of neighbours.
 */
#pragma once

#include "bench/offline/eval/eval.h"
#include "common/base/slots.h"

struct arena_client {
    uint64_t id;
    struct point position;
    bool present, served;
    bool is_npc; /* it has neighbours, but is nobody's: it is not in the index */
};

struct arena_server {
    uint64_t id;
    uint32_t capacity;
    bool present;
};

struct placement {
    ARRAY(uint32_t) server_of;   /* by client slot; NO_SLOT if it has none */
    ARRAY(uint32_t) loads;       /* by server slot */
    struct eval_figures figures; /* its links hold only after arena_count_links() */
};

/* How far a client's neighbourhood reaches: to this squared distance, and at that distance to this id. */
struct reach {
    double distance;
    uint64_t id;
    uint64_t census; /* in which it was found */
};

/* A census searches once for every client. While few clients change between two counts, it is cheaper to
 * follow each change, which works for mutual neighbourhoods. */
struct links {
    bool mutual;
    bool has_npcs; /* a search from a client misses its links to them, so changes cannot be followed */
    bool current;  /* the placements' figures are right */
    uint64_t changes, allowed; /* since the last count, and how many are worth following */
    uint64_t census;
    ARRAY(struct reach) reaches;
    ARRAY(uint32_t) uncounted;
};

struct kept_client {
    uint32_t slot;
    uint64_t id;
    struct point position;
    bool served, is_npc;
};

/* The final figures belong to the last instant with an update, which a stream reveals only at its end. So
 * each such instant leaves a checkpoint, clients that change later are kept as they were, and the end goes
 * back to count the links once. */
struct checkpoint {
    struct eval_figures *figures; /* by placement */
    bool lacks_links;             /* the figures do, so later changes must be kept */
    ARRAY(struct kept_client) clients;
    ARRAY(uint32_t) servers; /* of each kept client, by placement */
    ARRAY(bool) is_kept;     /* by slot */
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
/* For a client that has no server. */
void arena_set_npc(struct arena *arena, uint32_t client, bool is_npc);
void arena_move_client(struct arena *arena, uint32_t client, struct point position);
void arena_remove_client(struct arena *arena, uint32_t client);

/* `server` may be NO_SLOT. */
void arena_assign(struct arena *arena, size_t placement, uint32_t client, uint32_t server);
void arena_unassign_everywhere(struct arena *arena, uint32_t client);

/* Brings the links in the placements' figures up to date. */
void arena_count_links(struct arena *arena);
/* The same in steps, for a caller that finds every served client's neighbours anyway. */
void arena_begin_census(struct arena *arena);
void arena_count_client(struct arena *arena, uint32_t client, struct found neighbours);

/* Replaces the checkpoint with the present. */
void arena_take_checkpoint(struct arena *arena);
/* Saves the work of keeping changes, when another checkpoint is certain to be taken. */
void arena_drop_checkpoint(struct arena *arena);
/* The checkpoint's figures by placement, all zero if none was taken. Afterwards the arena can only be
 * cleared. */
const struct eval_figures *arena_final_figures(struct arena *arena);

/* Reorders client slots along a Z-order curve, in linear time, so that each search finds in the cache what
 * the last one read. */
void arena_sort_by_place(const struct arena *arena, uint32_t *clients, size_t count);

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
