#include "bench/offline/eval/checkpoint.h"

#include "bench/offline/eval/arena.h"

void checkpoint_clear(struct checkpoint *checkpoint)
{
    free(checkpoint->figures);
    free(checkpoint->clients.items);
    free(checkpoint->servers.items);
    free(checkpoint->is_kept.items);
}

void checkpoint_drop(struct checkpoint *checkpoint)
{
    for (size_t i = 0; i < checkpoint->clients.count; i++)
        checkpoint->is_kept.items[checkpoint->clients.items[i].slot] = false;
    checkpoint->clients.count = checkpoint->servers.count = 0;
    checkpoint->lacks_links = false;
}

void checkpoint_take(struct arena *arena)
{
    checkpoint_drop(&arena->checkpoint);
    arena->checkpoint.lacks_links = !arena->links.current;
    for (size_t i = 0; i < arena->placement_count; i++)
        arena->checkpoint.figures[i] = arena->placements[i].figures;
}

void checkpoint_keep(struct arena *arena, uint32_t client)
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
        (struct kept_client){client, record->id, record->position, record->served};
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
        *record = (struct arena_client){.id = kept->id, .position = kept->position, .served = kept->served};
        for (size_t i = 0; i < arena->placement_count; i++)
            arena->placements[i].server_of.items[kept->slot] = *server++;
        arena_reindex(arena, kept->slot);
        arena->links.current = false;
    }
}

const struct eval_figures *checkpoint_figures(struct arena *arena)
{
    struct checkpoint *checkpoint = &arena->checkpoint;
    if (checkpoint->lacks_links) {
        restore(arena);
        links_refresh(arena);
        for (size_t i = 0; i < arena->placement_count; i++) {
            checkpoint->figures[i].interserver_links = arena->placements[i].figures.interserver_links;
            checkpoint->figures[i].intraserver_links = arena->placements[i].figures.intraserver_links;
        }
    }
    return checkpoint->figures;
}
